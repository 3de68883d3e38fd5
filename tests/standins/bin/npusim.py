"""A stand-in for the simulator's wrapper, with the awkward habits of the real one.

The program's output goes to a log, it runs in a session of its own, and the exit status means nothing.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

parser = argparse.ArgumentParser("npusim")
parser.add_argument("verb", choices=["record"])
parser.add_argument("-s", required=True, choices=["Ascend950", "Ascend950DT"])
parser.add_argument("-o", required=True, type=Path)
if os.environ.get("STANDIN_NPUSIM") != "old":
    parser.add_argument("-n", "--core-id", default="all")
    parser.add_argument("--pv", action="store_true")
parser.add_argument("app", type=Path)
arguments = parser.parse_args()
if "ASCEND_TOOLKIT_HOME" not in os.environ:
    sys.exit("npusim: ASCEND_TOOLKIT_HOME is not set")

folder = arguments.o / f"npusim_{time.strftime('%Y%m%d%H%M%S')}_{arguments.app.name}"
folder.mkdir(parents=True)
with (folder / "npusim.log").open("w") as log:
    print("npusim", *sys.argv[1:], file=log, flush=True)
    subprocess.run(
        [arguments.app],
        stdout=log,
        stderr=log,
        start_new_session=True,
        env={**os.environ, "STANDIN_DEVICES": "1"},
    )
sys.exit("npusim: the model crashed in its teardown")
