"""The profiles, which say how many inputs a claim gets."""

from enum import auto

from regulp.spec.terms import Word

DEFAULT_SEED = 950

SMOKE_CASES = 4096

SMOKE_REGISTERS = 256


class Profile(Word):
    SMOKE = auto()
    STANDARD = auto()
    EXHAUSTIVE = auto()
