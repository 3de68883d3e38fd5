"""How a launch's registers are cut into tiles, and the markers by which each tile says where it ran."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from regulp.targets.channels import Bytes
from regulp.targets.protocol import TargetError

TILE_REGISTERS = 64
MARKER_WORDS = 8
"""A tile's marker is a DataBlock of 32-bit words: the launch's serial number, the tile and its core."""

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Tiling:
    """A tile is a run of consecutive registers that one core computes on one route."""

    registers: int
    tile_registers: int
    routes: Indices
    """For each tile, the index of its route."""
    blocks: int
    """The cores to launch. Tile t goes to block t % blocks."""
    everywhere: bool = False
    """Every block runs every tile instead, into an output of its own."""

    @property
    def tiles(self) -> int:
        return len(self.routes)

    @property
    def padded(self) -> int:
        return self.tiles * self.tile_registers

    @property
    def outputs(self) -> int:
        return self.blocks if self.everywhere else 1

    def output_bytes(self, result_bytes: int) -> int:
        return self.outputs * (self.padded * result_bytes + self.tiles * MARKER_WORDS * 4)

    def by_register(self, by_tile: Indices) -> Indices:
        return by_tile.repeat(self.tile_registers)[: self.registers]

    def split(self, memory: Bytes, serial: int) -> tuple[Bytes, NDArray[np.uint32]]:
        """Return the results of each output of a launch, and the physical core that ran each tile."""
        outputs, size = memory.reshape(self.outputs, -1), self.tiles * MARKER_WORDS * 4
        markers = outputs[:, -size:].view("<u4").reshape(self.outputs, self.tiles, MARKER_WORDS)
        missing = (markers[..., 0] != serial) | (markers[..., 1] != np.arange(self.tiles))
        if missing.any():
            output, tile = np.argwhere(missing)[0]
            block = output if self.everywhere else tile % self.blocks
            raise TargetError(
                f"the kernel did not finish: {missing.sum()} of {missing.size} tiles wrote no completion "
                f"marker, the first being tile {tile} of block {block}"
            )
        return outputs[:, :-size], markers[..., 2]


@lru_cache(maxsize=64)
def spread(registers: int, routes: int, cores: int, least: int) -> Tiling:
    """Give every core every route, as far as the registers go. A tile has at least `least` of them."""
    share = max(registers // (routes * cores), least)
    # A power of two, so that the usual batch needs no padding.
    size = min(1 << share.bit_length() - 1, TILE_REGISTERS)
    tiles = np.arange(-(-registers // size))
    # Without the second term, even cores would meet only even routes.
    return Tiling(
        registers, size, (tiles + tiles // math.lcm(routes, cores)) % routes, min(cores, len(tiles))
    )


def repeat(registers: int, route: int, cores: int) -> Tiling:
    """Give every core all the registers, on one route."""
    size = min(registers + registers % 2, TILE_REGISTERS)
    return Tiling(registers, size, np.full(-(-registers // size), route), cores, everywhere=True)
