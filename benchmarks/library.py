"""Times `regulp.assert_ulp` and `regulp.measure` beside NumPy's usual check against a float64 reference.

M/s is millions of elements per CPU second, once the loops are compiled.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial

import mpmath
import numpy as np
import torch
from measuring import figure, print_table

import regulp

_FUNCTIONS = "exp reciprocal rsqrt exp2 expm1 log1p tanh sigmoid erf gelu silu sin cos"
_REPEATS = 3


def _seconds(call: Callable[[], object]) -> float:
    def once() -> float:
        started = time.process_time()
        call()
        return time.process_time() - started

    return min(once() for _ in range(_REPEATS))


def _compare_with_float64(function: Callable[..., torch.Tensor], got: torch.Tensor, x: torch.Tensor) -> None:
    np.testing.assert_array_max_ulp(got.numpy(), function(x.double()).float().numpy(), 1)


def rows(size: int) -> Iterator[list[str]]:
    normal = torch.randn(size, generator=torch.Generator().manual_seed(1)) * 2
    for name in _FUNCTIONS.split():
        function = getattr(torch, name, None) or getattr(torch.nn.functional, name)
        # torch's float64 gelu loses its digits further down.
        x = normal.abs() if name in ("rsqrt", "log1p") else normal.clamp(min=-5)
        right, torchs = function(x.double()).float(), function(x)
        calls = (
            partial(regulp.assert_ulp, right, name, x),
            partial(regulp.assert_ulp, right, name, x, real_ulp=1),
            partial(regulp.measure, torchs, name, x),
            partial(_compare_with_float64, function, right, x),
        )
        rates = [size / _seconds(call) / 1e6 for call in calls]
        small = _seconds(partial(regulp.assert_ulp, right[:1000], name, x[:1000]))
        yield [name, *map(figure, (*rates, rates[0] / rates[-1], small * 1000))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="few inputs, to see that everything runs")
    size = 1 << 12 if parser.parse_args().quick else 1 << 23
    torch.set_num_threads(1)
    header = ["Function", "`ulp=1`, M/s", "`real_ulp=1`, M/s", "`measure` of torch's, M/s"]
    header += ["NumPy's check, M/s", "× NumPy's", "1,000 elements, ms"]
    print_table(f"The library, on {size:,} floats", header, rows(size))
    x = np.linspace(-4, 4, 2000, dtype=np.float32)
    own = _seconds(partial(regulp.measure, np.tanh(x), mpmath.tanh, x))
    print(f"\nA reference in mpmath: {figure(len(x) / own)} elements a second.")


if __name__ == "__main__":
    main()
