"""A known deviation excuses the failures inside its scope, and no others."""

import numpy as np
import pytest
from commands import regulp

from regulp.harness.run.deviations_file import load_deviations
from regulp.judge.judgement import Judgement
from regulp.spec import InputError, load_spec
from regulp.stimuli.plan import Plan
from regulp.stimuli.profiles import Profile
from regulp.targets.registry import create_target

SPEC = load_spec()
HEAD = "format_version: 1\ndeviations:\n- reason: accepted\n"


def tally_with(tmp_path, name, scope, model, spoil=None):
    (path := tmp_path / "known.yaml").write_text(f"{HEAD}  claims: {name}\n  {scope}\n")
    claim, target = SPEC.claim(name), create_target(f"fault:{model}")
    judgement = Judgement(claim, load_deviations(path, SPEC), 1)
    for batch in Plan(claim, Profile.STANDARD).batches(0, 1 << 18):
        results = [np.array(codes) for codes in target.run(claim, batch.operands)]
        if spoil:
            spoil(batch, results[0])
        judgement.add(batch, results)
    return judgement.closest.tally(0)


@pytest.mark.parametrize(
    ("scope", "known"),
    [
        ("kinds: [Subnormal Input]", 1),
        ("kinds: over_bound", 0),
        ("inputs: {src: 03FF}", 1),
        ("inputs: {src: '0x0001:0x03FE'}", 0),
        ("magnitudes: {src: 3FF:3FF}", 1),
        ("max_steps: 9000", 1),
        ("max_steps: 2", 0),
        ("model: vendor-largest-subnormal", 1),
        ("model: bad-lane", 0),
        ("inputs: {src: 03FF}\n  max_steps: 2", 0),
    ],
)
def test_every_condition_must_hold(tmp_path, scope, known):
    tally = tally_with(tmp_path, "Sqrt.half.sw-1ulp", scope, "vendor-largest-subnormal")
    assert (tally.failed, tally.known) == (1, known)
    assert tally.by_deviation == ({0: 1} if known else {})


def test_one_stranger_among_many_known_failures_still_fails(tmp_path):
    def spoil(batch, results):
        if batch.start == 0:
            ordinary = ((np.column_stack(batch.operands) >> 23 & 0xFF) - 120 < 16).all(axis=1)
            results[np.flatnonzero(ordinary)[0], 0] ^= 1 << 30

    name, scope = "Div.complex64.sw-0ulp-ftz", "model: smith-division"
    clean, spoiled = (tally_with(tmp_path, name, scope, "smith-division", change) for change in (None, spoil))
    assert clean.failed == clean.known > 10_000
    assert (spoiled.failed - spoiled.known, len(spoiled.failures)) == (1, 1)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("claims: Exp", r"known.yaml:4: give a scope"),
        ("claims: Exq\n  max_steps: 2", r"known.yaml:4: .*did you mean Exp\?"),
        ("claims: Div\n  model: smiths-division", r"known.yaml:5: .*did you mean smith-division\?"),
        ("claims: Add.half\n  inputs: {src: 1}", r"known.yaml:5: .*no operand 'src', only src0, src1"),
        ("claims: Exp\n  inputs: {src: 007FFFFF}", r"known.yaml:5: .*too wide for the half"),
        ("claims: Exp.half\n  inputs: {src: 1.5}", r"known.yaml:5: .*bit patterns"),
        ("claims: Exp\n  kind: over_bound", r"known.yaml:5: .*did you mean kinds\?"),
        ("claims: Exp\n  kinds: over_bound\n  max_steps:", r"known.yaml:6: max_steps is empty"),
        ("claims: Exp\n  inputs:\n  max_steps: 2", r"known.yaml:5: inputs is empty"),
        ("claims: Exp\n  magnitudes: {}\n  max_steps: 2", r"known.yaml:5: magnitudes is empty"),
        ("claims: Exp\n  kinds: []\n  max_steps: 2", r"known.yaml:5: kinds is empty"),
        ("claims: Exp\n  model: ''\n  max_steps: 2", r"known.yaml:5: model is empty"),
        (
            "  max_steps：2\n  claims: Exp\n  kinds: over_bound",
            r"known.yaml:4: max_steps is read as .*full-width '：'",
        ),
        ("  Max-Steps:2\n  claims: Exp\n  kinds: over_bound", r"known.yaml:4: Max-Steps is read as .*indent"),
        ("claims: Exp\n  max_steps：2\n  kinds: over_bound", r"known.yaml:5: .*full-width '：'"),
        ("claims: Exp\n  kinds: [over_bound，special_value]", r"known.yaml:5: .*full-width '，'"),
        ("claims: Exp\n  kinds: 【over_bound】", r"known.yaml:5: .*full-width '【'"),
        ("claims: *.half.*\n  max_steps: 2", r"known.yaml:4: .*quotes"),
    ],
)
def test_a_bad_entry_is_named_by_its_line(tmp_path, entry, message):
    (path := tmp_path / "known.yaml").write_text(f"{HEAD}  {entry}\n")
    with pytest.raises(InputError, match=message):
        load_deviations(path, SPEC)


def test_a_reason_may_be_chinese_prose_but_hide_no_condition(tmp_path):
    entry = "format_version: 1\ndeviations:\n- claims: Exp\n  max_steps: 0\n  reason: "
    (path := tmp_path / "known.yaml").write_text(
        f"{entry}>\n    已知问题：见勘误，\n    model: the old one is fine\n"
    )
    assert load_deviations(path, SPEC).entries[0].scope == "at most 0 steps"
    path.write_text(f"{entry}>\n    known\n    kinds: [over_bound]\n")
    with pytest.raises(InputError, match=r"known\.yaml:7: kinds is read as part of the text"):
        load_deviations(path, SPEC)


def test_wide_entries_are_recorded_by_their_globs(tmp_path):
    entries = "".join(f"- {{claims: ['*.half.*', cast], reason: r, max_steps: {n}}}\n" for n in range(500))
    (tmp_path / "known.yaml").write_text(f"format_version: 1\ndeviations:\n{entries}")
    ran = regulp(tmp_path, "run", "Neg.half.hw", "Neg.int8.hw", "--deviations", "known.yaml")
    assert ran.record["deviations"][0]["claims"] == ["*.half.*", "cast.*"]
    assert "entry 1 (r) matched no failure of Neg.half.hw\n" in ran.output


def test_the_vendors_routines_are_reported_diagnosed_and_can_be_accepted(tmp_path):
    expected = {
        "Ln.float.sw-1ulp": "vendor-largest-subnormal",
        "Log10.float.sw-1ulp-ftz": "vendor-log10",
        "Div.float.sw-0ulp": "vendor",
        "Div.complex64.sw-0ulp-ftz": "smith-division",
    }
    run = ("run", *expected, "--target", "fault:vendor")
    red = regulp(tmp_path, *run)
    assert (red.status, set(red.verdicts.values())) == (1, {"FAIL"})
    for name, model in expected.items():
        assert model in red.claims[name]["evidence"]["diagnosis"]["models"]
    (tmp_path / "known.yaml").write_text(regulp(tmp_path, "draft", "regulp-report").output)
    green = regulp(tmp_path, *run, "--deviations", "known.yaml")
    assert (green.status, set(green.verdicts.values())) == (0, {"KNOWN"})
