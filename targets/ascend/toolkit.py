"""Finds the CANN toolkit and runs its compiler."""

import hashlib
import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Self

from regulp.targets.processes import describe_exit, output_of
from regulp.targets.protocol import SetupError, TargetError

FLAGS = ("-shared", "-fPIC", "-std=c++17", "-O3", "--npu-arch=dav-3510")
SOURCE_ADVICE = (
    "install the CANN toolkit (9.1.0 or newer) and run `source /usr/local/Ascend/cann/set_env.sh`, "
    "or the set_env.sh of your install"
)

_COMPILE_SECONDS = 1800
_VERSION_SECONDS = 60
_MESSAGE_CHARACTERS = 4000
_VERSION_FILES = ("*/ascend_toolkit_install.info", "compiler/version.info", "share/info/*/version.info")
_OLDEST_CANN = (9, 1)
_HEADERS = "asc/*/basic_api/**/*.h"


def toolkit_home() -> Path:
    for variable in ("ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME"):
        if home := os.environ.get(variable):
            if not Path(home).is_dir():
                raise SetupError(f"{variable} is {home}, which is no folder: {SOURCE_ADVICE}")
            return Path(home).resolve()
    raise SetupError(f"ASCEND_HOME_PATH is not set: {SOURCE_ADVICE}")


def find_tool(*names: str) -> str:
    folders = os.pathsep.join([os.environ.get("PATH", os.defpath), str(toolkit_home() / "bin")])
    for name in names:
        if found := shutil.which(name, path=folders):
            return str(Path(found).absolute())
    raise SetupError(f"found no {' or '.join(names)} on PATH or in {toolkit_home() / 'bin'}: {SOURCE_ADVICE}")


def cann_version() -> str:
    """Return the toolkit's version. One that is known to be too old is a SetupError."""
    version = _recorded_version()
    release = re.match(r"\D?(\d{1,9})\.(\d{1,9})", version)
    if release and (int(release[1]), int(release[2])) < _OLDEST_CANN:
        raise SetupError(f"CANN {version} in {toolkit_home()} is too old for the 950: {SOURCE_ADVICE}")
    return version


def _recorded_version() -> str:
    for pattern in _VERSION_FILES:
        for file in sorted(toolkit_home().glob(pattern)):
            if found := re.search(r"(?im)^version\s*=\s*(\S+)", file.read_text("utf-8-sig", "replace")):
                return found[1].strip("\"'")
    return "unknown"


@dataclass(frozen=True)
class Compiler:
    program: str
    flags: tuple[str, ...]
    version: str
    headers: str
    """A digest of the toolkit's headers, where the routines under test can change with no new version."""

    @classmethod
    def find(cls, extra_flags: Sequence[str]) -> Self:
        cann_version()
        program = find_tool("bisheng")
        try:
            printed = _run([program, "--version"], _VERSION_SECONDS, Event())
        except TargetError as error:
            raise SetupError(f"`{program} --version` failed; {SOURCE_ADVICE}\n{error}") from None
        # The place of the install differs between machines whose shards are merged.
        lines = [line.strip() for line in printed.splitlines() if not line.startswith("InstalledDir")]
        headers = hashlib.sha256()
        for header in sorted(toolkit_home().glob(_HEADERS)):
            headers.update(header.read_bytes())
        return cls(program, (*FLAGS, *extra_flags), "; ".join(filter(None, lines)), headers.hexdigest()[:16])

    def compile(self, source: Path, library: Path, cancelled: Event) -> None:
        _run([self.program, *self.flags, str(source), "-o", str(library)], _COMPILE_SECONDS, cancelled)
        if not library.is_file():
            raise TargetError("bisheng reported success and wrote no library")


def _run(command: Sequence[str], seconds: float, cancelled: Event) -> str:
    status, printed = output_of(command, seconds, cancelled)
    if status == 0:
        return printed
    # Warnings and include chains can fill pages before the first error.
    first_error = re.search(r"(?m)^.*\berror\b", printed)
    message = printed[first_error.start() if first_error else 0 :][:_MESSAGE_CHARACTERS]
    raise TargetError(f"bisheng {describe_exit(status)}:\n{message}")
