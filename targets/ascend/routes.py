"""The ways in which the hardware offers one claim's instruction. Register r takes route r % len(routes)."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from itertools import product

from regulp.formats import IntFormat
from regulp.spec import Claim, Operation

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


class DuplicateForm(StrEnum):
    SCALAR = "scalar"
    MASKED_SCALAR = "scalar with mask"
    REGISTER = "lane 0 of a register"


@dataclass(frozen=True)
class Route:
    ctrl: tuple[int, ...]
    """The value of each of CTRL_BITS."""
    slot: int | None = None
    """Where widths differ: which slot of each group holds the narrow element."""
    load: str = WHOLE_REGISTER
    store: str = WHOLE_REGISTER
    sat_mode: str = "UNKNOWN"
    form: DuplicateForm | None = None

    @property
    def layout(self) -> str | None:
        return None if self.slot is None else _LAYOUTS[self.slot]

    @property
    def ctrl_word(self) -> int:
        return sum(value << bit for bit, value in zip(CTRL_BITS, self.ctrl, strict=True))

    def __str__(self) -> str:
        parts = [f"RegLayout {self.layout}"] if self.layout else []
        parts += [dist for dist in (self.load, self.store) if dist != WHOLE_REGISTER]
        if self.sat_mode != "UNKNOWN":
            by_ctrl = self.ctrl[CTRL_BITS.index(_CTRL_DECIDES)]
            parts.append("saturation by CTRL" if by_ctrl else "saturation by trait")
        parts += [self.form] if self.form else []
        bits = " ".join(f"[{bit}]={value}" for bit, value in zip(CTRL_BITS, self.ctrl, strict=True))
        return ", ".join([*parts, f"CTRL{bits}"])


def slots(claim: Claim) -> int:
    """Places for the narrow side in each group. A pair of 4-bit elements is one byte of four."""
    narrow, wide = sorted((claim.source.bits, claim.destination.bits))
    return wide // narrow


@cache
def routes(claim: Claim) -> tuple[Route, ...]:
    if claim.operation is Operation.DUPLICATE:
        forms = [form for form in DuplicateForm if not (claim.masked and form is DuplicateForm.SCALAR)]
        return tuple(Route(_ctrl(claim, claim.saturating), form=form) for form in forms)
    return tuple(
        Route(ctrl, slot, load, store, sat_mode)
        for (slot, load, store), (ctrl, sat_mode) in product(_placements(claim), _saturations(claim))
    )


def _placements(claim: Claim) -> list[tuple[int | None, str, str]]:
    """Each RegLayout on whole registers, then dense memory as the vendor's own tensor calls use it."""
    count = slots(claim)
    if count == 1:
        return [(None, WHOLE_REGISTER, WHOLE_REGISTER)]
    placements: list[tuple[int | None, str, str]]
    placements = [(slot, WHOLE_REGISTER, WHOLE_REGISTER) for slot in range(min(count, len(_LAYOUTS)))]
    narrow = min(claim.source, claim.destination, key=lambda element: element.bits)
    if dense := _DISTRIBUTIONS.get((count, narrow.storage.itemsize)):
        load, store = dense
        placements.append((0, load, WHOLE_REGISTER) if narrow is claim.source else (0, WHOLE_REGISTER, store))
    return placements


def _saturations(claim: Claim) -> list[tuple[tuple[int, ...], str]]:
    wanted = claim.saturating
    if not claim.selects_saturation:
        return [(_ctrl(claim, wanted), "UNKNOWN")]
    # The switch that should have no effect says the opposite, so a chip that heeds the wrong one fails.
    # The exception is CTRL[50], which is documented only beside a saturating CTRL[48].
    sat_modes = {True: "SAT", False: "NO_SAT"}
    return [
        (_ctrl(claim, wanted), sat_modes[not wanted]),
        (_ctrl(claim, claim.keeps_nan or not wanted, ctrl_decides=False), sat_modes[wanted]),
    ]


def _ctrl(claim: Claim, saturate: bool, *, ctrl_decides: bool = True) -> tuple[int, ...]:
    """Only the bit that governs this claim leaves INF/NAN mode with wrapping arithmetic."""
    bits = dict.fromkeys(CTRL_BITS, False)
    bits |= {_KEEP_INF_NAN: True, _SATURATION_KEEPS_NAN: claim.keeps_nan, _CTRL_DECIDES: ctrl_decides}
    if not isinstance(claim.destination, IntFormat):
        bits[_KEEP_INF_NAN] = not saturate
    elif claim.operation is not Operation.CAST:
        bits[_CLAMP_INTEGERS] = saturate
    elif claim.selects_saturation:
        bits[_CAST_WRAPS] = not saturate
    return tuple(int(bits[bit]) for bit in CTRL_BITS)
