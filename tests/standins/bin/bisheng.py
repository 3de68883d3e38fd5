"""A stand-in for the vendor's compiler: rewrites `<<<...>>>` as a call and hands the rest to g++."""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

# Compiling fast matters to the tests, and running fast to the benchmark.
level = "-O2" if os.environ.get("STANDIN_INSTANT") == "1" else "-O0"
parser = argparse.ArgumentParser("bisheng")
parser.add_argument("--version", action="version", version=f"stand-in bisheng (g++ {level})")
parser.add_argument("--npu-arch", required=True, choices=["dav-3510"])
parser.add_argument("-o", required=True)
arguments, (*flags, name) = parser.parse_known_args()
source = Path(name)

home = Path(os.environ["ASCEND_HOME_PATH"])
text = re.sub(r"(\w+)<<<(.*?)>>>\(", r"standin::Launch(\1, \2, ", source.read_text("utf-8"))
if log := os.environ.get("STANDIN_COMPILER_LOG"):
    with Path(log).open("a") as file:
        print(*re.findall(r'extern "C" void (\w+)', text), file=file)
command = [
    *("g++", "-x", "c++", "-", "-o", arguments.o, *flags, level, "-pipe", "-fvisibility-inlines-hidden"),
    *(f"-I{home}/asc/include/basic_api", f"-L{home}/lib64", "-lascendcl"),
]
sys.exit(subprocess.run(command, input=f'#line 1 "{source.name}"\n{text}'.encode()).returncode)
