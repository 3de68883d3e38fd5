"""The audit holds verdicts to the definition, whichever way the judge came to them."""

import numpy as np
import pytest
from judging_tools import claim

from regulp.judge import judgement as judging
from regulp.judge import rules
from regulp.judge.audit import OracleDisagreementError
from regulp.judge.deviations import Deviations
from regulp.judge.ordinary import Counted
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


@pytest.mark.parametrize("shortcut", [Tiles, Screen])
@pytest.mark.parametrize(("steps", "verb"), [(5, "passes"), (0, "fails")])
def test_a_shortcut_that_counts_wrongly_stops_the_run(monkeypatch, shortcut, steps, verb):
    def count(self, operands, codes, *_):
        return Counted(np.empty(0, int), np.full(len(codes), verb == "fails"), np.zeros(10, int))

    assert judge(1 << 17, lambda codes: codes + steps).tallies[""].failed == (1 << 17 if steps else 0)
    monkeypatch.setattr(Tiles, "count", lambda *_: None)
    monkeypatch.setattr(shortcut, "count", count)
    with pytest.raises(OracleDisagreementError, match=f"the fast path {verb}"):
        judge(1 << 17, lambda codes: codes + steps)


def test_a_wrong_proof_from_the_ends_stops_the_run(monkeypatch):
    """The output is right at the first end only, and both ends are made to look like that one."""
    at = Selection.at
    monkeypatch.setattr(Selection, "at", lambda cases, kept: at(cases, kept * (kept.tolist() != [0, 4095])))
    with pytest.raises(OracleDisagreementError, match="the fast path passes"):
        judge(4096, lambda codes: np.full_like(codes, 0x402DF854))
