"""The ways in which the hardware offers one claim's instruction. Listing them needs no toolkit."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache
from itertools import combinations

from regulp.formats import IntFormat
from regulp.spec import Claim, Operation, Role
from regulp.spec.terms import COMPARISONS
from regulp.targets.protocol import Route

CTRL_BITS = (48, 50, 53, 59, 60)
_KEEP_INF_NAN, _SATURATION_KEEPS_NAN, _CLAMP_INTEGERS, _CAST_WRAPS, _CTRL_DECIDES = CTRL_BITS

_LAYOUTS = ("ZERO", "ONE", "TWO", "THREE")

# By the narrow type's slots in a group and its bytes: the load that spreads it, the store that packs it.
_DISTRIBUTIONS = {
    (2, 1): ("DIST_UNPACK_B8", "DIST_PACK_B16"),
    (2, 2): ("DIST_UNPACK_B16", "DIST_PACK_B32"),
    (4, 1): ("DIST_UNPACK4_B8", "DIST_PACK4_B32"),
}
WHOLE_REGISTER = "DIST_NORM"

# The vendor's other pages say that MERGING is not supported, or list only ZEROING.
_MERGING_INTERFACES = {"Add", "Max", "Min", "Duplicate"}


class DuplicateForm(StrEnum):
    SCALAR = "scalar"
    MASKED_SCALAR = "masked-scalar"
    REGISTER = "register"


@dataclass(frozen=True)
class KernelRoute(Route):
    """A route, with all that the kernel and the host need to take it."""

    ctrl: tuple[int, ...] = ()
    """The value of each of CTRL_BITS."""
    slot: int | None = None
    """Where widths differ: which slot of each group holds the narrow element."""
    load: str = WHOLE_REGISTER
    store: str = WHOLE_REGISTER
    sat_mode: str = "UNKNOWN"
    form: DuplicateForm | None = None
    alias: tuple[str, str] | None = None
    """A register of the call, and the register that is passed in its place."""
    merging: bool = False
    registers: int = 1
    """The registers that one call works on: 2 for RegTraitNumTwo."""

    @property
    def layout(self) -> str | None:
        return None if self.slot is None else _LAYOUTS[self.slot]

    @property
    def is_dense(self) -> bool:
        """Whether narrow elements lie side by side in memory, and not one in each group."""
        return self.registers > 1 or not self.load == self.store == WHOLE_REGISTER

    @property
    def ctrl_word(self) -> int:
        return sum(value << bit for bit, value in zip(CTRL_BITS, self.ctrl, strict=True))

    def named(self, word: str, *families: str) -> "KernelRoute":
        """Return this route with one more part to its name. Each part is also a tag."""
        name = word if self.name == _PLAIN else f"{self.name}+{word}"
        return replace(self, name=name, tags=tuple(dict.fromkeys((*self.tags, word, *families))))


_PLAIN = "plain"


def slots(claim: Claim) -> int:
    """Count the places for a narrow element in each group. A pair of 4-bit elements is one byte of four."""
    narrow, wide = sorted((claim.source.bits, claim.destination.bits))
    return wide // narrow


@cache
def routes(claim: Claim) -> tuple[KernelRoute, ...]:
    """List every route of a claim. Those that need equal operands come last."""
    found = [
        route
        for placed in _placements(claim)
        for switched in _saturations(claim, placed)
        for route in _register_uses(claim, switched)
    ]
    return tuple(sorted(found, key=lambda route: bool(route.same_operands)))


def _placements(claim: Claim) -> Iterator[KernelRoute]:
    """Yield the ways to place the data: each RegLayout, dense memory as in tensor calls, two registers."""
    plain, count = KernelRoute(_PLAIN, ()), slots(claim)
    if claim.operation is Operation.DUPLICATE:
        forms = [form for form in DuplicateForm if not (claim.masked and form is DuplicateForm.SCALAR)]
        yield from (replace(plain, form=form).named(form.value) for form in forms)
        return
    if count == 1:
        yield plain
    else:
        for slot, layout in enumerate(_LAYOUTS[:count]):
            yield replace(plain, slot=slot).named(f"layout-{layout.lower()}")
        plain = replace(plain, slot=0)
    narrow = min(claim.source, claim.destination, key=lambda element: element.bits)
    if dense := _DISTRIBUTIONS.get((count, narrow.storage.itemsize)):
        load, store = dense
        packed = replace(plain, load=load) if narrow is claim.source else replace(plain, store=store)
        yield packed.named("dense")
    if claim.is_complex or (claim.operation is Operation.CAST and count * narrow.bits == 64):
        yield replace(plain, registers=2).named("two-registers")


def _saturations(claim: Claim, route: KernelRoute) -> Iterator[KernelRoute]:
    wanted = claim.saturating
    if not claim.selects_saturation:
        yield replace(route, ctrl=_ctrl(claim, wanted))
        return
    # The switch that should have no effect says the opposite, so a chip that heeds the wrong one fails.
    # The exception is CTRL[50], which is documented only beside a saturating CTRL[48].
    sat_modes = {True: "SAT", False: "NO_SAT"}
    yield replace(route, ctrl=_ctrl(claim, wanted), sat_mode=sat_modes[not wanted]).named("ctrl")
    by_trait = _ctrl(claim, claim.keeps_nan or not wanted, ctrl_decides=False)
    yield replace(route, ctrl=by_trait, sat_mode=sat_modes[wanted]).named("trait")


def _register_uses(claim: Claim, route: KernelRoute) -> Iterator[KernelRoute]:
    """Yield the route with separate registers, with each pair of one type shared, and with MERGING."""
    yield route
    # The user's own function does not promise to work on shared registers.
    if claim.kernel:
        return
    vectors = {field.name: i for i, field in enumerate(claim.operands) if field.role is Role.VECTOR}
    sources = ["src"] if route.form is DuplicateForm.REGISTER else [name for name in vectors if name != "dst"]
    if claim.source is claim.destination and claim.operation not in COMPARISONS:
        for source in sources:
            # A multiply-add also reads its destination.
            same = tuple(sorted((vectors[source], vectors["dst"]))) if "dst" in vectors else ()
            name = f"in-place-{source}" if len(sources) > 1 else "in-place"
            yield replace(route, alias=("dst", source), same_operands=same).named(name, "in-place")
    for first, second in combinations(sources, 2):
        same = (vectors[first], vectors[second])
        yield replace(route, alias=(second, first), same_operands=same).named("same-sources")
    if claim.masked and claim.interface in _MERGING_INTERFACES:
        yield replace(route, merging=True).named("merging")


def _ctrl(claim: Claim, saturate: bool, *, ctrl_decides: bool = True) -> tuple[int, ...]:
    """Return CTRL_BITS for INF/NAN mode and wrapping integers, changing only the bit for this claim."""
    bits = dict.fromkeys(CTRL_BITS, False)
    bits |= {_KEEP_INF_NAN: True, _SATURATION_KEEPS_NAN: claim.keeps_nan, _CTRL_DECIDES: ctrl_decides}
    if not isinstance(claim.destination, IntFormat):
        bits[_KEEP_INF_NAN] = not saturate
    elif claim.operation is not Operation.CAST:
        bits[_CLAMP_INTEGERS] = saturate
    elif claim.selects_saturation:
        bits[_CAST_WRAPS] = not saturate
    return tuple(int(bits[bit]) for bit in CTRL_BITS)
