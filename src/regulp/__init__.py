"""ULP-accuracy conformance suite for the Reg vector instructions of the Ascend 950PR/950DT.

`assert_ulp`, `measure` and `directed_inputs` apply the same judge to your own arrays. They are loaded on
first use, so importing this package is quick and changes nothing in the process.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from regulp.library import Measurement, assert_ulp, directed_inputs, measure

__all__ = ["Measurement", "assert_ulp", "directed_inputs", "measure"]
__version__ = "0.2.0"


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'regulp' has no attribute {name!r}")
    from regulp import library

    return getattr(library, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
