"""A password, token or key reaches no file and no log, and hiding it confuses no two runs."""

import gzip

import pytest
from commands import pytest_suites, regulp
from hypothesis import given, settings
from hypothesis import strategies as st

from regulp.harness.run.secrets import Secrets

FORMS = [
    "token={}",
    "--option=licence-key={}",
    "flags=-O2 -DLICENSE_KEY={}",
    "flags=-DAUTH={}",
    "command=./model --api-token={} -v",
    "command=./model --password '{}' -v",
    "command=./model --pass {}",
    "command=./model --auth {} -v",
    "command=./model --license {}",
    "command=env DB_PWD={} ./model",
    "command=curl -H 'Authorization: Bearer {}' farm",
    'command=curl -H "X-Api-Key: {}" farm',
    "command=env SSHPASS={} ./model",
    "command=./model --dbpass {}",
    "command=./model --licensefile {}",
    "command=curl -H 'Authorization: ApiKey {}' farm",
    "command=curl -u ci:{} farm",
    "command=./model https://{}@farm.example/q",
    "farm=https://ci:{}@farm.example/q",
    "farm=https://farm.example/q?token={}&queue=long",
]


@settings(max_examples=120, deadline=None, derandomize=True, database=None)
@given(st.sampled_from(FORMS), st.sampled_from(["x", "Zq9", "s3cr3t.+$", "Q\\7w(z)-long*"]))
def test_a_secret_is_hidden_where_it_stands_and_wherever_it_turns_up(form, secret):
    word = form.format(secret)
    hide = Secrets([word]).hide
    assert hide(word).startswith(form.partition("{")[0] + "HIDDEN-")
    for echo in (f"login with {secret} refused", f"KeyError({secret!r})"):
        assert "HIDDEN-" in hide(echo)
        assert secret[-3:] not in hide(echo)


@pytest.mark.parametrize(
    "word",
    [
        "command=./keyboard-model fast",
        "command=./model --passes 300 --author ann",
        "key_lane=1",
        "token_dtype=float",
        "command=./model --bypass cache",
    ],
)
def test_what_only_looks_like_one_stays(word):
    assert Secrets([word]).hide(word) == word


def test_a_cookie_and_a_value_with_a_dash():
    hide = Secrets(["command=curl -H 'Cookie: a=1; sid=Zq9' --password -Zq8"]).hide
    assert "Zq" not in hide("sid Zq9 and -Zq8 were refused")


def test_a_short_secret_spoils_no_other_word():
    assert Secrets(["token=x"]).hide("Exp.half exits") == "Exp.half exits"


BOARD = """
import os
from sample_targets import Emulated
class T(Emulated):
    def __init__(self, token, flags):
        super().__init__()
        self.token, self.flags, self.caveat = token, flags, f"built with {flags}"
    def identity(self):
        return {"flags": self.flags}
    def locate(self, claim, case):
        return {"session": self.token}
    def run(self, claim, operands):
        if claim.interface == "Abs":
            raise OSError(f"{self.token} and {os.environ['FARM_TOKEN']} were refused")
        return operands
"""


def test_no_file_and_no_log_holds_a_secret(tmp_path, monkeypatch):
    monkeypatch.setenv("FARM_TOKEN", "hunter2-of-the-environment")
    (tmp_path / "board.py").write_text(BOARD)
    target = ("--target=board:T", "--option", "token=hunter2a", "--option=flags=-DLICENSE_KEY=hunter2b")
    runs = [
        regulp(tmp_path, "run", "Neg.int8.hw", "Abs.int8.hw", *target),
        pytest_suites(
            tmp_path, "--select=Neg.int8.hw", "--select=Abs.int8.hw", *target, "--junitxml=own.xml"
        ),
        regulp(tmp_path, "doctor", *target),
        regulp(tmp_path, "explain", "Abs.int8.hw", "1", *target),
        regulp(tmp_path, "run", "--target=exec", "--option=command=sh -c 'echo $2' sh --auth hunter2c"),
    ]
    for ran in runs:
        assert ("hunter2" in ran.output, "HIDDEN-" in ran.output) == (False, True)
    for path in tmp_path.rglob("*.*"):
        content = path.read_bytes()
        assert b"hunter2" not in (gzip.decompress(content) if path.suffix == ".gz" else content), path


@pytest.mark.parametrize("values", [("key_lane=1", "key_lane=2"), ("key_lane=first", "key_lane=second")])
def test_runs_that_differ_in_a_hidden_value_do_not_merge(tmp_path, values):
    (tmp_path / "board.py").write_text(
        "from regulp.targets import Target\nclass T(Target):\n"
        "    def __init__(self, key_lane): pass\n    def run(self, claim, operands): return operands\n"
    )
    for name, value in zip(("Neg.int8.hw", "Abs.int8.hw"), values, strict=True):
        regulp(
            tmp_path,
            "run",
            name,
            "--target=board:T",
            "--option",
            value,
            "--profile=smoke",
            "-n0",
            "--out",
            name,
        )
    ran = regulp(tmp_path, "merge", "Neg.int8.hw", "Abs.int8.hw", "--out", "both")
    assert (ran.status, "differ in the options" in ran.output) == (2, True)
