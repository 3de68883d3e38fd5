import sys

import numpy as np
import pytest
from commands import execute

from regulp.formats.jit import kernel

KERNEL = """
from helper import OFFSET, scaled
from regulp.formats.jit import kernel

@kernel
def compute(x):
    return scaled(x) + OFFSET

print(compute(1))
"""
HELPER = "from regulp.formats.jit import inline\nOFFSET = {}\n@inline\ndef scaled(x):\n    return x * {}\n"


def test_a_cached_kernel_follows_its_helpers_in_other_files_and_is_not_kept_beside_them(tmp_path):
    (tmp_path / "main.py").write_text(KERNEL)
    for offset, factor in ((0, 2), (0, 30), (500, 30)):
        (tmp_path / "helper.py").write_text(HELPER.format(offset, factor))
        ran = execute([sys.executable, "main.py"], tmp_path, XDG_CACHE_HOME=str(tmp_path / "cache"))
        assert ran.output == f"{factor + offset}\n"
    assert not list(tmp_path.glob("__pycache__/*.nb?"))


@pytest.fixture
def compute(tmp_path):
    (tmp_path / "main.py").write_text(KERNEL + "print(len(compute._cached.stats.cache_hits))")
    (tmp_path / "helper.py").write_text(HELPER.format(5, 2))
    return lambda: (
        execute([sys.executable, "main.py"], tmp_path, XDG_CACHE_HOME=str(tmp_path / "cache")).output
    )


def test_a_damaged_cache_is_rebuilt(compute, tmp_path):
    assert compute() == "7\n0\n"
    damages = [("nbi", lambda data: b"\x00" + data), ("nbc", lambda data: data[:200]), ("nbi", lambda _: b"")]
    for suffix, damage in damages:
        (path,) = (tmp_path / "cache").rglob(f"*.{suffix}")
        path.write_bytes(damage(path.read_bytes()))
        assert compute() == "7\n0\n"
    assert compute() == "7\n1\n"


def test_a_cache_that_cannot_be_written_leaves_no_file_elsewhere(compute, tmp_path):
    # Permissions would not stop root.
    (tmp_path / "cache").write_text("not a folder")
    assert compute() == "7\n0\n"
    assert not list(tmp_path.rglob("*.nb?"))


def test_a_kernel_that_raises_is_not_run_again():
    @kernel
    def count_and_raise(calls):
        calls[0] += 1
        raise ValueError("its own")

    with pytest.raises(ValueError, match="its own"):
        count_and_raise(calls := np.zeros(1))
    assert calls[0] == 1


def test_importing_and_judging_leave_the_process_as_it_was(tmp_path):
    program = """
import gc, os, mpmath, numba, numpy as np
def state():
    config = {key: value for key, value in vars(numba.config).items() if key.isupper()}
    return config, dict(os.environ), gc.get_threshold(), np.geterr(), mpmath.mp.prec
before = state()
import regulp.judge.judgement, regulp.targets.emulator.instructions
from regulp.oracles import fast, scalar
from regulp.spec import load_spec
fast.answer(load_spec().claim("Exp.half.hw"), [np.ones(1, np.uint16)], ())
scalar.answer(load_spec().claim("Exp.half.hw"), [[0x3C00]], ())
print(state() == before)
"""
    assert execute([sys.executable, "-c", program], tmp_path).output == "True\n"
