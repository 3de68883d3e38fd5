"""One input in full: its exact value, the results that are accepted, and what a target makes of it."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import product

import mpmath
import numpy as np

from regulp.formats import Bits, FloatFormat, Format
from regulp.harness.run.calls import Caller
from regulp.harness.vectors.layout import LineLayout
from regulp.judge.audit import audit
from regulp.judge.cases import ROUTE_REGISTERS, Codes, in_every_lane, show
from regulp.judge.grading import failing, ideal_code
from regulp.oracles import fast, scalar
from regulp.results.phrases import listed, printable, settings
from regulp.spec import Claim, InputError, Reading
from regulp.targets import Target

_LISTED_RESULTS = 8


def parse_operands(claim: Claim, words: Sequence[str]) -> Codes:
    layout = LineLayout(claim.operands)
    typed = " ".join(words).replace(",", " ").split()
    if len(typed) != len(layout.columns):
        raise InputError(f"{claim.id} takes {layout}: {len(layout.columns)} in all, not {len(typed)}")
    numbers = []
    for word, column in zip(typed, layout.columns, strict=True):
        try:
            number = int(word, 16)
        except ValueError:
            raise InputError(f"{column.name} is {word!r}, but must be a bit pattern in hex") from None
        if number >> column.bits or word.startswith("-"):
            raise InputError(f"{column.name} is {word}, which is no pattern of {column.bits} bits in hex")
        numbers += [number >> shift & (1 << 64) - 1 for shift in range(0, column.bits, 64)]
    return [codes.reshape(-1).tolist() for codes in layout.from_words(np.array([numbers], np.uint64))]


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


def trial(claim: Claim, case: Codes, target: Target) -> tuple[list[str], bool]:
    """Runs the input in every lane. It passes if one reading fits them all."""
    operands = in_every_lane(claim, [case], ROUTE_REGISTERS)
    with closing(target):
        caller = Caller(target)
        caller.start([claim], 0)
        results = caller.run(claim, operands)
        reading, failed = min(
            ((reading, failing(claim, reading, operands, results)) for reading in claim.readings),
            key=lambda pair: pair[1].sum(),
        )
        rows = np.column_stack(results)
        distinct, which = np.unique(rows, axis=0, return_inverse=True)
        lines = []
        for number in range(min(len(distinct), _LISTED_RESULTS)):
            cases = np.flatnonzero(which.reshape(-1) == number)
            lanes = np.unique(cases % claim.cases_per_register * claim.span).tolist()
            where = (
                "every lane"
                if len(lanes) == claim.cases_per_register
                else f"lane {listed(list(map(str, lanes)), 8)}"
            )
            place = settings(target.locate(claim, int(cases[0]))) if len(distinct) > 1 else ""
            verdict = "FAIL" if failed[cases[0]] else "PASS"
            got = _result_text(claim, rows[cases[0]].tolist())
            lines.append(
                printable(f"  got      {got}  {verdict} in {where}{place and f', first at {place}'}")
            )
    if len(claim.readings) > 1:
        lines.append(f"  reading  {'+'.join(reading)}")
    return lines, not failed.any()


def _elements(claim: Claim) -> list[Format]:
    return [field.format for field in claim.results for _ in range(field.width)]


def _result_text(claim: Claim, codes: Sequence[int]) -> str:
    pairs = list(zip(_elements(claim), codes, strict=True))
    return f"{' '.join(f.hex(code) for f, code in pairs)}  ({', '.join(f.show(code) for f, code in pairs)})"


def _under(claim: Claim, case: Codes, reading: Reading) -> Iterator[str]:
    elements = scalar.answer(claim, case, reading)
    one = [codes[:1] for codes in in_every_lane(claim, [case])]
    audit(claim, one, reading, fast.answer(claim, one, reading), [0])
    if elements is None:
        yield "  accepted anything: the vendor promises nothing for this input"
        return
    if values := [element.exact for element in elements if element.exact is not None]:
        shown = (repr(value) if isinstance(value, float) else mpmath.nstr(value, 20) for value in values)
        yield f"  exact    {', '.join(shown)}"
    formats = _elements(claim)
    ideal = [
        ideal_code(claim, reading, f, element.want) for f, element in zip(formats, elements, strict=True)
    ]
    yield f"  want     {_result_text(claim, ideal)}"
    for index, element in enumerate(formats):
        candidates = _candidates(element, ideal[index], claim)
        rows = np.tile(np.array(ideal, element.storage), (len(candidates), 1))
        rows[:, index] = candidates
        results = (
            [rows.reshape(claim.results[0].shape(len(rows)))]
            if len(claim.results) == 1
            else list(rows.T.copy())
        )
        accepted = candidates[
            ~failing(claim, reading, [codes.repeat(len(rows), axis=0) for codes in one], results)
        ]
        yield f"  accepted {_set_text(element, accepted)}"


def _candidates(element: Format, ideal: int, claim: Claim) -> Bits:
    """Every code that the judge could accept."""
    if element.bits <= 16:
        return np.arange(1 << element.bits).astype(element.storage)
    reach = claim.ulp + 2 * int(claim.real_ulp or 0) + 2
    centres = [ideal]
    if isinstance(element, FloatFormat):
        centres += [
            sign | code for sign, code in product((0, element.sign_bit), (0, 1 << element.fraction_bits))
        ]
        centres += [ideal ^ element.sign_bit]
    near = np.array(centres, element.storage)[:, None] + np.arange(-reach, reach + 1).astype(element.storage)
    return np.unique(near)


def _set_text(element: Format, codes: Bits) -> str:
    nans = codes[np.isnan(element.decode(codes))]
    if len(nans) > 1:
        signs = set(np.signbit(element.decode(nans)).tolist())
        return (
            "any NaN"
            if len(signs) > 1
            else f"any NaN with its sign bit {'set' if True in signs else 'clear'}"
        )
    runs = np.split(codes, np.flatnonzero(np.diff(codes) > 1) + 1)
    spelled = [
        [element.hex(code) for code in (run if len(run) <= 5 else run[[0, -1]]).tolist()] for run in runs
    ]
    return " ".join(
        (" " if len(run) <= 5 else " to ").join(words) for run, words in zip(runs, spelled, strict=True)
    )
