"""A kernel's memory: operands as register images going in, and results coming out.

Input is one plane of registers for each vector operand, then the masks, then the scalars. Output is the
destination registers, then a marker for each tile. templates/prelude.asc.j2 reads the same arrangement.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from regulp.formats import Bits, pack_nibbles, unpack_nibbles
from regulp.spec import REGISTER_BITS, Claim, Field, Operation, Role
from regulp.spec.terms import COMPARISONS, REDUCTIONS
from regulp.targets.ascend.routes import WHOLE_REGISTER, Route, routes, slots
from regulp.targets.protocol import TargetError
from regulp.targets.runner import Bytes

REGISTER_BYTES = REGISTER_BITS // 8
MASK_BYTES = REGISTER_BYTES // 8
SCALAR_WORDS = 2
"""64-bit words for each register: the scalar, and its imaginary part."""
MARKER_WORDS = 8
"""32-bit words for each tile: MARKER, the tile and the core, in one DataBlock."""
MARKER = 0x950D0DE5
POISON = 0xA5
"""Fills the output, and so each destination register, before the call; also unused source slots."""
TILE_REGISTERS = 64


@dataclass(frozen=True)
class Tiling:
    """Tile t holds `tile_registers` consecutive registers and runs on core t % cores."""

    registers: int
    tile_registers: int
    tiles: int

    @classmethod
    def over(cls, registers: int, route_count: int, cores: int) -> Self:
        rounds = min(-(-registers // (route_count * cores)), TILE_REGISTERS // route_count)
        return cls(registers, rounds * route_count, -(-registers // (rounds * route_count)))

    @property
    def padded(self) -> int:
        return self.tiles * self.tile_registers

    def output_bytes(self, result_bytes: int) -> int:
        return self.padded * result_bytes + self.tiles * MARKER_WORDS * 4

    def cores(self, output: Bytes) -> Bits:
        """The core that ran each tile. A tile without its marker never ran."""
        markers = output[-self.tiles * MARKER_WORDS * 4 :].view("<u4").reshape(self.tiles, MARKER_WORDS)
        missing = np.flatnonzero((markers[:, 0] != MARKER) | (markers[:, 1] != np.arange(self.tiles)))
        if len(missing):
            raise TargetError(
                f"the kernel did not finish: {len(missing)} of {self.tiles} tiles wrote no completion "
                f"marker, the first being tile {missing[0]}"
            )
        return markers[:, 2].copy()


def register_operands(claim: Claim) -> list[Field]:
    """The operands that get a plane. One form of Duplicate reads its scalar from a register."""
    from_register = Role.SCALAR if claim.operation is Operation.DUPLICATE else Role.VECTOR
    return [field for field in claim.operands if field.role is from_register]


def result_bytes(claim: Claim) -> int:
    return MASK_BYTES if claim.operation in COMPARISONS else REGISTER_BYTES


def pack(claim: Claim, operands: Sequence[Bits], tiling: Tiling) -> Bytes:
    fields = register_operands(claim)
    by_register = {
        field.name: operand.reshape(tiling.registers, -1)
        for field, operand in zip(claim.operands, operands, strict=True)
    }
    steps = [REGISTER_BYTES] * len(fields)
    steps += [MASK_BYTES * claim.masked, SCALAR_WORDS * 8 * (claim.scalar is not None)]
    memory = np.empty(tiling.padded * sum(steps), np.uint8)
    areas = []
    for area, step in zip(np.split(memory, np.cumsum(steps[:-1]) * tiling.padded), steps, strict=True):
        rows = area.reshape(tiling.padded, step)
        rows[tiling.registers :] = 0
        areas.append(rows[: tiling.registers])
    *planes, masks, scalars = areas
    for field, plane in zip(fields, planes, strict=True):
        _place(claim, field, by_register[field.name], plane)
    if claim.masked:
        # Every bit of a lane agrees, so it does not matter at which width or slot the chip reads the mask.
        lanes = by_register["mask"]
        masks[:] = np.packbits(lanes.repeat(REGISTER_BYTES // lanes.shape[1], 1), 1, bitorder="little")
    if claim.scalar is not None:
        width = claim.operands[claim.scalar].width
        scalars[:] = 0
        scalars.view("<u8")[:, :width] = by_register["scalar"][:, :width]
    return memory


def _place(claim: Claim, field: Field, lanes: Bits, plane: Bytes) -> None:
    elements = plane.view(lanes.dtype)
    if claim.operation is Operation.DUPLICATE:
        elements[:] = ~lanes[:, :1]
        elements[:, 0] = lanes[:, 0]
    elif claim.source.bits >= claim.destination.bits:
        elements[:] = lanes
    else:
        if field.format.bits == 4:
            lanes = pack_nibbles(lanes.reshape(-1)).reshape(len(lanes), -1)
        plane[:] = POISON
        ways = routes(claim)
        for first, route in enumerate(ways):
            elements[first :: len(ways), _narrow_places(claim, route)] = lanes[first :: len(ways)]


def _narrow_places(claim: Claim, route: Route) -> slice:
    if route.load == route.store == WHOLE_REGISTER:
        return slice(route.slot, None, slots(claim))
    return slice(claim.cases_per_register // claim.mask_group)


def unpack(claim: Claim, output: Bytes, tiling: Tiling) -> list[Bits]:
    image = output[: tiling.registers * result_bytes(claim)].reshape(tiling.registers, -1)
    if claim.operation in COMPARISONS:
        bits = np.unpackbits(image.reshape(-1), bitorder="little")
        return [np.ascontiguousarray(bits[:: claim.source.bits // 8])]
    result = claim.results[0]
    elements = image.view(result.format.storage)
    if claim.operation in REDUCTIONS:
        count = claim.cases_per_register
        starts = range(0, count * len(claim.results), count)
        return [elements[:, start : start + count].reshape(-1).copy() for start in starts]
    if claim.destination.bits >= claim.source.bits:
        return [elements.reshape(result.shape(tiling.registers * claim.cases_per_register))]
    ways = routes(claim)
    codes = np.empty((tiling.registers, claim.cases_per_register // claim.mask_group), elements.dtype)
    for first, route in enumerate(ways):
        codes[first :: len(ways)] = elements[first :: len(ways), _narrow_places(claim, route)]
    return [unpack_nibbles(codes.reshape(-1)) if result.format.bits == 4 else codes.reshape(-1)]


def stray_byte(claim: Claim, output: Bytes, tiling: Tiling) -> tuple[int, int] | None:
    """A register and a byte of it that holds no result and is not zero, as the vendor says it is."""
    if claim.operation not in REDUCTIONS and claim.destination.bits >= claim.source.bits:
        return None
    ways = routes(claim)
    image = output[: tiling.registers * REGISTER_BYTES].reshape(-1, REGISTER_BYTES)
    for first, route in enumerate(ways):
        if route.store != WHOLE_REGISTER:
            continue
        rows = image[first :: len(ways)]
        seen = np.bitwise_or.reduce(rows.view(np.uint64)).view(claim.destination.storage)
        if claim.operation in REDUCTIONS:
            seen[: claim.cases_per_register * len(claim.results)] = 0
        else:
            seen[_narrow_places(claim, route)] = 0
        if seen.any():
            byte = int(np.flatnonzero(seen.view(np.uint8))[0])
            return first + int(np.flatnonzero(rows[:, byte])[0]) * len(ways), byte
    return None
