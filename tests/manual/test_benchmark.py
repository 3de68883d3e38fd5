"""The benchmark still runs. Its figures are not judged here."""

import sys

import pytest
from commands import ROOT, execute


def test_the_quick_benchmark_prints_its_tables(tmp_path):
    sections = [f"--section={name}" for name in ("device", "claims", "workers", "files")]
    command = [sys.executable, ROOT / "benchmarks" / "run.py", "--quick", "--claim=Sqrt.float.hw", *sections]
    ran = execute(command, tmp_path)
    assert ran.status == 0, ran.output
    for row in (
        "| Sqrt.float.hw | 1,048,576 |",
        "| Neg.float.hw | 1,048,576 |",
        "| With `--soak` |",
        "| C loop, sqrt |",
        "| Speed-up |",
        "| `check --claim` | 1,000 |",
    ):
        assert row in ran.output


def test_the_benchmark_of_models_prints_its_table(tmp_path):
    ran = execute([sys.executable, ROOT / "benchmarks" / "c_model.py", "--quick"], tmp_path)
    assert (ran.status, "| `cmodel` | 4,096 |" in ran.output) == (0, True), ran.output


def test_the_benchmark_of_failing_sweeps_prints_its_table(tmp_path):
    ran = execute([sys.executable, ROOT / "benchmarks" / "failing.py", "--quick"], tmp_path)
    assert (ran.status, "| Sqrt.float.hw |" in ran.output) == (0, True), ran.output


def test_the_benchmark_of_the_library_prints_its_table(tmp_path):
    pytest.importorskip("torch")
    ran = execute([sys.executable, ROOT / "benchmarks" / "library.py", "--quick"], tmp_path)
    assert (ran.status, "| gelu |" in ran.output) == (0, True), ran.output
