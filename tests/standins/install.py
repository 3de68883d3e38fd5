"""Installs the stand-ins as a CANN toolkit would be: `python tests/standins/install.py DIR`."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

SOURCES = Path(__file__).resolve().parent
SEARCH_PATHS = {"PATH": "bin", "LD_LIBRARY_PATH": "lib64", "PYTHONPATH": "python"}


def install(home):
    for folder in ("bin", "lib64", "compiler"):
        (home / folder).mkdir(parents=True, exist_ok=True)
    shutil.copytree(SOURCES / "include", home / "asc/include/basic_api", dirs_exist_ok=True)
    shutil.copytree(SOURCES / "python", home / "python", dirs_exist_ok=True)
    (home / "compiler/version.info").write_text("Version=9.1.0-stand-in\n")
    for script in (SOURCES / "bin").glob("*.py"):
        program = home / "bin" / script.stem
        program.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-IS", str(script)])} "$@"\n')
        program.chmod(0o755)
    # Fusing a product into a sum would spoil the exact residuals.
    flags = ["-std=c++17", "-O2", "-march=native", "-ffp-contract=off", "-fno-math-errno"]
    flags += ["-shared", "-fPIC", "-fno-semantic-interposition", f"-I{SOURCES}/include"]
    # As one file, so that the rounding is inlined into the instructions' loops.
    whole = "".join(f'#include "{source}"\n' for source in sorted(SOURCES.glob("chip/*.cpp")))
    command = ["g++", *flags, "-x", "c++", "-", "-o", home / "lib64/libascendcl.so"]
    subprocess.run(command, input=whole, text=True, check=True)
    lines = [f"export {name}={shlex.quote(value)}" for name, value in _homes(home).items()]
    lines += [
        f'export {name}={shlex.quote(str(home / folder))}"${{{name}:+:${name}}}"'
        for name, folder in SEARCH_PATHS.items()
    ]
    (home / "set_env.sh").write_text("\n".join(lines) + "\n")


def environment(home):
    """The variables that sourcing set_env.sh sets."""
    return _homes(home) | {
        name: os.pathsep.join(filter(None, [str(home / folder), os.environ.get(name)]))
        for name, folder in SEARCH_PATHS.items()
    }


def _homes(home):
    return {"ASCEND_HOME_PATH": str(home), "ASCEND_TOOLKIT_HOME": str(home)}


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    install(Path(sys.argv[1]).resolve())
    print(f"Now run: source {shlex.quote(sys.argv[1])}/set_env.sh")
