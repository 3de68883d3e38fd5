"""The user's own device functions, and the floating instructions that only a spec file claims."""

import re
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from judging_tools import user_spec, verdict_of
from toolchain_support import REPOSITORY, record, shell, verdicts

from regulp.harness.run.calls import Caller
from regulp.spec import InputError
from regulp.targets.emulator import Emulator
from regulp.targets.registry import create_target

SIGMOID = {"interface": "Sigmoid", "dtypes": "float", "variant": "fast", "ulp": 3, "subnormals": "flushed"}


@pytest.fixture
def source(tmp_path):
    return Path(shutil.copy(REPOSITORY / "examples/ascendc/sigmoid.h", tmp_path))


def own_claims(folder, *entries):
    return [claim for claim in user_spec(folder, *entries).claims.values() if claim.custom]


def judged_on_the_chip(claims):
    with closing(Caller(create_target("ascend"))) as caller:
        caller.start(claims, 0)
        return [verdict_of(claim, caller) for claim in claims]


def test_the_floating_instructions_pass(standins, tmp_path):
    claims = own_claims(
        tmp_path,
        {"interface": ["Abs", "Relu", "Max", "Mins"], "dtypes": ["half", "float"], "variant": "hw", "ulp": 0},
        {"interface": "Max", "dtypes": "bfloat16", "variant": "hw", "ulp": 0, "masked": True},
        {"interface": "Compare", "dtypes": "half", "modes": ["lt", "ne"], "ulp": 0, "masked": True},
        {"interface": "Compares", "dtypes": "float", "modes": "ge", "ulp": 0},
        {"interface": "Truncate", "dtypes": "half", "modes": ["rint", "round", "trunc"], "ulp": 0},
        {"interface": "Truncate", "dtypes": "float", "modes": ["floor", "ceil"], "ulp": 0},
    )
    assert [result.verdict for result in judged_on_the_chip(claims)] == ["PASS"] * 19


def test_the_manuals_command_and_spec_entry_run_the_example(standins):
    page = (REPOSITORY / "docs/measuring.md").read_text(encoding="utf-8")
    command, entry = (re.search(f"(?s)```{language}\n(.*?)```", page)[1] for language in ("sh", "yaml"))
    shutil.copytree(REPOSITORY / "examples/ascendc", "examples/ascendc")
    Path("own.yaml").write_text(entry)
    assert shell(command, STANDIN_CORES="1").returncode == 0
    (measured,) = record()["claims"]
    assert (measured["verdict"], measured["max_steps"], measured["failed"]) == ("MEASURED", 2, 0)
    assert record()["target"]["identity"]["kernel of Sigmoid.float.measured"]
    assert shell("regulp run Sigmoid --spec own.yaml --target simulator").returncode == 0
    assert verdicts() == {"Sigmoid.float.fast": "PASS"}


def test_an_edit_to_the_file_or_its_header_is_built_and_judged(standins, source):
    header = source.with_name("constants.h")
    source.write_text('#include "constants.h"\n' + source.read_text().replace("one, 1.0f", "one, ONE"))
    entries = [SIGMOID | {"kernel": "sigmoid.h:FastSigmoid", "variant": name} for name in ("one", "other")]
    outcomes = []
    for value in ("1.0f", "1.001f"):
        header.write_text(f"constexpr float ONE = {value};")
        results = judged_on_the_chip(own_claims(source.parent, *entries))
        digest = user_spec(source.parent, *entries).digest
        outcomes.append(({result.verdict for result in results}, digest))
    assert [outcome[0] for outcome in outcomes] == [{"PASS"}, {"FAIL"}]
    assert all(one != other for one, other in zip(*outcomes, strict=True))


def test_an_edit_to_a_header_of_an_include_folder_is_built_and_ends_a_resume(standins, source):
    (header := Path("include/constants.h")).parent.mkdir()
    source.write_text("#include <constants.h>\n" + source.read_text().replace("one, 1.0f", "one, ONE"))
    command = (
        "regulp measure sigmoid float --ulp 3 --flush --kernel sigmoid.h:FastSigmoid --profile smoke "
        "--target ascend --option flags=-Iinclude"
    )
    header.write_text("constexpr float ONE = 1.0f;")
    assert shell(command, STANDIN_CORES="1").returncode == 0
    header.write_text("constexpr float ONE = 1.001f;")
    assert shell(f"{command} --resume", STANDIN_CORES="1").returncode == 2
    assert "the kernel of Sigmoid.float.measured was" in record()["problem"]
    assert shell(command, STANDIN_CORES="1").returncode == 1


def test_a_compile_error_points_at_the_users_line(standins, source):
    source.with_name("empty.h").write_text("\n\n\n")
    text = '#include "empty.h"\n' + source.read_text().replace("Adds(denominator,", "Adds(denom,")
    source.write_text("\ufeff" + text, newline="\r\n")
    line = text[: text.index("denom,")].count("\n") + 1
    (result,) = judged_on_the_chip(own_claims(source.parent, SIGMOID | {"kernel": "sigmoid.h:FastSigmoid"}))
    assert result.verdict == "ERROR"
    assert f"{source}:{line}:" in result.evidence.problem.message


def test_nothing_passes_in_place_of_the_users_code(standins, source):
    (without,) = own_claims(source.parent, SIGMOID)
    (result,) = judged_on_the_chip([without])
    assert (result.verdict, "no Reg instruction" in result.evidence.problem.message) == ("UNSUPPORTED", True)
    (named,) = own_claims(source.parent, SIGMOID | {"kernel": "sigmoid.h:FastSigmoid"})
    assert verdict_of(named, Emulator()).verdict == "UNSUPPORTED"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"kernel": "sigmoid.h"}, "a kernel is FILE:FUNCTION"),
        ({"kernel": "sigmoid.h:f(); g"}, "a kernel is FILE:FUNCTION"),
        ({"kernel": "other.h:f"}, r"other\.h: the kernel's file does not exist"),
        ({"kernel": "sigmoid.h:f", "interface": "Reduce", "modes": "sum"}, "no element-wise function"),
    ],
)
def test_a_bad_kernel_is_named_with_the_line_of_its_entry(source, changes, message):
    with pytest.raises(InputError, match=rf"spec\.yaml:\d+: kernel: .*{message}"):
        user_spec(source.parent, SIGMOID | changes)
