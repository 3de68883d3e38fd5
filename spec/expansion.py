"""Turns one entry of a spec file into its claims, refusing what no oracle defines."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

from regulp.formats import BFLOAT16, E8M0, FLOAT, FORMATS, HALF, HIFLOAT8, FloatFormat, Format, IntFormat
from regulp.spec.claims import Claim
from regulp.spec.errors import InputError, suggestion
from regulp.spec.own_kernel import OwnKernel
from regulp.spec.schema import Entry, Saturation, Subnormals
from regulp.spec.terms import INTERFACES, NO_BOUND, QUESTIONS, REDUCTIONS, Choice, Operation, Rounding

_COMPLEX = {"complex32": HALF, "complex64": FLOAT}
_CONVERTING = {Operation.CAST, Operation.MUL_CAST, Operation.EXP_SUB}
_MASKED_SUM_CHOICES = {Choice.INACTIVE_ADD_ZERO, Choice.INACTIVE_SKIPPED}


class EntryError(ValueError):
    def __init__(self, key: str, cause: str) -> None:
        super().__init__(f"{key}: {cause}")
        self.key = key


def expand(entry: Entry, table: int, folder: Path = Path()) -> Iterator[Claim]:
    """Yield the entry's claims. The file of its kernel, if it names one, is relative to `folder`."""
    try:
        kernel = OwnKernel.read(entry.kernel, folder) if entry.kernel else None
    except InputError as error:
        raise EntryError("kernel", str(error)) from None
    if (entry.ulp is None) == (entry.real_ulp is None):
        raise EntryError("ulp", "give either ulp or real_ulp")
    if not (entry.cell or entry.page):
        raise EntryError("page", "quote the table's cell, or name the page that makes the promise")
    if strays := set(entry.saturating) - set(entry.dtypes):
        raise EntryError("saturating", f"{min(strays)} is not among the dtypes")
    asked = [{question for question in QUESTIONS if set(question) & set(group)} for group in entry.readings]
    if len(set().union(*asked)) != len(asked) or any(len(questions) > 1 for questions in asked):
        raise EntryError("readings", "each inner list answers one question, and no question has two lists")
    for interface, dtype in product(entry.interface, entry.dtypes):
        for index, claim in enumerate(_variants(entry, table, interface, dtype, kernel)):
            _check(claim)
            unmasked = _without_masked_readings(claim)
            yield unmasked
            if dtype in entry.saturating:
                yield replace(unmasked, variant=_joined(claim.variant, "sat"), saturating=True)
            # Each reduction has its own stand-in for an inactive lane; elsewhere one variant tells all.
            if entry.masked and (index == 0 or claim.operation in REDUCTIONS):
                base = claim if claim.operation is Operation.REDUCE_SUM else unmasked
                yield replace(base, variant=_joined(claim.variant, "masked"), masked=True)


def _variants(
    entry: Entry, table: int, interface: str, dtype: str, kernel: OwnKernel | None
) -> Iterator[Claim]:
    operations = INTERFACES[interface].operations
    if not set(entry.modes or [""]) <= set(operations):
        raise EntryError("modes", f"{interface} takes {', '.join(operations) or 'none'}")
    if interface != "Cast" and (entry.rounding or entry.saturation):
        raise EntryError("rounding" if entry.rounding else "saturation", "only Cast takes this")
    if interface == "Cast" and entry.saturating:
        raise EntryError("saturating", "Cast takes 'saturation' instead")
    if interface != "Cast" and not (entry.variant or entry.modes):
        raise EntryError("variant", "missing, and the id needs one, such as hw")
    names = [name.removesuffix("_t") for name in dtype.split("-", 1)]
    roundings: Sequence[Rounding | None] = entry.rounding
    saturations: Sequence[Saturation | None] = entry.saturation
    for mode, rounding, saturation in product(
        entry.modes or [""], roundings or [None], saturations or [None]
    ):
        chosen = None if saturation is Saturation.ALWAYS else saturation
        yield Claim(
            interface=interface,
            dtype="-".join(names),
            variant=_joined(entry.variant, mode, rounding, chosen),
            operation=operations[mode],
            source=_format(names[0]),
            destination=_format(names[-1]),
            is_complex=any(name in _COMPLEX for name in names),
            ulp=NO_BOUND if entry.ulp == "none" else entry.ulp or 0,
            real_ulp=entry.real_ulp,
            flushes=entry.subnormals is Subnormals.FLUSHED,
            rounding=rounding,
            saturating=saturation not in (None, Saturation.NOSAT),
            selects_saturation=chosen is not None,
            keeps_nan=saturation is Saturation.SAT_KEEPNAN,
            masked=False,
            algorithm=entry.algorithm,
            readings=tuple(product(*entry.readings)),
            table=table,
            column=entry.column.value,
            cell=entry.cell,
            page=entry.page,
            note=entry.note,
            kernel=kernel,
        )


def _joined(*parts: str | None) -> str:
    return ".".join(part for part in parts if part)


def _format(name: str) -> Format:
    known = FORMATS | _COMPLEX
    if name not in known:
        raise EntryError("dtypes", f"unknown dtype {name!r}{suggestion(name, known)}")
    return known[name]


def _without_masked_readings(claim: Claim) -> Claim:
    kept = (tuple(c for c in reading if c not in _MASKED_SUM_CHOICES) for reading in claim.readings)
    return replace(claim, readings=tuple(dict.fromkeys(kept)))


def _check(claim: Claim) -> None:
    if not _is_defined(claim):
        raise EntryError("dtypes", f"regulp has no oracle for {claim.interface} on {claim.dtype}")
    result = claim.results[0].format
    is_plain = result is claim.source and claim.span == 1 and not claim.is_complex
    if claim.kernel and (not is_plain or claim.operation is Operation.DUPLICATE):
        raise EntryError("kernel", f"{claim.id} is no element-wise function of one real type")
    tolerant = claim.ulp or claim.real_ulp
    if tolerant and (isinstance(result, IntFormat) or claim.operation is Operation.DUPLICATE):
        raise EntryError("ulp", f"{claim.id} has an exact result, so its bound is ulp: 0")
    if claim.real_ulp and (
        claim.operation in {*REDUCTIONS, Operation.CAST, Operation.MUL_CAST} or claim.is_complex
    ):
        raise EntryError("real_ulp", f"{claim.id} is defined by its roundings; bound it with ulp")
    if claim.rounding is Rounding.HYBRID and (result is not HIFLOAT8 or claim.source not in (HALF, FLOAT)):
        raise EntryError("rounding", "hybrid is defined only from half or float to hifloat8")
    if claim.rounding and result is E8M0:
        raise EntryError("rounding", "a Cast to fp8_e8m0 copies the exponent and takes no mode")
    if claim.rounding not in (None, Rounding.ROUND, Rounding.HYBRID) and result is HIFLOAT8:
        raise EntryError("rounding", "a Cast to hifloat8 takes round or hybrid")
    if (
        isinstance(result, FloatFormat)
        and result.nan_code is None
        and (claim.keeps_nan or not claim.saturating)
    ):
        raise EntryError("saturation", f"{result.name} has no infinity or NaN, so it is 'always'")
    for choice in claim.readings[0]:
        if not _is_open(choice, claim):
            raise EntryError("readings", f"{choice} is no question for {claim.id}")


def _is_open(choice: Choice, claim: Claim) -> bool:
    operation, to_float = claim.operation, isinstance(claim.destination, FloatFormat)
    is_plain = operation not in {*_CONVERTING, *REDUCTIONS} and not claim.is_complex
    by_first_answer = {
        Choice.FLUSH_KEEPS_SIGN: claim.flushes and to_float,
        Choice.INPUTS_FLUSHED: claim.flushes and is_plain,
        Choice.PRODUCT_ROUNDED: operation is Operation.MUL_CAST,
        Choice.TIES_AWAY: operation is Operation.MUL_CAST,
        Choice.INACTIVE_ADD_ZERO: operation in REDUCTIONS,
        Choice.NAN_SIGN_FLIPS: operation is Operation.NEG and to_float,
        Choice.OVERFLOW_WRAPS: operation is Operation.CAST and not to_float,
        Choice.OVERFLOW_BY_MODE: operation is Operation.CAST and to_float,
        Choice.EXACT_MOVES_UP: claim.rounding is Rounding.HYBRID,
        Choice.TOP_GAP_BY_RULE: claim.rounding is Rounding.HYBRID,
    }
    return next(by_first_answer[question[0]] for question in QUESTIONS if choice in question)


def _is_defined(claim: Claim) -> bool:
    source, destination, operation = claim.source, claim.destination, claim.operation
    types = INTERFACES[claim.interface].types
    if claim.is_complex:
        return "-" not in claim.dtype and "complex" in types
    if source is not destination and operation not in _CONVERTING:
        return False
    if operation is Operation.CAST:
        return source is not destination and max(source.bits, destination.bits) >= 16
    if operation is Operation.DUPLICATE:
        return True
    if isinstance(source, IntFormat):
        return "integers" in types and 8 <= source.bits <= 16
    if operation is Operation.EXP_SUB and destination is not FLOAT:
        return False
    return {source, destination} <= {HALF, FLOAT, BFLOAT16} and "floats" in types
