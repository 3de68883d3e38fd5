"""`regulp diff` on many runs, and the places that a record names."""

from hypothesis import given, settings
from hypothesis import strategies as st
from report_samples import record, result

from regulp.reports.diff import describe_standings
from regulp.results.comparing import compare_records
from regulp.results.evidence import Verdict
from regulp.results.merging import merge_records
from regulp.results.outliers import rank_runs
from regulp.results.places import cores_in, cores_text
from regulp.results.record import DeviceInfo
from regulp.results.verdicts import scope_limits

NAMES = ("Exp.half.hw", "Add.half.hw")


def chip(serial, cores=64, failing=False, names=NAMES):
    device = DeviceInfo(
        key=serial, host=f"lab-{serial}", name="npu:0", cores=cores, facts={"serial number": serial}
    )
    claims = [result(name, Verdict.FAIL if failing and name == NAMES[0] else Verdict.PASS) for name in names]
    for claim in claims:
        claim.evidence.ran_on = {serial: cores_text(range(cores))}
    return record(claims, devices=[device], hosts=[device.host])


def ranked(runs, same_bits=False):
    return rank_runs(list(runs), runs.get, same_bits=same_bits)


def test_the_odd_ones_out_come_first_wherever_they_stand():
    runs = {
        "bad": chip("A", failing=True),
        **{name: chip(name) for name in "BCD"},
        "small": chip("E", cores=56),
    }
    standings = ranked(runs)
    assert {run.name: bool(run.regressions) for run in standings[:2]} == {"bad": True, "small": True}
    assert not any(run.oddities or run.regressions for run in standings[2:])
    table = describe_standings(standings)
    assert "Exp.half.hw (FAIL, not PASS)" in table
    assert "the run (56 cores, not 64 cores)" in table


def test_other_bits_are_odd_and_on_request_a_regression():
    runs = {name: chip(name) for name in "ABC"}
    runs["C"].claims[1].evidence.digests[3] = "0" * 16
    odd = ranked(runs)[0]
    assert (odd.name, odd.oddities, odd.regressions) == ("C", {"Add.half.hw": "other bits"}, {})
    assert list(ranked(runs, same_bits=True)[0].regressions) == ["Add.half.hw"]
    assert not compare_records(runs["A"], runs["B"], same_bits=True).regressions


def test_shards_of_different_hosts_merge_and_say_which_chip_missed_what():
    merged = merge_records({"a": chip("A", names=NAMES[:1]), "b": chip("B", names=NAMES[1:])})
    assert (merged.exit_status, merged.hosts) == (0, ["lab-A", "lab-B"])
    assert "1 claim not on every core of B" in scope_limits(merged)


@settings(max_examples=50, deadline=None, derandomize=True, database=None)
@given(st.sets(st.integers(0, 80)))
def test_a_set_of_cores_reads_back(cores):
    assert cores_in(cores_text(cores)) == cores
