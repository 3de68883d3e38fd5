"""The floats whose Exp or logarithm lies closest to a midpoint.

`python -m regulp.stimuli.hardest` sweeps every float again and rewrites the file.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import mpmath
import numpy as np

from regulp.formats import FLOAT, Bits
from regulp.spec import Operation
from regulp.stimuli.codes import spacing

FILE = Path(__file__).parent / "data" / "hardest-floats.txt"
KEPT = 256
_HEADER = """\
# The floats whose result is closest to a midpoint, hardest first. Made by python -m regulp.stimuli.hardest.
# operation, operand, -log2 of the distance from the midpoint in steps of the result
"""
_FUNCTIONS: dict[Operation, tuple[np.ufunc, Callable[[Any], Any]]] = {
    Operation.EXP: (np.exp, mpmath.exp),
    Operation.LN: (np.log, mpmath.log),
    Operation.LOG2: (np.log2, lambda x: mpmath.log(x, 2)),
    Operation.LOG10: (np.log10, mpmath.log10),
}
_DROPPED_BITS = 52 - FLOAT.fraction_bits
_SIEVE = 1 << 9
"""In float64 steps. The 256th hardest lies within a third of this, so libm's own error has no say."""
_CHUNK = 1 << 15


@cache
def hardest_floats(operation: Operation) -> Bits:
    rows = (line.split() for line in FILE.read_text().splitlines())
    return np.array([int(row[1], 16) for row in rows if row[0] == operation], FLOAT.storage)


def hardness(operation: Operation, code: int) -> float:
    """Return -log2 of the exact result's distance from a midpoint, in steps."""
    with mpmath.workprec(160):
        exact = abs(_FUNCTIONS[operation][1](mpmath.mpf(float(FLOAT.decode(code)))))
        steps = exact / float(spacing(FLOAT, float(exact)))
        return float(-mpmath.log(abs(mpmath.frac(steps) - 0.5), 2))


def ranked(operation: Operation, ranges: Iterable[range]) -> list[tuple[int, float]]:
    """Return the codes in the ranges that pass a float64 sieve, with their hardness, hardest first."""
    found = [(code, hardness(operation, code)) for codes in ranges for code in _sieved(operation, codes)]
    return sorted(found, key=lambda entry: (-entry[1], entry[0]))


def _sieved(operation: Operation, codes: range) -> Iterator[int]:
    for start in range(codes.start, codes.stop, _CHUNK):
        chunk = np.arange(start, min(start + _CHUNK, codes.stop), dtype=np.uint32)
        results = _FUNCTIONS[operation][0](chunk.view(np.float32), dtype=np.float64)
        if operation is Operation.EXP:
            # This moves a subnormal into a binade with the same spacing.
            results += (results < FLOAT.smallest_normal) * FLOAT.smallest_normal
        dropped = (results.view(np.int64) + _SIEVE - (1 << _DROPPED_BITS - 1)) & (1 << _DROPPED_BITS) - 1
        yield from chunk[dropped <= 2 * _SIEVE].tolist()


def _domain(operation: Operation) -> list[range]:
    """Return the codes worth sweeping. Every other gives NaN, an infinity, or plainly 0 or 1."""
    if operation is Operation.EXP:
        ends = [2.0**-26, 88.72283935546875], [-(2.0**-26), -104.0]
        return [range(*FLOAT.encode(pair).tolist()) for pair in ends]
    return [range(1, FLOAT.largest_code + 1)]


def remake() -> None:
    lines = [
        f"{operation} {FLOAT.hex(code)} {bits:.2f}\n"
        for operation in _FUNCTIONS
        for code, bits in ranked(operation, _domain(operation))[:KEPT]
    ]
    FILE.write_text(_HEADER + "".join(lines))


if __name__ == "__main__":
    remake()
