"""The YAML against the vendor's two tables and its Cast matrix."""

import re
from collections import defaultdict

import pytest
from judging_tools import CLAIMS, reference_file

HALF_FLOAT, WITH_BFLOAT16 = {"half", "float"}, {"half", "float", "bfloat16"}
COMPLEX = {"complex32", "complex64"}

# For each interface: the dtypes of its hardware column, and of its software column.
DTYPES = {
    **dict.fromkeys(["Exp", "Sqrt", "Ln", "Log"], (HALF_FLOAT, HALF_FLOAT)),
    **dict.fromkeys(["Log2", "Log10"], (set(), HALF_FLOAT)),
    **dict.fromkeys(["Add", "Sub", "Adds"], (WITH_BFLOAT16, COMPLEX)),
    **dict.fromkeys(["Mul", "MulDstAdd", "MulAddDst"], (WITH_BFLOAT16, set())),
    **dict.fromkeys(["Neg", "Muls", "AbsSub", "Axpy"], (HALF_FLOAT, set())),
    **dict.fromkeys(["Reduce", "ReduceDataBlock", "PairReduceElem"], (HALF_FLOAT, set())),
    "Div": (HALF_FLOAT, HALF_FLOAT | {"complex64"}),
    "ExpSub": ({"half-float", "float"}, set()),
    "MulsCast": ({"float-half"}, set()),
}

FIVE, BOTH = "rint round floor ceil trunc", "nosat sat"
# Sources, destinations, rounding modes and saturation settings.
CASTS = [
    ("float", "half", f"{FIVE} odd", BOTH),
    ("float", "bfloat16 int16 int32 int64", FIVE, BOTH),
    ("bfloat16", "half int32", FIVE, BOTH),
    ("half", "bfloat16 int32", FIVE, ""),
    ("float", "fp8_e4m3fn fp8_e5m2", "rint", f"{BOTH} sat.keepnan"),
    ("float half", "hifloat8", "round hybrid", BOTH),
    ("bfloat16", "fp4x2_e2m1 fp4x2_e1m2", FIVE, ""),
    ("bfloat16", "fp8_e8m0", "", ""),
    ("half bfloat16 hifloat8 fp8_e4m3fn fp8_e5m2 int16", "float", "", ""),
    ("hifloat8 int4x2 int8 uint8", "half", "", ""),
    ("fp4x2_e2m1 fp4x2_e1m2 fp8_e8m0 int4x2", "bfloat16", "", ""),
    ("half", "int4x2 int8 uint8 int16", FIVE, BOTH),
    ("int16", "half", FIVE, ""),
    ("int32 int64", "float", FIVE, ""),
    ("int4x2 int8", "int16", "", ""),
    ("int8 int16", "int32", "", ""),
    ("uint8", "uint16", "", ""),
    ("uint8 uint16 int16", "uint32", "", ""),
    ("int32", "int64", "", ""),
    ("int16", "int4x2 uint8", "", BOTH),
    ("uint16", "uint8", "", BOTH),
    ("int32 uint32", "uint8 int16 uint16", "", BOTH),
    ("int64", "int32", "", BOTH),
]


def vendor_rows(columns):
    lines = reference_file("precision-table.txt").read_text(encoding="utf-8").splitlines()
    rows = [[cell.strip() for cell in line.strip("|").split("|")] for line in lines if line.startswith("| ")]
    return [row for row in rows if len(row) == columns][1:]


def test_each_bullet_of_the_first_table_is_quoted_by_claims_and_nothing_else_is():
    printed = {
        (interface, column, bullet.strip())
        for _, interfaces, *cells in vendor_rows(4)
        for interface in interfaces.split("/")
        for column, cell in zip(("hardware", "software"), cells, strict=True)
        for bullet in cell.split("•")
        if bullet.strip() not in ("", "-")
    }
    assert {(one.interface, one.column, one.cell) for one in CLAIMS if one.table == 1 and one.cell} == printed


def test_each_claim_promises_what_its_cell_says():
    for one in (one for one in CLAIMS if one.table == 1 and one.cell):
        stated = re.search(r"(\d)ulp", one.cell)
        is_exp = one.interface == "ExpSub"
        assert one.ulp == (int(stated[1]) if stated else is_exp), one.id
        assert one.flushes == ("not support" in one.cell or is_exp), one.id
        if named := re.match(r"([\w/]+): ", one.cell):
            assert one.dtype in named[1].removesuffix("_t").split("/"), one.id


def test_each_column_has_every_floating_dtype_of_its_interface():
    found = defaultdict(lambda: (set(), set()))
    for one in CLAIMS:
        if one.table == 1:
            found[one.interface][one.column == "software"].add(one.dtype)
    assert found == DTYPES


def test_the_second_table_has_exactly_the_interfaces_that_it_lists():
    rows = vendor_rows(2)
    assert len(rows) == 9
    for dtype, interfaces in rows:
        claims = [one for one in CLAIMS if dtype.removesuffix("_t") in one.dtype.split("-")]
        found = {one.interface for one in claims if one.interface == "Cast" or one.column == "hardware"}
        found |= {f"{one.interface}（软仿）" for one in claims if one.variant == "sw"}
        assert found == set(interfaces.split("、")), dtype


def test_the_casts_are_those_of_the_matrix():
    expected = {
        ".".join(filter(None, ["Cast", f"{source}-{destination}", rounding, saturation]))
        for sources, destinations, roundings, saturations in CASTS
        for source in sources.split()
        for destination in destinations.split()
        for rounding in roundings.split() or [""]
        for saturation in saturations.split() or [""]
    }
    assert {one.id for one in CLAIMS if one.interface == "Cast" and not one.masked} == expected


def test_every_interface_and_dtype_has_a_masked_claim():
    assert {(one.interface, one.dtype) for one in CLAIMS if one.masked} == {
        (one.interface, one.dtype) for one in CLAIMS
    }


def test_every_half_instruction_of_the_first_table_has_a_saturating_claim():
    halves = {
        one.id for one in CLAIMS if one.table == 1 and one.destination.name == "half" and not one.is_complex
    }
    plain = {name for name in halves if not name.endswith((".sat", ".masked"))}
    assert {f"{name}.sat" for name in plain} <= halves


@pytest.mark.parametrize("interface", ["Compare", "Compares"])
def test_all_six_comparisons(interface):
    found = {one.id for one in CLAIMS if one.interface == interface and not one.masked}
    modes = ("eq", "ne", "lt", "le", "gt", "ge")
    assert found == {f"{interface}.{dtype}.{mode}" for dtype in ("int8", "uint8") for mode in modes}
