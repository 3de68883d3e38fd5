"""What plain `pytest` says in a checkout that lacks something."""

import shutil
import sys

import pytest
from commands import ROOT, execute


@pytest.fixture
def checkout(tmp_path):
    shutil.copy(ROOT / "conftest.py", tmp_path)
    (tmp_path / "pyproject.toml").write_text(
        '[project.optional-dependencies]\ntest = ["pytest>=8", "not-installed>=1"]\n'
        '[tool.pytest.ini_options]\ntestpaths = ["tests"]\n'
    )
    for folder, body in (("tests", "import not_installed"), ("suites", "def test_it(): assert 1 + 1 == 2")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / f"test_{folder}.py").write_text(body)
    return tmp_path


@pytest.mark.parametrize("arguments", [[], ["-n2", "."], ["tests/test_tests.py::test_it"]])
def test_one_line_says_what_to_install_or_run(checkout, arguments):
    ran = execute([sys.executable, "-m", "pytest", *arguments], checkout)
    [said] = ran.output.strip().splitlines()
    assert ran.status == pytest.ExitCode.USAGE_ERROR
    assert all(words in said for words in ("need not-installed:", "pip install -e '.[test]'", "regulp run"))


def test_the_suites_need_no_test_extra(checkout):
    assert execute([sys.executable, "-m", "pytest", "--out", ".", "suites"], checkout).status == 0
