"""Collects what each core of a device makes of the same registers, keeping equal outputs once."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from regulp.formats import Bits
from regulp.targets.ascend.tiling import TILE_REGISTERS, Tiling
from regulp.targets.channels import Bytes
from regulp.targets.protocol import TargetError

MOST_LAUNCHES = 16
"""The runtime decides which core gets a block, so reaching every core may take more than one launch."""
_LAUNCH_REGISTERS = 1 << 15
"""The most registers that one launch brings back from all cores together, which bounds the buffers."""

Launch = Callable[[Sequence[Bits], Tiling], Iterable[tuple[int, Bytes]]]
"""Runs operands on every block, and gives each block's core and raw output."""
Copies = tuple[list[Bytes], list[int]]
"""The different outputs, and for each core the index of its own."""


def collect(launch: Launch, operands: Sequence[Bits], whole: Tiling, device: str) -> Copies:
    cases = len(operands[0]) // whole.registers
    step = max(_LAUNCH_REGISTERS // whole.blocks // TILE_REGISTERS, 1) * TILE_REGISTERS
    pieces = []
    for first in range(0, whole.registers, step):
        registers = min(step, whole.registers - first)
        some = [codes[first * cases : (first + registers) * cases] for codes in operands]
        routes = whole.routes[: -(-registers // whole.tile_registers)]
        pieces.append(
            _collect_piece(launch, some, replace(whole, registers=registers, routes=routes), device)
        )
    by_core = list(zip(*(indices for _, indices in pieces), strict=True))
    kinds = {choice: index for index, choice in enumerate(dict.fromkeys(by_core))}
    outputs = [
        np.concatenate([distinct[index] for (distinct, _), index in zip(pieces, choice, strict=True)])
        for choice in kinds
    ]
    return outputs, [kinds[choice] for choice in by_core]


def _collect_piece(launch: Launch, operands: Sequence[Bits], tiling: Tiling, device: str) -> Copies:
    distinct: list[Bytes] = []
    by_core: dict[int, int] = {}
    for _ in range(MOST_LAUNCHES):
        for core, output in launch(operands, tiling):
            index = next((i for i, seen in enumerate(distinct) if same_bytes(seen, output)), len(distinct))
            if index == len(distinct):
                distinct.append(output.copy())
            # Of two outputs from one core, the one that differs from the first must not be lost.
            by_core[core] = max(index, by_core.get(core, 0))
        if len(by_core) == tiling.blocks:
            return distinct, [by_core[core] for core in range(tiling.blocks)]
    raise unreached(device, tiling.blocks, len(by_core))


def same_bytes(first: Bytes, second: Bytes) -> bool:
    return bool((first.view(np.uint64) == second.view(np.uint64)).all())


def unreached(device: str, cores: int, reached: int) -> TargetError:
    return TargetError(
        f"{MOST_LAUNCHES} launches on all {cores} cores of {device} ran on {reached} different cores; "
        "is another program using the device?"
    )
