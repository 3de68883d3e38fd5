import math
import re

import numpy as np
import pytest
from report_samples import result

from regulp.formats import FORMATS
from regulp.reports.plot import HEIGHT, error_limit, error_plot, horizontal_axis
from regulp.results.bins import bins_by_value, describe_ranges
from regulp.results.evidence import Verdict


@pytest.mark.parametrize("name", FORMATS)
def test_bins_hold_every_pattern_once_in_rising_order_of_value(name):
    element, bins = FORMATS[name], bins_by_value(name)
    assert sum(b.last_code - b.first_code + 1 for b in bins) == 1 << element.bits
    lows = [b.low for b in bins if not math.isnan(b.low)]
    assert lows == sorted(lows)
    for each in bins if element.bits <= 16 else ():
        values = element.decode(np.arange(each.first_code, each.last_code + 1)).astype(float)
        assert each.has_nan == np.isnan(values).any()
        if not np.isnan(values).all():
            assert (each.low, each.high) == (np.nanmin(values), np.nanmax(values))


def axis_labels(name):
    return tuple(label for _, label in horizontal_axis(name).labels)


def test_the_axis_is_labelled_by_value_with_the_nans_apart():
    assert axis_labels("half")[::4] + axis_labels("half")[-1:] == ("-inf", "0", "inf", "NaN")
    assert (horizontal_axis("half").is_logarithmic, horizontal_axis("int8").is_logarithmic) == (True, False)
    assert axis_labels("int8") == ("-128", "-96", "-64", "-32", "0", "32", "64", "96", "127")
    assert axis_labels("float")[::2] == ("-inf", "-2", "0", "2", "inf")


def test_ranges_join_adjacent_bins():
    assert describe_ranges("half", {30, 31, 62, 63, 64 + 32}) == [
        "-3 to -2 (C000:C1FF)",
        "1 to 2 (3C00:3FFF)",
        "inf or NaN (7C00:7FFF)",
    ]


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("Exp.half.hw", 1.5),
        ("Add.float.hw", 0.5),
        ("Cast.float-half.floor.sat", 1),
        ("Cast.bfloat16-fp8_e8m0", 1),
        ("Add.int8.hw", 0),
    ],
)
def test_the_bound_is_drawn_as_a_real_error(name, limit):
    assert error_limit(result(name, Verdict.NOT_RUN).promise) == limit


def heights(path):
    return [HEIGHT - int(y) for y, width in re.findall(r"V(\d+)h(\d+)", path) for _ in range(int(width))]


@pytest.mark.parametrize("error", [3.0, 1e30])
def test_a_failing_bin_stands_at_its_value_and_above_the_bound(error):
    claim = result("Exp.float.hw")
    negative_tiny, positive_tiny = 64, 0
    claim.tally.error_by_bin = {negative_tiny: error, positive_tiny: 1.0}
    claim.tally.failed_by_bin = {negative_tiny: 1}
    plot = error_plot(claim)
    failing, passing = heights(plot.failing), heights(plot.passing)
    assert (np.flatnonzero(failing).tolist(), np.flatnonzero(passing).tolist()) == ([63], [64])
    assert HEIGHT > failing[63] > plot.bound_height > passing[64] > 5
    assert (plot.ticks[0], plot.worst[:2]) == ((0, "0"), (49.6, failing[63]))
    assert plot.is_logarithmic == (error > 100)


def test_a_claim_of_exact_results_has_no_plot():
    assert error_plot(result("Add.int8.hw", Verdict.FAIL)) is None
