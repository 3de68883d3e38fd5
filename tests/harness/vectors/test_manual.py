"""Runs the commands and lines of docs/vector-files.md."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[3]
PAGE = (REPOSITORY / "docs/vector-files.md").read_text(encoding="utf-8")
VERILOG_EXAMPLE, PIPE_EXAMPLE, DUMP_EXAMPLE = re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)
LINES = re.findall(r"^\| [^|]+ \| `([\w.-]+)` \| `([0-9A-F ]+)` \|", PAGE, re.MULTILINE)

needs_iverilog = pytest.mark.skipif(
    not shutil.which("iverilog") and "CI" not in os.environ, reason="Icarus Verilog is not installed"
)


def run_commands(commands, folder):
    """The exit status, and the first claim of the record."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(["sh", "-ec", commands], cwd=folder, env={**os.environ, "PATH": path})
    return done.returncode, json.loads((folder / "regulp-report/results.json").read_bytes())["claims"][0]


@needs_iverilog
def test_the_verilog_bench_passes_and_fails_once_it_rounds_ties_up(tmp_path):
    shutil.copytree(REPOSITORY / "examples/verilog", tmp_path / "examples/verilog")
    status, claim = run_commands(VERILOG_EXAMPLE, tmp_path)
    assert (status, claim["verdict"]) == (0, "PASS")
    assert claim["checked"] > 1000

    adder = tmp_path / "examples/verilog/half_add.v"
    adder.write_text(adder.read_text().replace("kept[0]", "1"))
    status, claim = run_commands(VERILOG_EXAMPLE, tmp_path)
    assert (status, claim["verdict"], claim["max_steps"]) == (1, "FAIL", 1)


@needs_iverilog
def test_the_widest_line_survives_readmemh_and_writememh(regulp):
    name = "Reduce.half.max.masked"
    regulp("export", name, "--profile=smoke", "--out=.")
    words = [int(word, 16) for word in Path(f"{name}.in.hex").read_text().split()]
    Path("copy.v").write_text(
        f"module copy; reg [127:0] words[0:{len(words) - 1}];"
        f'initial begin $readmemh("{name}.in.hex", words); $writememh("copy.hex", words); end endmodule'
    )
    subprocess.run("iverilog -o copy copy.v && vvp copy", shell=True, check=True)
    copied = re.sub("//.*", "", Path("copy.hex").read_text())
    assert [int(word, 16) for word in copied.split()] == words


@pytest.mark.parametrize("commands", [PIPE_EXAMPLE, DUMP_EXAMPLE], ids=["pipe", "dumps"])
def test_an_example_of_ones_own_files_passes(commands, tmp_path):
    status, claim = run_commands(commands, tmp_path)
    assert (status, claim["checked"]) == (0, 2)


def test_every_example_line_is_a_right_case(regulp):
    assert len(LINES) == 10
    for claim, line in LINES:
        Path("case.txt").write_text(line + "\n")
        assert regulp("check", "--claim", claim, "case.txt").verdicts == {claim: "PASS"}
