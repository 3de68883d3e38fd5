"""Judges arrays that the caller computed: `measure`, `assert_ulp` and `directed_inputs`."""

import math
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regulp.formats import Bits, FloatFormat
from regulp.formats.environment import default_environment
from regulp.formats.numpy_types import NUMPY_TYPES
from regulp.judge.deviations import Deviations
from regulp.judge.judgement import Judgement
from regulp.oracles.custom import custom_function
from regulp.oracles.functions import FUNCTIONS
from regulp.reports.examples import case_table, case_title
from regulp.reports.wording import failure_kinds
from regulp.results.evidence import STEP_BUCKETS, Case, Tally
from regulp.results.phrases import counted, ulps
from regulp.spec import Claim, InputError, Operation
from regulp.spec.batches import Batch
from regulp.spec.functions import DTYPES, format_named, function_claim
from regulp.stimuli.profiles import DEFAULT_SEED, Profile
from regulp.stimuli.sampling import planned_cases

Array = Any
"""A NumPy array or a torch tensor."""
Reference = str | Callable[..., Any]
"""The name of a function, or its definition in mpmath."""

_FIRST_BATCH, _BATCH = 1 << 14, 1 << 19
"""A small batch goes first, because the judge is quick only once it has seen some errors to compare with."""
_SHOWN_CASES = 3
_CUSTOM = Operation("custom")
_CUSTOM_LOCK = threading.RLock()
_NAME_BY_ARITY = {1: "neg", 2: "add", 3: "fma"}
"""A custom function borrows the operands of one of these."""


@dataclass(frozen=True)
class WorstCase:
    """One element of the arrays, with its distance from the right result."""

    index: tuple[int, ...]
    operands: tuple[float, ...]
    got: float
    want: float
    """The correctly rounded result."""
    steps: float
    error: float
    text: str
    """All of this in words, with bit patterns."""

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Measurement:
    """How far some results are from a function's values.

    Both maxima are infinite if a result is NaN where a number is due, or the reverse.
    """

    count: int
    max_steps: float
    """The greatest distance from the correctly rounded result, in values of the format: a whole number."""
    max_error: float
    """The greatest distance from the exact value, in ulp."""
    histogram: dict[str, int]
    """The number of results by their steps."""
    wrong: int
    """The number of results that no bound would accept, such as a wrong NaN or sign."""
    worst: list[WorstCase]
    """The worst of those, and then the largest errors."""

    def __str__(self) -> str:
        steps = "no finite distance" if math.isinf(self.max_steps) else counted(int(self.max_steps), "step")
        error = "" if math.isinf(self.max_error) else f", real error {ulps(self.max_error)} ulp"
        heading = f"{counted(self.count, 'result')}, at worst {steps}{error}"
        heading += f"; {self.wrong:,} wrong at any bound" if self.wrong else ""
        return "\n".join([heading, *map(str, self.worst[:_SHOWN_CASES])])


@contextmanager
def _as_value_errors() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise ValueError(str(error)) from error.__cause__


def measure(got: Array, function: Reference, *operands: Array, flush: bool = False) -> Measurement:
    """Measure how far `got` is from `function(*operands)`, element by element.

    The arrays have one shape and one dtype: float16, bfloat16 or float32. With `flush`, subnormal operands
    and results count as zeros. Arguments that cannot be judged raise ValueError.
    """
    return _judge(got, function, operands, flush=flush)[2]


def assert_ulp(
    got: Array,
    function: Reference,
    *operands: Array,
    ulp: int | None = None,
    real_ulp: float | None = None,
    flush: bool = False,
) -> None:
    """Raise AssertionError unless `got` is `function(*operands)` within a bound, special values included.

    `ulp` counts steps from the correctly rounded result, and is 1 by default. `real_ulp` bounds the error
    against the exact value instead. The other arguments are those of `measure`.
    """
    __tracebackhide__ = True
    if isinstance(ulp, str):
        raise ValueError(f"ulp is a whole number of steps, not {ulp!r}; `measure` needs no bound")
    ulp = 1 if ulp is None and real_ulp is None else ulp
    claim, tally, measured = _judge(got, function, operands, ulp=ulp, real_ulp=real_ulp, flush=flush)
    if failed := tally.failed:
        name = function if isinstance(function, str) else getattr(function, "__name__", "the reference")
        heading = (
            f"{name} in {claim.dtype} ({claim.promise}): {failed:,} of {measured.count:,} results failed"
        )
        cases = map(str, measured.worst[: min(failed, _SHOWN_CASES)])
        raise AssertionError("\n".join([heading, f"kinds: {failure_kinds(tally)}", *cases]))


@default_environment()
@_as_value_errors()
def directed_inputs(function: str, dtype: Any, *, seed: int = DEFAULT_SEED) -> NDArray[Any]:
    """Return the standard profile's operands for a function: special values, hard cases and random ones.

    For 16-bit types and one operand, that is every value. A function of several operands gets a row for each.
    """
    element = format_named(dtype if isinstance(dtype, str) else _dtype_name(dtype))
    claim = function_claim(function, element)
    rows: NDArray[Any] = np.stack(planned_cases(claim, Profile.STANDARD, seed)).view(NUMPY_TYPES[element])
    return rows[0] if len(rows) == 1 else rows


@default_environment()
@_as_value_errors()
def _judge(
    got: Array, function: Reference, operands: Sequence[Array], **promise: Any
) -> tuple[Claim, Tally, Measurement]:
    element, results = _bit_patterns(got, "got")
    if not results.size:
        raise InputError("got is empty, so there is nothing to judge")
    arrays = [_operand(operand, number, element, results.shape) for number, operand in enumerate(operands, 1)]
    with _claim_for(function, element, len(arrays), promise) as claim:
        judgement = Judgement(claim, Deviations([], {}), DEFAULT_SEED, observe=False)
        for start, stop in pairwise([0, *range(_FIRST_BATCH, results.size, _BATCH), results.size]):
            *inputs, outputs = (_stretch(array, start, stop) for array in (*arrays, results))
            judgement.add(Batch(tuple(inputs), start), [outputs], in_registers=False)
        (tally,) = judgement.evidence(0).tallies.values()
    return claim, tally, _measurement(tally, element, results.shape)


@contextmanager
def _claim_for(function: Reference, element: FloatFormat, arity: int, promise: Any) -> Iterator[Claim]:
    if isinstance(function, str):
        claim = function_claim(function, element, **promise)
        if arity != len(claim.operands):
            raise InputError(f"{function} takes {counted(len(claim.operands), 'operand')}, not {arity}")
        yield claim
        return
    if not callable(function):
        raise InputError("the second argument must be a function's name, or its definition in mpmath")
    if arity not in _NAME_BY_ARITY:
        raise InputError(f"a reference takes 1 to 3 operands, not {arity}")
    # The lock also guards mpmath's precision, which all threads share.
    with _CUSTOM_LOCK:
        FUNCTIONS[_CUSTOM] = custom_function(function)
        try:
            yield replace(function_claim(_NAME_BY_ARITY[arity], element, **promise), operation=_CUSTOM)
        finally:
            del FUNCTIONS[_CUSTOM]


def _dtype_name(dtype: Any) -> str:
    return str(dtype).removeprefix("torch.") if str(dtype).startswith("torch.") else np.dtype(dtype).name


def _bit_patterns(array: Array, name: str) -> tuple[FloatFormat, Bits]:
    """Return an array's format and a view of its bits. No value is converted."""
    torch = sys.modules.get("torch")
    is_tensor = torch is not None and isinstance(array, torch.Tensor)
    if not (is_tensor or isinstance(array, np.ndarray | np.generic)) or np.ma.isMaskedArray(array):
        raise InputError(f"{name} must be a plain NumPy array or a torch tensor, not {type(array).__name__}")
    if (element := DTYPES.get(dtype := _dtype_name(array.dtype))) is None:
        advice = "pass the arrays in the type that your code computes in, as regulp converts nothing"
        raise InputError(f"{name} is {dtype}, but must be float16, bfloat16 or float32: {advice}")
    if torch and is_tensor:
        array = array.detach().cpu().resolve_neg().view(getattr(torch, f"int{element.bits}")).numpy()
    return element, np.asarray(array).view(element.storage.newbyteorder(array.dtype.byteorder))


def _operand(array: Array, number: int, element: FloatFormat, shape: tuple[int, ...]) -> Bits:
    found, codes = _bit_patterns(array, f"operand {number}")
    if found is not element:
        raise InputError(
            f"operand {number} is {found.name}, but got is {element.name}; they must be one type"
        )
    if codes.shape != shape:
        raise InputError(
            f"operand {number} has shape {codes.shape}, but got has {shape}; nothing is broadcast"
        )
    return codes


def _stretch(codes: Bits, start: int, stop: int) -> Bits:
    """Return one batch of the flattened array, without ever copying the whole of it."""
    flat = codes.reshape(-1) if codes.flags.c_contiguous else codes.flat
    return np.require(flat[start:stop], codes.dtype.newbyteorder("="), ["C", "A", "W"])


def _measurement(tally: Tally, element: FloatFormat, shape: tuple[int, ...]) -> Measurement:
    has_distance = STEP_BUCKETS[-1] not in tally.histogram
    cases = {case.position: case for case in [*tally.failures, *tally.worst]}
    return Measurement(
        count=math.prod(shape),
        max_steps=tally.max_steps if has_distance else math.inf,
        max_error=tally.max_error if has_distance else math.inf,
        histogram=tally.histogram,
        wrong=tally.failed,
        worst=[_worst_case(case, element, shape) for case in cases.values()],
    )


def _worst_case(case: Case, element: FloatFormat, shape: tuple[int, ...]) -> WorstCase:
    index = tuple(map(int, np.unravel_index(case.position, shape)))
    shown = [*case.operands, *case.got, *case.want]
    *operands, got, want = element.decode([int(each.bits[0], 16) for each in shown]).tolist()
    steps, error = (math.inf if size is None else size for size in (case.steps, case.error))
    text = "\n  ".join([f"at {list(index)}: {case_title(case)}", *case_table(case)])
    return WorstCase(index, tuple(operands), got, want, steps, error, text)
