"""Explains one input: its exact value and the results that are accepted."""

from collections.abc import Iterator, Sequence

import mpmath
import numpy as np

from regulp.formats import Format
from regulp.judge import definition
from regulp.judge.cases import Codes, show
from regulp.judge.grading import ideal_code
from regulp.oracles import scalar
from regulp.spec import Claim, Reading
from regulp.spec.batches import InputRange


def expectation(claim: Claim, case: Codes) -> Iterator[str]:
    yield f"{claim.id}: {claim.promise}"
    for shown in show(claim.operands, case):
        yield f"  {shown.name:<9}{' '.join(shown.bits)}  ({', '.join(shown.values)})"
    readings: dict[tuple[str, ...], list[str]] = {}
    for reading in claim.readings:
        readings.setdefault(tuple(_under(claim, case, reading)), []).append("+".join(reading))
    for lines, names in readings.items():
        if len(readings) > 1:
            yield f"Under {' or '.join(names)}:"
        yield from lines


def result_text(claim: Claim, codes: Sequence[int]) -> str:
    pairs = list(zip(claim.result_formats, codes, strict=True))
    return f"{' '.join(f.hex(code) for f, code in pairs)}  ({', '.join(f.show(code) for f, code in pairs)})"


def _under(claim: Claim, case: Codes, reading: Reading) -> Iterator[str]:
    elements = scalar.answer(claim, case, reading)
    if elements is None:
        yield "  accepted anything: the vendor promises nothing for this input"
        return
    if values := [element.exact for element in elements if element.exact is not None]:
        shown = (repr(value) if isinstance(value, float) else mpmath.nstr(value, 20) for value in values)
        yield f"  exact    {', '.join(shown)}"
    formats = claim.result_formats
    ideal = [
        ideal_code(claim, reading, f, element.want) for f, element in zip(formats, elements, strict=True)
    ]
    yield f"  want     {result_text(claim, ideal)}"
    for element, right in zip(formats, elements, strict=True):
        yield f"  accepted {_set_text(element, definition.accepted(claim, reading, element, right))}"


def _set_text(element: Format, accepted: list[range]) -> str:
    joined = InputRange.union(InputRange(run[0], run[-1]) for run in accepted if run)
    runs = [range(each.first, each.last + 1) for each in joined]
    if sum(map(len, runs)) > 1 and np.isnan(first := element.decode(runs[0].start)):
        sign = "set" if np.signbit(first) else "clear"
        return "any NaN" if len(runs) > 1 else f"any NaN with its sign bit {sign}"
    return " ".join(
        " ".join(map(element.hex, run))
        if len(run) <= 5
        else f"{element.hex(run[0])} to {element.hex(run[-1])}"
        for run in runs
    )
