"""Puts a diagnosis into words, and says no more than the cases compared support."""

from dataclasses import dataclass
from enum import IntEnum, auto

from regulp.results.evidence import Diagnosis, Likeness
from regulp.results.phrases import counted
from regulp.results.record import ClaimResult

ENOUGH_FAILURES = 8
"""Fewer failures can match a model by chance: half of all errors of one step look like truncation."""
ENOUGH_CASES = 1000
"""A model that also passes this many cases with the target has been tested, however few the failures."""
NEAR_SHARE = 0.9
"""A near match agrees on this share of the cases that either one fails. Unrelated faults often reach half."""
EXPLAINED_SHARE = 0.5
"""Where the cases that differ are all of one kind, this share is enough, as is reproducing every failure."""


class Strength(IntEnum):
    """How much an explanation says, from most to least."""

    MATCH = auto()
    NEAR_MATCH = auto()
    DESCRIPTION = auto()
    NONE = auto()


@dataclass(frozen=True)
class Explanation:
    strength: Strength = Strength.NONE
    heading: str = ""
    """The heading has no counts, so that claims that fail alike share it."""
    sentence: str = ""


def explain(result: ClaimResult) -> Explanation:
    """Return an exact match, or else a near match, or else what the failures have in common."""
    found = result.evidence.diagnosis
    if found is None:
        return Explanation()
    if matches := exact_matches(result):
        heading = f"matches {matches[0]}"
        return Explanation(
            Strength.MATCH,
            heading,
            f"{heading} (the same failures in all {counted(found.compared, 'case')} compared)",
        )
    return _near_match(found) or _description(found) or Explanation()


def exact_matches(result: ClaimResult) -> list[str]:
    """Return the phrases of the models that fit every case, if there were enough cases to tell."""
    found = result.evidence.diagnosis
    # A claim on 8-bit inputs has too few of them to reach ENOUGH_CASES.
    enough = min(ENOUGH_CASES, 2 ** min(result.promise.input_bits, 64) // 2)
    if found is None or ((found.failures or ENOUGH_FAILURES) < ENOUGH_FAILURES and found.compared < enough):
        return []
    return list(found.models.values())


def _near_match(found: Diagnosis) -> Explanation | None:
    failures = found.failures or 0

    def share(model: Likeness) -> float:
        return model.reproduced / (failures + model.extra)

    def kind(model: Likeness) -> list[str]:
        return model.differences.inputs[:1] if model.differences else []

    def is_near(model: Likeness) -> bool:
        explained = kind(model) and (share(model) >= EXPLAINED_SHARE or model.reproduced == failures)
        return model.reproduced >= ENOUGH_FAILURES and bool(explained or share(model) >= NEAR_SHARE)

    near = list(filter(is_near, found.likeness.values()))
    if not near:
        return None
    best = max(near, key=share)
    heading = f"resembles {best.phrase}"
    sentence = f"{heading}, which gives {best.reproduced:,} of the {failures:,} failures compared"
    if best.extra:
        sentence += f" and fails {best.extra:,} more"
    for trait in kind(best):
        sentence += f"; they differ only on cases that {trait}"
    return Explanation(Strength.NEAR_MATCH, heading, sentence)


def _description(found: Diagnosis) -> Explanation | None:
    shared = " and ".join(found.traits.inputs[:1] + found.traits.results[:1])
    if not shared or (found.failures or 0) < 2:
        return None
    sentence = f"the {found.failures:,} failures compared all {shared}"
    return Explanation(Strength.DESCRIPTION, f"the failures compared {shared}", sentence)
