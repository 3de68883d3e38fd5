"""Recognises passwords, tokens and keys among a target's options, and removes them from text."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from functools import cache

HIDDEN = "HIDDEN"

_WORD = (
    r"(?:token|secret|passw|passphrase|pwd|credential|key|licen[cs]e|cookie|authorization"
    r"|(?<!by)(?<!com)pass(?![a-z])|(?:(?<![a-z])|(?<=-D))(?:pw|o?auth)(?![a-z]))[\w.-]{0,64}"
)
_VALUE = r"""("[^"]*"|'[^']*'|(?:\\.|\S)+)"""
_PATTERNS = [
    re.compile(pattern, re.IGNORECASE | re.DOTALL)
    for pattern in (
        rf"^(?:--option=)?[\w.-]{{0,64}}{_WORD}=(.+)",
        # The rest stand inside a value such as a command.
        rf"{_WORD}={_VALUE}",
        rf"""[\s='"]-[\w.-]{{0,64}}{_WORD}\s+(?!--){_VALUE}""",
        rf"""{_WORD}["']?:(?!//)\s*(?:(?:bearer|basic|token|apikey)\s+)?{_VALUE}""",
        rf"""(?<=["'])[\w-]{{0,64}}{_WORD}:\s*(?:[a-z]+\s+)?([^"']+)""",
        rf"\bbearer\s+{_VALUE}",
        rf"\s(?:-u|--user)[\s=]+[^\s:]{{1,200}}:{_VALUE}",
        r"://(?:[^\s/:@]*:)?([^\s/]+)@",
    )
]
_SECRET_VARIABLE = re.compile(r"(TOKEN|SECRET|PASSWORD|PASSWD|_PWD|_KEY)$", re.IGNORECASE)
_NO_SECRET = re.compile(
    rf"\d{{0,3}}|true|false|yes|no|on|off|none|half|(b?float|u?int|complex)\d*|{HIDDEN}-\w+", re.IGNORECASE
)
"""A setting such as key_lane=1 is only named like a secret, and its reproducers need it."""
_DISTINCTIVE_LENGTH = 8
"""A shorter value may be part of an innocent word, so it is hidden only where it stands alone."""


class Secrets:
    """Holds the secrets of some NAME=VALUE words and of the environment."""

    def __init__(self, words: Iterable[str] = ()) -> None:
        self._spellings = {
            spelling: value
            for value in _values(words)
            for plain in (value, value.partition("&")[0])
            for spelling in (plain, repr(plain)[1:-1], json.dumps(plain)[1:-1])
            if spelling and not _NO_SECRET.fullmatch(value)
        }
        self._pattern = re.compile(
            "|".join(
                re.escape(text)
                if len(text) >= _DISTINCTIVE_LENGTH
                else rf"(?<![^\W_]){re.escape(text)}(?![^\W_])"
                for text in sorted(self._spellings, key=len, reverse=True)
            )
            or "(?!)"
        )

    def hide(self, text: str) -> str:
        """Return the text with a placeholder for each secret. Unequal secrets get unequal placeholders."""
        return self._pattern.sub(lambda found: _placeholder(self._spellings[found[0]]), text)


def _values(words: Iterable[str]) -> Iterator[str]:
    for word in words:
        for pattern in _PATTERNS if "=" in word else ():
            for found in pattern.finditer(word):
                yield (value := found[1].strip("\"'"))
                yield value.replace("\\", "")
                # A header such as Cookie holds several, and a log may show one alone.
                yield from re.findall(r"=([^;\s]+)", value) if ";" in value else ()
    for name, value in os.environ.items():
        if _SECRET_VARIABLE.search(name) and len(value) >= _DISTINCTIVE_LENGTH:
            yield value


@cache
def _placeholder(secret: str) -> str:
    """Name a secret by a digest that is slow to compute, and too short to confirm a guess among many."""
    digest = hashlib.scrypt(secret.encode(errors="replace"), salt=b"regulp", n=1 << 14, r=8, p=1, dklen=3)
    return f"{HIDDEN}-{digest.hex()}"
