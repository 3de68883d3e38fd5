"""Filters what the command line prints."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from regulp.harness.run.secrets import Secrets


class Output:
    """Stands in for a standard stream. It prints no secret, and outlives a reader such as `head`."""

    def __init__(self, stream: TextIO, secrets: Secrets) -> None:
        self._stream, self._secrets = stream, secrets

    def write(self, text: str) -> int:
        encoding = self._stream.encoding or "utf-8"
        with self._even_without_a_reader():
            self._stream.write(self._secrets.hide(text).encode(encoding, "backslashreplace").decode(encoding))
        return len(text)

    def flush(self) -> None:
        with self._even_without_a_reader():
            self._stream.flush()

    def close(self) -> None:
        self.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    @contextmanager
    def _even_without_a_reader(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
