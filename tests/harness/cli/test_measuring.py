"""`regulp measure`."""

import re
import shlex

import numpy as np
import pytest
from commands import in_this_process, regulp

from regulp.formats import HALF
from regulp.harness.cli.operands import parse_domain
from regulp.results.evidence import Verdict
from regulp.spec.functions import function_claim
from regulp.targets import TargetError
from regulp.targets.values import on_values

CLAIM = "Tanh.half.measured"
MODEL = """
import numpy as np

def rough(x):
    x *= 1  # Its operand is its own to change.
    return np.where(x == 3, np.nan, np.clip(x, -1, 1)).astype(x.dtype)
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "model.py").write_text(MODEL)
    return tmp_path


def test_without_a_bound_no_report_reads_as_a_pass_and_none_hides_a_wrong_nan(folder):
    ran = regulp(folder, "measure", "TANH", "float16", "--target", "model:rough")
    claim = ran.claims[CLAIM]
    assert (ran.status, claim["verdict"], ran.record["conformant"]) == (0, Verdict.MEASURED, False)
    assert (claim["checked"], claim["max_steps"], claim["failed"]) == (1 << 16, 488, 1)
    texts = {name: (ran.folder / name).read_text() for name in ("report.md", "report.csv", "junit.xml")}
    page = (ran.folder / "report.html").read_text()
    texts |= {"terminal": ran.output, "page": re.sub(r"(?s)<(style|script|form).*?</\1>|<[^>]*>", " ", page)}
    for name, text in texts.items():
        assert not re.search(r"PASS|\b[Pp]asses|Conformant", text), name
        assert "1 wrong at any bound" in text, name
    assert ("<svg" in page, "<skipped" in texts["junit.xml"]) == (True, True)

    again = regulp(folder, *shlex.split(re.search("regulp (explain .*)", ran.output)[1]))
    assert (again.status, "got      3C00  (1)  measured" in again.output) == (0, True)
    assert regulp(folder, "report", "regulp-report").status == 0


def test_a_bound_makes_it_a_check_and_a_domain_limits_it(folder):
    command = ["measure", "tanh", "half", "--target", "model:rough", "--real-ulp", "1"]
    failing = regulp(folder, *command)
    assert (failing.status, failing.verdicts) == (1, {CLAIM: "FAIL"})
    passing = regulp(folder, *command, "--domain=-0x1p-6:0.015625")
    assert (passing.status, passing.verdicts) == (0, {CLAIM: "PASS"})
    assert passing.claims[CLAIM]["checked"] == 2 * 0x2401


def test_a_narrow_domain_of_floats_is_swept(folder):
    ran = regulp(folder, "measure", "log", "float", "--target", "numpy:log", "--domain", "1000:1001")
    assert ran.claims["Log.float.measured"]["checked"] == (1 << 14) + 1


@pytest.mark.parametrize(
    ("text", "low", "high"),
    [("-87:88", -87, 88), ("0.1:0.2", 0.1, 0.2), ("-inf:-1e-9", -np.inf, -1e-9), ("0:1e9", 0, 1e9)],
)
def test_a_domain_is_exactly_the_values_between_its_ends(text, low, high):
    values = HALF.decode(np.arange(1 << 16))
    codes = [code for each in parse_domain(text, HALF) for code in range(each.first, each.last + 1)]
    assert codes == np.flatnonzero((low <= values) & (values <= high)).tolist()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("tahn half", "did you mean tanh?"),
        ("tanh float64", "not float64"),
        ("tanh half --ulp 3.5", "real_ulp bounds the error in fractions"),
        ("tanh half --ulp 1 --real-ulp 1", "not both"),
        ("tanh half --domain 2:1", "--domain takes LOW:HIGH"),
        ("tanh half --domain 1:2,5", "not a number such as"),
        ("tanh half --domain 1.0001:1.0002", "no half lies in"),
        ("tanh half --kernel none.h:f", "the kernel's file does not exist"),
    ],
)
def test_bad_usage_is_named(monkeypatch, capsys, tmp_path, arguments, message):
    monkeypatch.chdir(tmp_path)
    status, output = in_this_process(monkeypatch, capsys, "measure", *arguments.split(), "--target=emulator")
    assert (status, message in output) == (2, True), output


@pytest.mark.parametrize("function", [lambda x: x.astype("f8"), lambda x: x[:1], lambda x: x.tolist()])
def test_a_result_of_another_type_or_shape_is_never_converted(function):
    with pytest.raises(TargetError, match=r"must return a NumPy float16 array of shape \(4,\)"):
        on_values(function, function_claim("tanh", HALF), [np.zeros(4, np.uint16)])
