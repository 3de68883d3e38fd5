"""`--target cmodel`, against libraries that keep the header's rules and libraries that do not."""

import inspect
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from toolchain_support import REPOSITORY, SPEC, record, run_smoke, shell, started, verdicts

from regulp.harness.run.calls import Caller
from regulp.targets import SetupError, TargetError, UnsupportedError
from regulp.targets.c_model import INCLUDE_FOLDER, CModel
from regulp.targets.call_fields import call_fields

PAGE = (REPOSITORY / "docs/c-models.md").read_text(encoding="utf-8")
C_COMMANDS, VERILATOR_COMMANDS = re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)
HEADERS = ("regulp_model.h", "fenv.h", "stdio.h", "stdlib.h", "string.h", "unistd.h")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def built(body, more="", name="model.so"):
    includes = "".join(f"#include <{header}>\n" for header in HEADERS)
    Path("model.c").write_text(f"{includes}{more}\nint regulp_run(regulp_call *call) {{ {body} }}")
    flags = ["-shared", "-fPIC", "-fvisibility=hidden", f"-I{INCLUDE_FOLDER}"]
    subprocess.run(["cc", *flags, "-o", name, "model.c", "-lm"], check=True)
    return name


def test_the_example_passes_and_fails_once_it_subtracts():
    source = shutil.copytree(REPOSITORY / "examples/cmodel", Path("examples/cmodel")) / "model.c"
    assert source.read_text().endswith(re.search(r"```c\n(.*?)```", PAGE, re.DOTALL)[1])
    assert shell(C_COMMANDS).returncode == 0
    assert verdicts() == {"Add.float.hw": "PASS", "Adds.float.hw": "PASS"}
    identity = record()["target"]["identity"]

    source.write_text(source.read_text().replace("a[i] + b[i]", "a[i] - b[i]"))
    assert shell(C_COMMANDS.replace("Adds.float.hw", "Add.complex64 --profile smoke")).returncode == 1
    assert verdicts().pop("Add.float.hw") == "FAIL"
    assert {verdict for name, verdict in verdicts().items() if "complex" in name} == {"UNSUPPORTED"}
    assert record()["target"]["identity"] != identity


@pytest.mark.skipif(not shutil.which("verilator") and "CI" not in os.environ, reason="Verilator is missing")
def test_the_clocked_multiplier_passes_and_fails_once_a_stage_is_bypassed():
    design = shutil.copytree(REPOSITORY / "examples/verilator", Path("examples/verilator")) / "half_mul.v"
    done = shell(VERILATOR_COMMANDS)
    assert done.returncode == 0, done.stdout
    assert list(verdicts().values()) == ["PASS"] * 6

    design.write_text(design.read_text().replace("if (!is_active)", "if (!active)"))
    assert shell(VERILATOR_COMMANDS.replace("Muls.half", "--profile smoke")).returncode == 1
    assert [name for name, verdict in verdicts().items() if verdict == "FAIL"] == ["Mul.half.hw.masked"]


def test_every_field_of_the_header_arrives_as_the_page_names_it():
    fields = {"claim": "", **call_fields(SPEC.claim("Add.float.hw"))}
    layout = " ".join("%s" if isinstance(value, str) else "%d" for value in fields.values())
    values = ", ".join(f"call->{name}" for name in fields)
    body = f"""static char text[999]; int n = 0; while (call->operands[n]) n++;
        sprintf(text, "{layout} %d", {values}, n); call->reason = text; return REGULP_UNSUPPORTED;"""
    expected = {
        "Cast.float-half.odd.sat": "Cast cast float half odd none 1 0 0 0 1 64 1",
        "Reduce.half.max.masked": "Reduce reduce_max half half none none 0 0 0 1 128 1 2",
        "Log.half.hw": "Log ln half half none PRECISION_1ULP_FTZ_TRUE 0 0 1 0 1 128 1",
        "Exp.float.sw-1ulp": "Exp exp float float none PRECISION_1ULP_FTZ_FALSE 0 0 0 0 1 64 1",
    }
    with started("cmodel", library=built(body)) as target:
        for name, text in expected.items():
            with pytest.raises(UnsupportedError, match=f"^{name} {text}$"):
                run_smoke(target, name)
    options = set(inspect.signature(CModel).parameters)
    assert {*fields, *options} <= set(re.findall(r"`(\w+)`", PAGE))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('call->reason = "no licence"; return REGULP_ERROR;', "^no licence$"),
        ("return -1;", "returned -1"),
        ("memset(call->results[0], 0, call->cases + 1); return 0;", "wrote past the end of the result"),
    ],
)
def test_a_bad_answer_is_an_error(body, message):
    with started("cmodel", library=built(body)) as target, pytest.raises(TargetError, match=message):
        run_smoke(target, "Abs.int8.hw")


def test_a_result_that_is_not_written_is_neither_zero_nor_the_last_answer():
    body = "static int calls; if (!calls++) memset(call->results[0], 1, call->cases); return 0;"
    with started("cmodel", library=built(body)) as target:
        assert [set(run_smoke(target, "Abs.int8.hw")[0].tolist()) for _ in range(2)] == [{1}, {0xA5}]


def test_the_models_rounding_mode_is_kept_for_it_and_from_the_judge():
    on_load = "__attribute__((constructor)) static void load(void) { fesetround(FE_UPWARD); }"
    body = (
        "memset(call->results[0], fegetround() == FE_UPWARD, call->cases); fesetround(FE_DOWNWARD); return 0;"
    )
    caller = Caller(CModel(built(body, on_load)))
    caller.start([], 0)
    for is_upward in (1, 0):
        assert (np.float32([1, -1]) + np.float32([1e-10, -1e-10])).tolist() == [1, -1]
        assert run_smoke(caller, "Abs.int8.hw")[0][0] == is_upward


def test_a_crash_an_exit_and_a_hang_each_cost_one_claim():
    body = """if (!strcmp(call->operation, "abs")) abort();
        if (!strcmp(call->operation, "neg")) exit(0);
        if (!strcmp(call->operation, "max")) for (;;) pause();
        const char *a = call->operands[0], *b = call->operands[1];
        for (size_t i = 0; i < call->cases; i++) ((char *)call->results[0])[i] = a[i] + b[i];
        return 0;"""
    names = ["Abs.int8.hw", "Neg.int8.hw", "Max.int8.hw", "Add.int8.hw"]
    options = f"--target cmodel --option library={built(body)} --profile smoke --call-timeout 3"
    assert shell(f"regulp run {' '.join(names)} {options}").returncode == 2
    assert verdicts() == dict(zip(names, ["ERROR", "ERROR", "ERROR", "PASS"], strict=True))


def test_a_model_may_describe_itself():
    library = built("return 0;", 'const char *regulp_describe(void) { return "fpu r2p1"; }')
    with started("cmodel", library=library) as target:
        assert target.identity()["model"] == "fpu r2p1"


def test_a_library_that_cannot_be_used_is_a_set_up_error():
    Path("text.so").write_text("not a library")
    other = built("return 0;", "#define regulp_run other")
    for library, message in [("none.so", "No such file"), ("text.so", "did not load"), (other, "not export")]:
        with pytest.raises(SetupError, match=message), started("cmodel", library=library):
            pass
