"""A kernel's memory: operands as register images going in, and results coming out.

Input is one plane of registers for each vector operand, then the masks, the scalars, and each tile's route.
Output is the destination registers. templates/prelude.asc.j2 reads the same arrangement.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regulp.formats import Bits, Format, pack_nibbles, unpack_nibbles
from regulp.spec import REGISTER_BITS, Claim, Field, Operation, Role
from regulp.spec.terms import COMPARISONS, REDUCTIONS
from regulp.targets.ascend.routes import KernelRoute, routes, slots
from regulp.targets.ascend.tiling import Indices, Tiling
from regulp.targets.channels import Bytes

REGISTER_BYTES = REGISTER_BITS // 8
MASK_BYTES = REGISTER_BYTES // 8
SCALAR_WORDS = 2
"""Each register has this many 64-bit words: its scalar, and that scalar's imaginary part."""
ROUTE_BYTES = 8
POISON = 0xA5
"""This byte fills unused source slots, and the output before a launch: it is MERGING's old value."""

_NO_STRAYS: Indices = np.zeros(0, np.intp)


def register_operands(claim: Claim) -> list[Field]:
    """List the operands that get a plane. One form of Duplicate reads its scalar from a register."""
    from_register = Role.SCALAR if claim.operation is Operation.DUPLICATE else Role.VECTOR
    return [field for field in claim.operands if field.role is from_register]


def result_bytes(claim: Claim) -> int:
    return MASK_BYTES if claim.operation in COMPARISONS else REGISTER_BYTES


def input_bytes(claim: Claim, tiling: Tiling) -> int:
    return tiling.padded * sum(_steps(claim)) + tiling.tiles * ROUTE_BYTES


def _steps(claim: Claim) -> list[int]:
    """List the bytes that one register takes in each plane, among the masks and among the scalars."""
    planes = [REGISTER_BYTES] * len(register_operands(claim))
    return [*planes, MASK_BYTES * claim.masked, SCALAR_WORDS * 8 * (claim.scalar is not None)]


def pack(claim: Claim, operands: Sequence[Bits], tiling: Tiling, memory: Bytes) -> None:
    """Write a kernel's input into `memory`."""
    by_register = {
        field.name: _padded(operand, tiling) for field, operand in zip(claim.operands, operands, strict=True)
    }
    areas, start = [], 0
    for step in _steps(claim):
        areas.append(memory[start : (start := start + tiling.padded * step)].reshape(tiling.padded, step))
    *planes, masks, scalars = areas
    memory[start:].view("<u8")[:] = tiling.routes
    for field, plane in zip(register_operands(claim), planes, strict=True):
        _place(claim, by_register[field.name], plane, tiling)
    if claim.masked:
        _place_masks(claim, by_register["mask"], masks, tiling)
    if claim.scalar is not None:
        width = claim.operands[claim.scalar].width
        scalars[:] = 0
        scalars.view("<u8")[:, :width] = by_register["scalar"][:, :width]


def _padded(operand: Bits, tiling: Tiling) -> Bits:
    rows = operand.reshape(tiling.registers, -1)
    if spare := tiling.padded - tiling.registers:
        return np.concatenate([rows, np.zeros((spare, rows.shape[1]), rows.dtype)])
    return rows


def _place(claim: Claim, lanes: Bits, plane: Bytes, tiling: Tiling) -> None:
    elements = plane.view(lanes.dtype)
    if claim.operation is Operation.DUPLICATE:
        elements[:] = ~lanes[:, :1]
        elements[:, 0] = lanes[:, 0]
    elif claim.source.bits >= claim.destination.bits:
        elements[:] = lanes
    else:
        if claim.source.bits == 4:
            lanes = pack_nibbles(lanes.reshape(-1)).reshape(len(lanes), -1)
        groups, shifts, beside = _groups(claim, claim.source, plane, tiling)
        np.left_shift(lanes.reshape(groups.shape), shifts, out=groups)
        groups |= beside & np.full(groups.itemsize, POISON, np.uint8).view(groups.dtype)
        for route, tiles in _dense_tiles(claim, tiling):
            dense = _by_call(lanes, route, tiling)[tiles]
            _by_call(elements, route, tiling)[tiles, :, : dense.shape[2]] = dense


def _place_masks(claim: Claim, lanes: Bits, masks: Bytes, tiling: Tiling) -> None:
    def packed(calls: Bits) -> Bytes:
        # Every bit of a lane agrees, so it does not matter at which width or slot the chip reads the mask.
        return np.packbits(calls.repeat(REGISTER_BYTES // calls.shape[-1], -1), -1, bitorder="little")

    masks[:] = packed(lanes)
    for route, tiles in _dense_tiles(claim, tiling):
        if route.registers > 1:
            _by_call(masks, route, tiling)[tiles, :, :MASK_BYTES] = packed(
                _by_call(lanes, route, tiling)[tiles]
            )


def unpack(
    claim: Claim, operands: Sequence[Bits], output: Bytes, tiling: Tiling
) -> tuple[list[Bits], Indices]:
    """Return the results, which may be views of `output`, and the registers that have stray lanes."""
    image = output.reshape(tiling.padded, -1)
    if claim.operation in COMPARISONS:
        bits = np.unpackbits(image[: tiling.registers].reshape(-1), bitorder="little")
        return [np.ascontiguousarray(bits[:: claim.source.bits // 8])], _NO_STRAYS
    result = claim.results[0]
    elements, count = image.view(result.format.storage), claim.cases_per_register
    if claim.operation in REDUCTIONS:
        used = count * len(claim.results)
        rows = elements[: tiling.registers]
        results = [rows[:, start : start + count].flatten() for start in range(0, used, count)]
        # Whole words down the columns are the fast way to see that there are no strays.
        if np.bitwise_or.reduce(rows.view(np.uint64)).view(rows.dtype)[used:].any():
            return results, np.flatnonzero(rows[:, used:].any(axis=1))
        return results, _NO_STRAYS
    strays = _NO_STRAYS
    if claim.destination.bits < claim.source.bits:
        elements, strays = _narrow_results(claim, image, tiling)
    elif claim.masked:
        strays = _zero_kept_lanes(claim, _padded(operands[-1], tiling), image, tiling)
    codes = elements[: tiling.registers].reshape(-1)
    codes = unpack_nibbles(codes) if result.format.bits == 4 else codes
    return [codes.reshape(result.shape(tiling.registers * count))], strays[strays < tiling.registers]


def _narrow_results(claim: Claim, image: Bytes, tiling: Tiling) -> tuple[Bits, Indices]:
    groups, shifts, beside = _groups(claim, claim.destination, image, tiling)
    codes = np.empty(groups.shape, claim.destination.storage)
    np.right_shift(groups, shifts, out=codes, casting="unsafe")
    for route, tiles in _dense_tiles(claim, tiling):
        calls = _by_call(codes, route, tiling)
        calls[tiles] = _by_call(image.view(codes.dtype), route, tiling)[tiles, :, : calls.shape[2]]
        beside[tiles] = 0
    strays = _NO_STRAYS
    if (np.bitwise_or.reduce(groups, axis=1, keepdims=True) & beside).any():
        strays = np.flatnonzero((groups & beside).reshape(tiling.padded, -1).any(axis=1))
    return codes.reshape(tiling.padded, -1), strays


def _zero_kept_lanes(claim: Claim, mask: Bits, image: Bytes, tiling: Tiling) -> Indices:
    """Zero MERGING's inactive lanes, as the claim has them, and return the registers where one changed."""
    merging = np.array([route.merging for route in routes(claim)])[tiling.routes]
    registers = np.flatnonzero(merging.repeat(tiling.tile_registers))
    lanes = image.view(f"<u{REGISTER_BYTES // claim.cases_per_register}")
    rows, inactive = lanes[registers], mask[registers] == 0
    old = np.full(lanes.itemsize, POISON, np.uint8).view(lanes.dtype)
    lanes[registers] = np.where(inactive, 0, rows)
    strays: Indices = registers[((rows != old) & inactive).any(axis=1)]
    return strays


def _groups(claim: Claim, narrow: Format, image: Bytes, tiling: Tiling) -> tuple[Bits, Bits, Bits]:
    """Return each tile as a row of groups of slots, the shift to its route's slot, and a mask of the rest."""
    size = narrow.storage.itemsize
    groups = image.view(f"<u{size * slots(claim)}").reshape(tiling.tiles, -1)
    shifts = np.array([[(route.slot or 0) * size * 8] for route in routes(claim)], groups.dtype)[
        tiling.routes
    ]
    return groups, shifts, ~(np.array((1 << size * 8) - 1, groups.dtype) << shifts)


def _dense_tiles(claim: Claim, tiling: Tiling) -> Iterator[tuple[KernelRoute, Indices]]:
    for index, route in enumerate(routes(claim)):
        if route.is_dense and len(tiles := np.flatnonzero(tiling.routes == index)):
            yield route, tiles


def _by_call(registers: NDArray[Any], route: KernelRoute, tiling: Tiling) -> NDArray[Any]:
    """Return a view whose axes are the tile, the call of the instruction, and the element."""
    return registers.reshape(tiling.tiles, tiling.tile_registers // route.registers, -1)
