"""The audit holds verdicts to the definition, whichever way the judge came to them."""

import numpy as np
import pytest
from judging_tools import claim

from regulp.judge import judgement as judging
from regulp.judge import rules
from regulp.judge.audit import OracleDisagreementError
from regulp.judge.deviations import Deviations
from regulp.judge.screening import Screen
from regulp.judge.selection import Selection
from regulp.judge.tiles import Tiles
from regulp.stimuli.sweeps import sweep
from regulp.targets.emulator import Emulator

EXP = claim("Exp.float.hw")


def judge(cases, change):
    (batch,) = sweep(EXP, 0x3F800000, 0x3F800000 + cases, 1 << 20)
    judgement = judging.Judgement(EXP, Deviations([], {}), 1, observe=False)
    judgement.add(batch, [change(Emulator().run(EXP, batch.operands)[0])])
    return judgement.evidence(0)


@pytest.mark.parametrize(("violation", "steps", "verb"), [(0, 5, "passes"), (rules.DISTANCE, 0, "fails")])
def test_wrong_compiled_rules_stop_the_run(monkeypatch, violation, steps, verb):
    honest = rules.grade_floats
    monkeypatch.setattr(rules, "grade_floats", lambda *given: (honest(*given), given[-1][2].fill(violation)))
    with pytest.raises(OracleDisagreementError, match=f"the fast path {verb}"):
        judge(4096, lambda codes: codes + steps)


def test_a_screen_that_sets_failures_aside_stops_the_run(monkeypatch):
    assert judge(1 << 17, lambda codes: codes + 5).tallies[""].failed == 1 << 17
    monkeypatch.setattr(Tiles, "of", lambda _: None)
    monkeypatch.setattr(Screen, "sift", lambda *_, **__: (np.empty(0, np.int64), 0))
    with pytest.raises(OracleDisagreementError, match="the fast path passes"):
        judge(1 << 17, lambda codes: codes + 5)


@pytest.mark.parametrize(("steps", "verb"), [(5, "passes"), (0, "fails")])
def test_tiles_that_are_counted_wrongly_stop_the_run(monkeypatch, steps, verb):
    def count(tiles, operands, *_):
        return np.empty(0, int), np.zeros(10, int), np.full(len(operands), verb == "fails")

    monkeypatch.setattr(Tiles, "count", count)
    with pytest.raises(OracleDisagreementError, match=f"the fast path {verb}"):
        judge(1 << 17, lambda codes: codes + steps)


def test_a_wrong_proof_from_the_ends_stops_the_run(monkeypatch):
    """The output is right at the first end only, and both ends are made to look like that one."""
    at = Selection.at
    monkeypatch.setattr(Selection, "at", lambda cases, kept: at(cases, kept * (kept.tolist() != [0, 4095])))
    with pytest.raises(OracleDisagreementError, match="the fast path passes"):
        judge(4096, lambda codes: np.full_like(codes, 0x402DF854))
