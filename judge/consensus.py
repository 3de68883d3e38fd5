"""Finds the result that the lanes and cores of a chip agree on, so that the odd ones can be named."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from regulp.formats import Bits
from regulp.judge.grading import failing, same_results
from regulp.spec import Claim

Indices = NDArray[np.intp]


def consensus(
    claim: Claim, operands: Sequence[Bits], index: Indices, copies: Sequence[tuple[Sequence[Bits], int]]
) -> list[Bits]:
    """Return, for each case, the result that most of its executions gave, unless a rival is right and it not.

    `index` says which case each lane was sent; all were sent equally often. Each copy is the results for
    all those lanes, with the number of cores that gave them.
    """
    some_lane = np.empty(len(operands[0]), np.intp)
    some_lane[index] = np.arange(len(index))
    leader = [codes[some_lane] for codes in copies[0][0]]
    if len(copies) == 1 and all(map(np.array_equal, (codes[index] for codes in leader), copies[0][0])):
        return leader
    # Boyer and Moore's majority vote, for all cases at once.
    rival, lead = [codes.copy() for codes in leader], np.zeros(len(some_lane), np.int64)
    for lanes in np.argsort(index, kind="stable").reshape(len(some_lane), -1).T:
        for results, votes in copies:
            given = [codes[lanes] for codes in results]
            agrees = same_results(claim, given, leader)
            lead += np.where(agrees, votes, -votes)
            for best, other, new in zip(leader, rival, given, strict=True):
                other[~agrees] = new[~agrees]
                other[lead < 0], best[lead < 0] = best[lead < 0], new[lead < 0]
            lead = np.abs(lead)
    wrong, rival_wrong = (
        np.all([failing(claim, reading, operands, each) for reading in claim.readings], axis=0)
        for each in (leader, rival)
    )
    for best, other in zip(leader, rival, strict=True):
        best[wrong & ~rival_wrong] = other[wrong & ~rival_wrong]
    return leader
