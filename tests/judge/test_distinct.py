"""The count of distinct failing inputs."""

import random
from functools import reduce

import pytest
from judging_tools import SPEC, judged

from regulp.results.combining import combine
from regulp.results.evidence import MOST_DISTINCT, DistinctInputs

ADD = SPEC.claim("Add.int8.hw")


def distinct(evidence):
    return evidence.tallies[""].distinct


@pytest.mark.parametrize("inputs", [1, 2, MOST_DISTINCT, MOST_DISTINCT + 1, 3 * MOST_DISTINCT])
def test_the_count_is_the_same_however_the_cases_are_split(inputs):
    rng = random.Random(inputs)
    pairs = [divmod(number, 20) for number in range(inputs)]
    rows = [[a, b, a + b + 1] for a, b in pairs] * 11 + [[a, 99, a + 99] for a in range(20)]
    whole = distinct(judged(ADD, *rows))
    if inputs > MOST_DISTINCT:
        assert whole == DistinctInputs(too_many=True)
    else:
        assert (len(whole.digests), whole.failures) == (inputs, 11 * inputs)
    for parts in (2, 5, 23):
        rng.shuffle(rows)
        assert distinct(reduce(combine, (judged(ADD, *rows[i::parts]) for i in range(parts)))) == whole


def test_every_element_of_a_wide_operand_tells_inputs_apart():
    claim = SPEC.claim("ReduceDataBlock.float.sum")
    rows = [[0x3F800000 * (lane == hot) for lane in range(8)] + [0] for hot in range(8)]
    assert len(distinct(judged(claim, *rows, *rows)).digests) == 8
