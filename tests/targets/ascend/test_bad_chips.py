"""Through the whole engine: a bad chip fails, the right place is named, and the reproducer fails too."""

import shlex
from pathlib import Path

import pytest
from commands import regulp as command

from regulp.results.places import whereabouts
from regulp.results.store import load_record


@pytest.fixture
def chip(standins, monkeypatch):
    """Sets the stand-in's variables, and runs regulp on it."""

    def run(*arguments, **variables):
        for name, value in variables.items():
            monkeypatch.setenv(f"STANDIN_{name.upper()}", str(value))
        return command(Path.cwd(), "run", "--target=ascend", *arguments)

    return run


def only_failure(ran):
    (claim,) = [claim for claim in load_record(ran.folder).claims if claim.verdict == "FAIL"]
    assert ran.status == 1, ran.output
    return claim


def assert_reproduces(claim):
    for line in {case.reproducer for case in claim.tally.failures[:: len(claim.tally.failures) - 1 or 1]}:
        again = command(Path.cwd(), *shlex.split(line)[1:])
        assert (again.status, "FAIL" in again.output) == (1, True), again.output
    return again.output


def assert_no_draft():
    assert "deviations: []" in command(Path.cwd(), "draft", "regulp-report").output


@pytest.mark.parametrize("cores", [1, 7, 56, 64, 72])
def test_every_profile_reaches_every_core(chip, cores):
    sound = chip("Max.int8.hw", "Reduce.float.max", "--profile=smoke", cores=cores, devices=2)
    assert sound.status == 0, sound.output
    for claim in sound.claims.values():
        assert list(claim["evidence"]["ran_on"].values()) == [f"0-{cores - 1}" if cores > 1 else "0"] * 2
    claim = only_failure(chip("Max.int8.hw", "--profile=smoke", fault=f"flip:Max:1:{cores - 1}"))
    assert whereabouts(claim).startswith("only device npu:1" + f", core {cores - 1}" * (cores > 1))


def test_a_fault_is_found_on_each_core_in_turn(chip):
    faults = " ".join(f"flip:Neg:0:{core}:{3 * core},input={core + 1:X}" for core in range(72))
    places = only_failure(chip("Neg.int8.hw", cores=72, fault=faults)).evidence.places
    assert set(places.by_cell) == {f"npu:0/{core}/{3 * core}" for core in range(72)}


@pytest.mark.parametrize(
    ("name", "variables", "place"),
    [
        ("Max.int8.hw", {"cores": 56, "fault": "flip:Max:0:55"}, "only core 55"),
        (
            "MulsCast.float-half.hw",
            {"devices": 8, "cores": 10, "fault": "flip:MulsCast:5:9"},
            "only device npu:5, core 9",
        ),
        ("Add.float.hw", {"cores": 64, "fault": "stuck1:Add:0:40:0,bit=3"}, "only core 40, lane 0; bit 3"),
        ("Exp.float.hw", {"fault": "flip:Exp:0:2:7,bit=0,input=3F800000"}, "only core 2, lane 7; bit 0"),
        ("Sqrt.float.hw", {"fault": "flip:Sqrt,bit=0,rate=0.001"}, "in 4 cores; bit 0; intermittent"),
        ("Reduce.float.sum", {"fault": "flip:Reduce:0:1:9"}, "only core 1"),
    ],
)
def test_a_defect_of_one_place_or_moment(chip, name, variables, place):
    ran = chip(name, **variables)
    claim = only_failure(ran)
    assert whereabouts(claim).startswith(place)
    assert f"where: {place}" in ran.output
    assert "late in the run" not in ran.output
    assert claim.tally.by_kind.keys() & {"stray_lane" if "Reduce" in name else "inconsistent"}
    assert_no_draft()
    assert place.partition(";")[0] in assert_reproduces(claim)


def test_the_in_place_defect_is_blamed_on_its_route_and_can_be_accepted_there(chip):
    name = "Exp.float.sw-1ulp"
    claim = only_failure(chip(name, fault="in-place:Exp"))
    assert whereabouts(claim) == "only route in-place"
    assert "by route in-place" in assert_reproduces(claim)
    Path("known.yaml").write_text(draft := command(Path.cwd(), "draft", "regulp-report").output)
    assert "routes: [in-place]" in draft
    entry = f"format_version: 1\ndeviations: [{{claims: {name}, reason: known, routes: %s}}]"
    for route, verdict in (("In_Place", "KNOWN"), ("plain", "FAIL")):
        Path("known.yaml").write_text(entry % route)
        assert chip(name, "--deviations=known.yaml").verdicts == {name: verdict}
    Path("known.yaml").write_text(entry % "inplace")
    assert (
        "known.yaml:2: these claims have no route 'inplace'; did you mean in-place?"
        in chip(name, "--deviations=known.yaml").output
    )


def test_a_deviation_for_some_inputs_does_not_hide_a_bad_core(chip):
    entry = "format_version: 1\ndeviations: [{claims: Max.int8.hw, reason: known, %s}]"
    for scope, verdict in (("max_steps: 999", "FAIL"), ("kinds: [inconsistent, over_bound]", "KNOWN")):
        Path("known.yaml").write_text(entry % scope)
        ran = chip("Max.int8.hw", "--profile=smoke", "--deviations=known.yaml", fault="flip:Max:0:3")
        assert ran.verdicts == {"Max.int8.hw": verdict}


def test_state_that_one_claim_leaves_for_another(chip):
    claim = only_failure(chip("Add.half.hw", "Neg.half.hw", "Cast.float-half.rint.sat", fault="leak:Cast"))
    assert claim.id == "Add.half.hw"
    assert "only after Cast.float-half.rint.sat has run" in whereabouts(claim)
    assert_no_draft()
    assert_reproduces(claim)


@pytest.mark.parametrize("shard", [[], ["--shard=1/2"]])
def test_state_that_is_left_on_one_core_of_one_device(chip, shard):
    ran = chip("Add.half.hw", "Cast.float-half.rint.sat", *shard, devices=2, fault="leak:Cast:1:3")
    assert whereabouts(only_failure(ran)).startswith("only device npu:1, core 3")
    assert "only after Cast.float-half.rint.sat has run" in ran.output


def test_a_device_that_is_left_out_is_a_limit_of_the_run(chip):
    ran = chip("Neg.int8.hw", "--option=devices=1", devices=2)
    assert ran.status == 0
    assert "1 claim not on every core of npu:0" in ran.output
    (left_out, used) = ran.record["devices"]
    assert (left_out["used"], used["used"], used["host"]) == (False, True, ran.record["hosts"][0])
    assert set(used["facts"]) == {"serial number", "driver", "firmware"}


def test_a_soak_finds_what_is_too_rare_for_one_survey(chip):
    sound = chip("Sqrt.half.hw", "--profile=smoke", "--soak=1s")
    (soak,) = sound.record["soaks"]
    assert (sound.status, soak["failed"], soak["results"] == soak["rounds"] * 4 * 4096 * 128 > 0) == (
        0,
        0,
        True,
    )
    ran = chip("Sqrt.half.hw", "--profile=smoke", "--soak=0.1s", fault="flip:Sqrt,bit=0,rate=0.00001,seed=1")
    (soak,) = ran.record["soaks"]
    assert 0 < soak["failed"] <= only_failure(ran).failed
    assert "failed, which is 1 in" in ran.output


def test_a_resumed_run_surveys_a_device_that_is_new(chip):
    assert chip("Neg.int8.hw", devices=1).status == 0
    assert chip("Neg.int8.hw", "--resume").record["resumed"]
    assert chip("Neg.int8.hw", "--resume", devices=2, fault="flip:Neg:1:2:5,input=7").status == 1


def test_fewer_cores_are_a_regression(chip):
    for cores in (4, 3):
        chip("Neg.int8.hw", "--profile=smoke", f"--out={cores}", cores=cores)
    assert [command(Path.cwd(), "diff", *runs).status for runs in ("43", "34")] == [1, 0]
