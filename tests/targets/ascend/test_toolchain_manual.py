"""Runs the commands of the pages on devices, simulators, kernels and the runner protocol."""

import inspect
import re
import shutil
import textwrap
from collections import Counter
from pathlib import Path

import pytest
import yaml
from toolchain_support import REPOSITORY, SPEC, record, shell, verdicts

from regulp.targets.ascend.device import AscendDevice
from regulp.targets.ascend.simulator import Simulator
from regulp.targets.external import External

EIGHT_BIT_MULS = {claim.id for claim in SPEC.select(["Muls.*int8.*"])}


def page(name):
    return (REPOSITORY / "docs" / name).read_text(encoding="utf-8")


def blocks(name, language="sh"):
    return [
        textwrap.dedent(block) for block in re.findall(rf"```{language}\n(.*?) *```", page(name), re.DOTALL)
    ]


def succeeds(commands, **variables):
    done = shell(commands, **variables)
    assert done.returncode == 0, done.stdout
    return done.stdout


def assert_whole_smoke_profile_passed():
    assert len(EIGHT_BIT_MULS) == 6
    assert verdicts() == {name: "UNSUPPORTED" if name in EIGHT_BIT_MULS else "PASS" for name in SPEC.claims}
    assert record()["scope"]["profile"] == "smoke"


def test_every_claim_passes_on_two_devices_that_share_one_build(standins, tmp_path):
    log = tmp_path / "compiled"
    log.touch()
    succeeds(blocks("device-ci.md")[0], STANDIN_DEVICES="2", STANDIN_COMPILER_LOG=str(log))
    assert_whole_smoke_profile_passed()
    assert set(Counter(log.read_text().split()).values()) <= {1}
    identity = record()["target"]["identity"]
    assert {"chip", "CANN", "compiler", "torch_npu", "flags", "CTRL", "kernels"} <= set(identity)


def test_the_walk_through_passes_every_claim_on_the_simulator(standins):
    every_claim, replay, deeper, on_the_chip, other_wrapper = blocks("pre-silicon.md")
    succeeds(every_claim)
    assert_whole_smoke_profile_passed()
    assert "not about silicon" in record()["target"]["caveat"]
    assert "7BFF" in succeeds(replay)
    succeeds(deeper + on_the_chip + other_wrapper)
    assert record("sqrt-report")["claims"][0]["checked"] >= 1 << 16
    assert verdicts() == {"Add.half.hw": "PASS"}


def test_the_ci_job_accepts_drafted_deviations_and_no_other_failure(standins):
    job = yaml.safe_load(blocks("device-ci.md", "yaml")[0])["jobs"]["ascend"]
    check, judge, summary = (step["run"] for step in job["steps"] if "run" in step)
    # The job as written, narrowed to a few claims.
    judge = judge.replace("regulp run", "regulp run Neg.int8.hw Abs.int8.hw Muls.int8.hw --profile smoke")
    # A defect of one input, as a draft accepts none of one lane.
    variables = {
        "CANN": str(standins),
        "GITHUB_STEP_SUMMARY": "summary.md",
        "STANDIN_FAULT": "flip:Neg,input=6",
    }
    assert shell(judge.replace("--deviations deviations.yaml", ""), **variables).returncode == 1
    succeeds(blocks("device-ci.md")[1] + check + judge + summary, **variables)
    assert verdicts() == {"Neg.int8.hw": "KNOWN", "Abs.int8.hw": "PASS", "Muls.int8.hw": "UNSUPPORTED"}
    assert "Neg.int8.hw" in Path("summary.md").read_text(encoding="utf-8")
    assert Path("regulp-report/junit.xml").exists()
    assert shell(judge, **variables | {"STANDIN_FAULT": "flip:Abs"}).returncode == 1


def test_the_stand_ins_install_by_hand_and_build_a_written_kernel(tmp_path):
    shutil.copytree(REPOSITORY / "tests/standins", "tests/standins")
    by_hand, installing = blocks("kernels.md")
    succeeds(installing + by_hand, XDG_CACHE_HOME=str(tmp_path / "cache"))
    assert set(verdicts().values()) == {"PASS"}
    assert Path("exp.so").exists()


def test_the_example_model_passes_and_fails_once_it_subtracts():
    source = shutil.copytree(REPOSITORY / "examples/exec", Path("examples/exec")) / "model.c"
    [commands] = blocks("runner-protocol.md")
    succeeds(commands)
    assert verdicts() == {"Add.float.hw": "PASS", "Mul.float.hw": "PASS"}
    source.write_text(source.read_text().replace("src[0] * src[1]", "src[0] - src[1]"))
    assert shell(commands.replace("regulp run", "regulp run Exp.half.hw --profile smoke")).returncode == 1
    assert verdicts() == {"Exp.half.hw": "UNSUPPORTED", "Add.float.hw": "PASS", "Mul.float.hw": "FAIL"}


@pytest.mark.parametrize(
    ("name", "target"),
    [("device-ci.md", AscendDevice), ("pre-silicon.md", Simulator), ("runner-protocol.md", External)],
)
def test_the_options_tables_list_every_option_with_its_default(name, target):
    rows = dict(
        re.findall(r"^\| `([\w-]+)` \| `?(.*?)`? \|", page(name).split("## Options")[1], re.MULTILINE)
    )
    defaults = {p.name.replace("_", "-"): p.default for p in inspect.signature(target).parameters.values()}
    assert set(rows) == set(defaults)
    stated = {
        option: value for option, value in defaults.items() if value not in ("", inspect.Parameter.empty)
    }
    assert stated.items() <= rows.items()
