import sys

from commands import execute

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
