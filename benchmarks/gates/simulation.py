"""A stuck-at fault simulator. Each bit of a word is one case, and a fault is dropped once it is exposed."""

from collections.abc import Sequence

import numpy as np
from netlist import Netlist

from regulp.formats import Bits
from regulp.formats.jit import inline, kernel

_WORDS = 16
_BLOCK_CASES = 64 * _WORDS


@inline
def _gate(values: Bits, fanins: Bits, node: int) -> None:
    left, right = fanins[node, 0], fanins[node, 1]
    for word in range(_WORDS):
        values[node, word] = (values[left >> 1, word] ^ -(left & 1)) & (
            values[right >> 1, word] ^ -(right & 1)
        )


@inline
def _load(values: Bits, fanins: Bits, block: Bits) -> None:
    for node in range(len(block)):
        for word in range(_WORDS):
            values[1 + node, word] = block[node, word]
    for node in range(1 + len(block), len(fanins)):
        _gate(values, fanins, node)


@kernel
def _evaluate(fanins: Bits, outputs: Bits, blocks: Bits, results: Bits) -> None:
    values = np.zeros((len(fanins), _WORDS), np.int64)
    for index in range(len(blocks)):
        _load(values, fanins, blocks[index])
        for bit, literal in enumerate(outputs):
            for word in range(_WORDS):
                results[bit, index, word] = values[literal >> 1, word] ^ -(literal & 1)


@kernel
def _expose(
    fanins: Bits, starts: Bits, readers: Bits, is_output: Bits, blocks: Bits, faults: Bits, exposed: Bits
) -> None:
    good = np.zeros((len(fanins), _WORDS), np.int64)
    faulty = good.copy()
    pending, changed = np.zeros(len(fanins), np.bool_), np.zeros(len(fanins), np.int64)
    for block in blocks:
        _load(good, fanins, block)
        _load(faulty, fanins, block)
        for index in np.flatnonzero(~exposed):
            site, count, last = faults[index] >> 1, 0, faults[index] >> 1
            node, pending[site] = site, True
            # Only the gates that read a changed node are evaluated.
            while node <= last:
                if pending[node]:
                    pending[node] = False
                    if node == site:
                        for word in range(_WORDS):
                            faulty[node, word] = -(faults[index] & 1)
                    else:
                        _gate(faulty, fanins, node)
                    difference = 0
                    for word in range(_WORDS):
                        difference |= faulty[node, word] ^ good[node, word]
                    if difference:
                        changed[count] = node
                        count += 1
                        exposed[index] |= is_output[node]
                        for reader in range(starts[node], starts[node + 1]):
                            pending[readers[reader]] = True
                            last = max(last, readers[reader])
                node += 1
            for position in range(count):
                for word in range(_WORDS):
                    faulty[changed[position], word] = good[changed[position], word]


@kernel
def _disturb(fanins: Bits, blocks: Bits, fault: int, differs: Bits) -> None:
    good = np.zeros((len(fanins), _WORDS), np.int64)
    faulty = good.copy()
    for block in blocks:
        _load(good, fanins, block)
        _load(faulty, fanins, block)
        faulty[fault >> 1] = -(fault & 1)
        for node in range(fault >> 1, len(fanins)):
            if node > max(fault >> 1, len(block)):
                _gate(faulty, fanins, node)
            for word in range(_WORDS):
                differs[node] |= faulty[node, word] != good[node, word]


def _blocks(netlist: Netlist, operands: Sequence[Bits]) -> Bits:
    """Transpose the cases into blocks that hold a row of words for each input node."""
    count = -(-len(operands[0]) // _BLOCK_CASES)
    blocks = np.zeros((count, netlist.first_gate - 1, _WORDS), np.int64)
    for nodes, codes in zip(netlist.inputs, operands, strict=True):
        filled = np.resize(codes, (count, _BLOCK_CASES))
        for bit, node in enumerate(nodes):
            blocks[:, node - 1] = np.packbits(filled & 1 << bit != 0, axis=1).view(np.int64)
    return blocks


def evaluate(netlist: Netlist, operands: Sequence[Bits]) -> Bits:
    """Return the results of the unit without a fault."""
    blocks = _blocks(netlist, operands)
    words = np.zeros((len(netlist.outputs), len(blocks), _WORDS), np.int64)
    _evaluate(netlist.fanins, netlist.outputs, blocks, words)
    results = np.zeros(len(operands[0]), np.uint32)
    for bit, row in enumerate(words):
        results |= np.unpackbits(row.view(np.uint8), count=len(results)).astype(np.uint32) << bit
    return results


def missed(netlist: Netlist, operands: Sequence[Bits], faults: Bits) -> Bits:
    """Return those of the faults that change no result on these cases."""
    # Mixed cases expose most faults in the first blocks, whatever order the list came in.
    order = np.random.default_rng(0).permutation(len(operands[0]))
    blocks, exposed = _blocks(netlist, [codes[order] for codes in operands]), np.zeros(len(faults), np.bool_)
    _expose(netlist.fanins, *netlist.fanouts, netlist.is_output, blocks, faults, exposed)
    return faults[~exposed]


def disturbed(netlist: Netlist, operands: Sequence[Bits], fault: int) -> set[int]:
    """Return the nodes that the fault changes in at least one of these cases."""
    differs = np.zeros(len(netlist.fanins), np.bool_)
    _disturb(netlist.fanins, _blocks(netlist, operands), fault, differs)
    return set(np.flatnonzero(differs).tolist())
