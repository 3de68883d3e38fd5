"""The device and the simulator when the set-up is wrong or the chip misbehaves."""

import ast
import os
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from toolchain_support import SPEC, failures, has_ended, run_smoke, shell, started, verdicts, wait_until

from regulp.spec import InputError
from regulp.targets import SetupError, TargetError
from regulp.targets.ascend import service
from regulp.targets.ascend.toolkit import cann_version
from regulp.targets.registry import create_target

BOTH = pytest.mark.parametrize(("name", "options"), [("ascend", {}), ("simulator", {"lock": "lock"})])


@BOTH
@pytest.mark.parametrize(
    ("kind", "message"),
    [
        ("crash", "(died|exited).*is stuck in Sqrt"),
        ("hang", "no answer in 4 s.*is stuck in Sqrt"),
        ("fault", "507035.*vector core exception"),
        ("stop", "wrote no completion marker"),
    ],
)
def test_trouble_costs_one_claim(standins, monkeypatch, name, options, kind, message):
    monkeypatch.setenv("STANDIN_FAULT", f"{kind}:Sqrt")
    with started(name, timeout="4" if kind == "hang" else "60", **options) as target:
        with pytest.raises(TargetError, match=f"(?s){message}") as raised:
            run_smoke(target, "Sqrt.half.hw")
        assert not failures(target, SPEC.claim("Add.half.hw"))
        for pid in re.findall(r"process (\d+)", str(raised.value)):
            wait_until(lambda pid=pid: has_ended(pid))


def test_a_run_goes_on_after_a_crash_and_exits_2(standins):
    done = shell(
        "regulp run Sqrt.half.hw Add.half.hw --target ascend --profile smoke", STANDIN_FAULT="crash:Sqrt"
    )
    assert (done.returncode, verdicts()) == (2, {"Sqrt.half.hw": "ERROR", "Add.half.hw": "PASS"})
    assert "is stuck in Sqrt" in Path("regulp-report/report.md").read_text(encoding="utf-8")


@BOTH
@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("STANDIN_FAULT", "stop:launch", "copy on .* no completion marker"),
        ("STANDIN_FAULT", "flip:store", "only copies returned other bytes"),
        ("STANDIN_FAULT", "stop:download", "copy on .* no completion marker"),
        ("STANDIN_FAULT", "refuse:launch", "the launch failed with ACL error 100000: .* does not fit"),
        ("STANDIN_FAULT", "flop:Add", "(?s)STANDIN_FAULT cannot be flop:Add"),
        ("STANDIN_SOC", "Ascend910B4", "this is an Ascend910B4"),
        ("LD_LIBRARY_PATH", "", "libascendcl.so.*set_env.sh"),
        ("ASCEND_HOME_PATH", "/no/such/folder", "no folder.*set_env.sh"),
    ],
)
def test_a_broken_set_up_stops_the_start(standins, monkeypatch, name, options, variable, value, message):
    monkeypatch.setenv(variable, value)
    with pytest.raises(SetupError, match=message), started(name, **options):
        pass


def test_one_dead_core_stops_the_start(standins, monkeypatch):
    monkeypatch.setenv("STANDIN_DEVICES", "2")
    monkeypatch.setenv("STANDIN_FAULT", "stop:launch:1:3")
    with pytest.raises(SetupError, match=r"npu:1.* 1 of 4 tiles.*block 3"), started("ascend"):
        pass


@pytest.mark.parametrize(
    ("version", "accepted"),
    [("8.0.0", False), ("8.3.RC1", False), ('"9.0.1"\r', False), ("9.1.0-beta.3", True), ("10.0", True)],
)
def test_a_toolkit_that_is_too_old_is_refused(standins, regulp, monkeypatch, version, accepted):
    Path("cann/x86_64-linux").mkdir(parents=True)
    Path("cann/x86_64-linux/ascend_toolkit_install.info").write_text(f"arch=x86_64\nversion={version}\n")
    monkeypatch.setenv("ASCEND_HOME_PATH", "cann")
    if accepted:
        assert cann_version() == version
        return
    status, printed = regulp("doctor", "--target=ascend")
    assert (status, "too old" in printed, "9.1.0 or newer" in printed) == (2, True, True)
    for name, options in (("ascend", {}), ("simulator", {"lock": "lock"})):
        with pytest.raises(SetupError, match="too old"), started(name, **options):
            pass


def test_the_runner_can_use_a_python_that_has_neither_regulp_nor_numpy(standins):
    Path("bare").write_text(f'#!/bin/sh\necho used > log\nexec {sys.executable} -S "$@"\n')
    Path("bare").chmod(0o755)
    with started("ascend", python="./bare") as target:
        assert not failures(target, SPEC.claim("Add.half.hw"))
    assert Path("log").exists()
    ast.parse(Path(service.__file__).read_text(), feature_version=(3, 10))
    with (
        pytest.raises(SetupError, match=r"python3\.99, of --option python"),
        started("ascend", python="python3.99"),
    ):
        pass


def test_npusim_gets_the_flags_that_its_version_offers(standins, monkeypatch):
    def command(**options):
        with pytest.raises(SetupError) as raised, started("simulator", lock="lock", **options):
            pass
        return str(raised.value)

    monkeypatch.setenv("STANDIN_FAULT", "refuse:launch")
    assert " -n 0 /" in command()
    assert " -n 0 --pv /" in command(mode="Functional")
    monkeypatch.setenv("STANDIN_NPUSIM", "old")
    assert re.search(r"npusim record -s Ascend950 -o \S+ /\S+$", command())
    assert "lists no --pv" in command(mode="functional")


@pytest.mark.parametrize("name", ["ascend", "simulator"])
def test_without_a_toolkit_a_run_exits_2_and_says_what_to_source(name):
    done = shell(f"regulp run Add.half.hw --target {name}", ASCEND_HOME_PATH="", ASCEND_TOOLKIT_HOME="")
    assert done.returncode == 2
    assert "set_env.sh" in done.stdout
    assert "Traceback" not in done.stdout


def test_doctor_names_the_step_that_fails(standins, regulp, monkeypatch):
    def failing(*options):
        status, printed = regulp("doctor", "--target=ascend", *options)
        assert status == 2
        return next(line for line in printed.splitlines() if line.startswith("FAIL"))

    assert re.search("build.*cannot build|build:$", failing("--option=flags=-fno-such-flag"))
    assert re.search("torch_npu.*there is no device 5", failing("--option=devices=5"))
    Path("file").touch()
    assert "--option cache=DIR" in failing("--option=cache=file/cache")
    monkeypatch.setenv("STANDIN_FAULT", "flip:Add")
    assert "Add.float.hw" in failing()
    monkeypatch.setenv("STANDIN_DEVICES", "0")
    assert re.search("torch_npu.*no device.*driver", failing())
    shutil.copytree(standins / "python/torch", "only/torch")
    monkeypatch.setenv("PYTHONPATH", "only")
    assert re.search("torch_npu.*pip install torch-npu.*--option python.*950-ops", failing())


def test_doctor_checks_a_target_with_no_steps_of_its_own(regulp):
    status, printed = regulp("doctor")
    assert (status, printed.splitlines()[-1]) == (0, "Target emulator is ready.")


def test_several_workers_may_feed_a_device_and_one_the_simulator(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(24))
    assert create_target("ascend").max_workers() == 16
    assert create_target("ascend", {"workers": "32"}).max_workers() == 24
    assert create_target("simulator").max_workers() == 1


def test_the_older_wrapper_is_found_in_the_toolkit_where_the_newer_is_missing(standins, monkeypatch):
    home = shutil.copytree(standins, Path("old cann").resolve(), ignore=shutil.ignore_patterns("cache"))
    monkeypatch.setenv("ASCEND_HOME_PATH", str(home))
    monkeypatch.setenv("PATH", str(Path(shutil.which("g++")).parent))
    (home / "bin/npusim").rename(home / "bin/cannsim")
    with started("simulator", lock="lock") as target:
        assert target.identity()["simulator"] == "cannsim"
    (home / "bin/cannsim").unlink()
    with pytest.raises(SetupError, match="no npusim or cannsim"), started("simulator", lock="lock"):
        pass


def test_a_wrapper_that_spins_after_the_run_is_ended(standins):
    command = "sh -c 'echo $$ > pid; \"$0\"; sleep 600' {app} --key=secret"
    with started("simulator", command=command, lock="lock") as target:
        assert not failures(target, SPEC.claim("Add.half.hw"))
        assert "secret" not in str(target.identity())
    assert has_ended(Path("pid").read_text().strip())


def test_a_second_simulation_waits_for_the_first(standins):
    with ThreadPoolExecutor(1) as pool:
        with started("simulator", lock="lock"):
            second = pool.submit(shell, "regulp doctor --target simulator --option lock=lock > said 2>&1")
            wait_until(
                lambda: Path("said").exists() and "waiting for the simulation" in Path("said").read_text()
            )
            assert "start:" not in Path("said").read_text()
        assert second.result().returncode == 0


@pytest.mark.parametrize(
    ("name", "option", "value"),
    [
        ("ascend", "devices", "0-3"),
        ("ascend", "timeout", "nan"),
        ("ascend", "flags", "'-O2"),
        ("simulator", "command", "npusim record"),
        ("simulator", "start_timeout", "0"),
        ("simulator", "mode", "fast"),
    ],
)
def test_a_bad_option_is_named(name, option, value):
    with pytest.raises(InputError, match=option.replace("_", "-")):
        create_target(name, {option: value})


def test_a_reproducer_goes_to_the_device_that_failed(standins):
    variables = {"STANDIN_DEVICES": "2", "STANDIN_FAULT": "flip:Sqrt:1:0"}
    ran = shell("regulp run Sqrt.half.hw --profile smoke --target ascend", **variables)
    line = next(line for line in ran.stdout.splitlines() if "regulp explain" in line)
    again = shell(line, **variables)
    assert (again.returncode, "npu:1" in again.stdout) == (1, True)
