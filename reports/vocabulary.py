"""Explains the vendor's words: the parts of a variant's name, and the Chinese in a table's cell."""

import re
from collections.abc import Iterable

from regulp.spec.terms import TABLES


def explain_variants(variants: Iterable[str]) -> dict[str, str]:
    """Return the meaning of each word that occurs in these variants, such as `hw` or `rint`."""
    used = {word for variant in variants for word in re.split(r"[.-]", variant)}
    return {word: meaning for word, meaning in TABLES["variant_words"].items() if word in used}


def translate_cell(cell: str) -> str:
    """Return a cell in English, or nothing if it is in English already or has Chinese that is not known."""
    english = cell
    for chinese, words in TABLES["translations"].items():
        english = english.replace(chinese, words)
    return english if english != cell and english.isascii() else ""
