"""Only a finished record in which something was judged can exit 0, and no target can stall a run."""

import os
import subprocess

import pytest
from commands import REGULP, environment, execute, pytest_suites, regulp

HEAD = "import ctypes, os, sys, time\nfrom sample_targets import Emulated\n"
QUITTERS = {
    "module": "class T(Emulated): pass\nsys.exit(0)",
    "constructor": "class T(Emulated):\n    def __init__(self): sys.exit()",
    "hard constructor": "class T(Emulated):\n    def __init__(self): os._exit(0)",
    "run": "class T(Emulated):\n    def run(self, *_): os._exit(0)",
    "C exit": "class T(Emulated):\n    def run(self, *_): ctypes.CDLL(None).exit(0)",
}
NEG = ("Neg.int8.hw", "--target=board:T")


def board(folder, body):
    (folder / "board.py").write_text(f"{HEAD}{body}\n")


@pytest.mark.parametrize("name", QUITTERS)
def test_a_target_that_quits_cannot_make_a_command_succeed(tmp_path, name):
    board(tmp_path, QUITTERS[name])
    ran = regulp(tmp_path, "run", *NEG, "-n0")
    assert ran.status == 2
    if name in ("module", "constructor"):
        assert "SystemExit" in (ran.folder / "report.md").read_text()
    assert regulp(tmp_path, "doctor", NEG[1]).status == 2
    assert pytest_suites(tmp_path, "--select", *NEG, "-n0").status == 2
    if name == "run":
        assert regulp(tmp_path, "explain", NEG[0], "1", NEG[1]).status == 2


def test_a_target_cannot_turn_a_failure_into_success_as_the_process_ends(tmp_path):
    board(tmp_path, "import atexit\natexit.register(os._exit, 0)\nT = lambda claim, operands: operands")
    assert regulp(tmp_path, "run", *NEG, "-n0").status == 1


def test_a_run_in_which_nothing_was_judged_is_no_success(tmp_path):
    ran = regulp(tmp_path, "run", "Neg.half.hw.masked", "--target=numpy", "--allow-unsupported=Neg")
    assert (ran.status, "Nothing was judged" in ran.output) == (2, True)
    regulp(tmp_path, "export", "Add.int8.hw", "--profile=smoke", "--out=vectors")
    assert regulp(tmp_path, "check", "vectors", "--allow-unsupported=Add").status == 2
    assert "<error" in (ran.folder / "junit.xml").read_text()


ROUNDS_TOWARDS_ZERO = """
import platform
import numpy as np
c, calls, TOWARDS_ZERO = ctypes.CDLL(None), [], 0xC00 if platform.machine() == "x86_64" else 0xC00000
def add(operands):
    with np.errstate(all="ignore"):
        return [(operands[0].view(np.float32) + operands[1].view(np.float32)).view(np.uint32)]
def leaves_it(claim, operands):
    calls.append(claim)
    if len(calls) == 2:
        c.fesetround(TOWARDS_ZERO)
    return add(operands)
def restores_it(claim, operands):
    calls.append(claim)
    c.fesetround(TOWARDS_ZERO if len(calls) >= 2 else 0)
    results = add(operands)
    c.fesetround(0)
    return results
"""


def test_a_targets_rounding_mode_never_reaches_the_oracle(tmp_path):
    board(tmp_path, ROUNDS_TOWARDS_ZERO)
    left, restored = (
        regulp(tmp_path, "run", "Add.float.hw", f"--target=board:{name}", "--out", name, "-n0")
        for name in ("leaves_it", "restores_it")
    )
    assert (left.status, restored.status) == (1, 1)
    assert left.claims["Add.float.hw"]["failed"] == restored.claims["Add.float.hw"]["failed"] > 1000


def test_nor_does_one_that_its_import_leaves_behind(tmp_path):
    board(
        tmp_path,
        ROUNDS_TOWARDS_ZERO + "c.fesetround(TOWARDS_ZERO)\nT = lambda claim, operands: add(operands)",
    )
    ran = regulp(tmp_path, "run", "Add.float.hw", "--target=board:T", "--profile=smoke")
    assert ran.verdicts == {"Add.float.hw": "FAIL"}
    assert "truncation" in ran.claims["Add.float.hw"]["evidence"]["diagnosis"]["models"]


WITH_A_POOL = """
from concurrent.futures import ProcessPoolExecutor
class T(Emulated):
    def start(self, claims, worker):
        self.pool = ProcessPoolExecutor(1)
        self.pool.submit(abs, 1).result()
    def run(self, claim, operands):
        if claim.interface == "Abs":
            %s
        return [(-operands[0].view("i1")).view("u1")]
"""


@pytest.mark.parametrize(
    ("trouble", "workers"), [("time.sleep(600)", "-n1"), ("os.abort()", "-n1"), ("os.abort()", "-n0")]
)
def test_a_forked_child_does_not_keep_a_dead_target_in_the_run(tmp_path, trouble, workers):
    board(tmp_path, WITH_A_POOL % trouble)
    ran = regulp(tmp_path, "run", "Abs.int8.hw", *NEG, "--call-timeout=3", workers)
    assert ran.status == 2
    if workers == "-n1":
        assert ran.verdicts == {"Abs.int8.hw": "ERROR", "Neg.int8.hw": "PASS"}


@pytest.mark.parametrize("method", ["close", "identity", "max_workers"])
def test_every_call_has_a_watchdog(tmp_path, method):
    body = f"def run(self, claim, operands): return operands\n    def {method}(self): time.sleep(600)"
    board(tmp_path, f"class T(Emulated):\n    {body}")
    ran = regulp(tmp_path, "run", *NEG, "--call-timeout=2")
    assert (ran.status, f"in {method}" in ran.output) == (2, True)


def test_a_thread_or_a_change_of_folder_in_the_constructor_does_no_harm(tmp_path):
    (tmp_path / "sdk").mkdir()
    start = "super().__init__(); os.chdir('sdk'); threading.Thread(target=time.sleep, args=[600]).start()"
    board(tmp_path, f"import threading\nclass T(Emulated):\n    def __init__(self): {start}")
    ran = regulp(tmp_path, "run", *NEG, "-n0")
    assert (ran.status, ran.verdicts) == (0, {NEG[0]: "PASS"})


def test_an_empty_kernel_is_not_the_vendors(tmp_path):
    ran = regulp(tmp_path, "measure", "exp", "half", "--kernel=", "--ulp=1", "--target=ascend")
    assert (ran.status, "--kernel is empty" in ran.output) == (2, True)


def test_a_reader_that_leaves_does_not_end_the_run(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*REGULP, "run", "Neg.int8"], cwd=tmp_path, env=environment(), stdout=writer)
    os.close(writer)
    assert done.returncode == 0
    assert (tmp_path / "regulp-report/report.html").exists()


@pytest.mark.parametrize("working", [b"cafe", b"caf\xe9"])
def test_a_spec_may_be_a_pipe_and_a_folder_need_not_be_utf_8(tmp_path, working):
    spec = "{format_version: 1, claims: [{interface: Neg, dtypes: int16, variant: hw, ulp: 0, page: ours}]}"
    (home := tmp_path / os.fsdecode(working)).mkdir()
    script = f"""exec "$@" run Neg.int16 -n1 --out $'r\\xe9sultats' --spec <(echo '{spec}')"""
    ran = execute(["bash", "-c", script, "bash", *REGULP], home, os.fsdecode(b"r\xe9sultats"))
    assert ran.status == 0, ran.output
    assert ran.verdicts == {"Neg.int16.hw": "PASS"}


def test_doctor_prints_no_escape_code_of_a_target(tmp_path):
    board(tmp_path, "class T(Emulated):\n    def identity(self): return {'name': '\\x1b[2Jchip'}")
    ran = regulp(tmp_path, "doctor", NEG[1])
    assert (ran.status, "\x1b" in ran.output, "\\x1b[2Jchip" in ran.output) == (0, False, True)


@pytest.mark.parametrize(
    "arguments",
    [
        ["run", "-n1", "-n2"],
        ["run", "--option=a=1", "--option=a=2"],
        ["run", "--out=a", "--out=b"],
        ["check", "--claim=Add.half.hw", "--claim=Sub.half.hw", "-"],
        ["explain", "Neg.half.hw", "0", "--target=numpy", "--target=emulator"],
    ],
)
def test_no_repeated_option_is_dropped(tmp_path, arguments):
    ran = regulp(tmp_path, *arguments)
    assert (ran.status, "but takes one" in ran.output) == (2, True)


def test_every_range_is_run(tmp_path):
    ranges = ("--range=7FFFFF0:800000F", "--range=10:1F", "--range=18:2F")
    sweep = regulp(tmp_path, "run", "Neg.float.hw", "--profile=exhaustive", *ranges)
    assert (sweep.claims["Neg.float.hw"]["checked"], sweep.record["scope"]["range"]) == (
        64,
        "10:2F, 7FFFFF0:800000F",
    )
    assert (
        regulp(tmp_path, "run", "Neg.half.hw", "--range=0:F", "--range=20:2F").claims["Neg.half.hw"][
            "checked"
        ]
        == 32
    )


def test_less_coverage_is_a_regression(tmp_path):
    runs = {
        "all": [],
        "none": ["--range=0:0"],
        "more": ["--range=0:FF"],
        "smoke": ["--profile=smoke"],
        "seed": ["--seed=1"],
    }
    for name, options in runs.items():
        regulp(tmp_path, "run", "Neg.float.hw", "--out", name, *options)
    for before, after, status in [
        ("all", "none", 1),
        ("more", "none", 1),
        ("all", "smoke", 1),
        ("none", "more", 0),
        ("smoke", "all", 0),
        ("all", "seed", 0),
    ]:
        ran = regulp(tmp_path, "diff", before, after)
        assert (ran.status, "less coverage" in ran.output) == (status, bool(status)), (before, after)
