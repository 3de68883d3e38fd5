"""The oracles and the judge agree with the vendor's own expected values."""

import csv
import math

from judging_tools import CLAIMS, arrays, passes, reference_file, split

from regulp.formats import FloatFormat
from regulp.judge.grading import ideal_code
from regulp.oracles import fast, scalar

MARKS = ("erratum:", "abbreviated decimal:", "saturating cell is blank")


def rows(name):
    with reference_file(name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def claims_for(interface, dtype):
    dtype = dtype.replace("_t", "").replace("->", "-")
    return [one for one in CLAIMS if (one.interface, one.dtype) == (interface, dtype) and not one.masked]


def ideals(claim, reading, operands):
    """The first result's code from each oracle."""
    case = split(claim.operands, operands)
    slow = scalar.answer(claim, case, reading)[0].want
    quick = fast.answer(claim, arrays(claim.operands, [case]), reading).fields[0].want[0].item()
    return [ideal_code(claim, reading, claim.results[0].format, want) for want in (slow, quick)]


def agrees(claim, operands, right, *, rounded=None):
    """`rounded` is the correctly rounded result, where `right` is only within the bound."""
    element, expected = claim.results[0].format, right if rounded is None else rounded
    is_nan = isinstance(element, FloatFormat) and math.isnan(element.decode(expected))
    oracles_agree = all(
        math.isnan(element.decode(code)) if is_nan else code == expected
        for reading in claim.readings
        for code in ideals(claim, reading, operands)
    )
    return oracles_agree and passes(claim, operands, [right, 0][: len(claim.results)])


def code_of(element, text):
    if not isinstance(element, FloatFormat):
        limits = {"max": element.highest, "min": element.lowest}
        return int(element.encode(limits[text] if text in limits else int(float(text))))
    limits = {"max": element.largest, "min": -element.largest if element.signed else element.smallest}
    return int(element.encode(limits[text] if text in limits else float(text)))


def test_boundary_values():
    checked, columns, wrong = 0, set(), []
    for row in rows("boundary-values.csv"):
        interface, _, mode = row["interface"].partition(".")
        # The page names no rounding mode, and its limits are those of rounding to nearest.
        claims = [
            one
            for one in claims_for(interface, row["dtype"])
            if one.variant.startswith(mode.lower()) and one.rounding in (None, "rint") and not one.keeps_nan
        ]
        if row["note"].startswith(MARKS) or not claims:
            continue
        checked += 1
        has_both_modes = len({one.saturating for one in claims}) == 2
        for one in claims:
            operands = [code_of(one.source, row[name]) for name in "abc" if row[name]] * one.span
            names = ["inf_nan_mode", "saturating_mode"]
            for column in [names[one.saturating]] if has_both_modes else names:
                columns.add((one.id, column))
                if not agrees(one, operands, code_of(one.results[0].format, row[column])):
                    wrong.append((one.id, column, *row.values()))
    assert wrong == []
    assert (checked, len(columns)) == (2352, 232)


def fits_variant(claim, word):
    if word in ("SAT", "NO_SAT"):
        return claim.saturating == (word == "SAT") and not claim.keeps_nan
    if word.startswith("CAST_"):
        return claim.rounding == word.removeprefix("CAST_").lower()
    return (claim.algorithm or "").endswith(word) or claim.variant.startswith(word.lower())


def test_worked_examples():
    """A misprinted row is checked too, against its corrected value."""
    checked, wrong = {"agrees": 0, "within": 0, "erratum": 0}, []
    for row in rows("worked-examples.csv"):
        claims = claims_for(row["interface"], row["dtypes"])
        claims = [one for one in claims if all(fits_variant(one, word) for word in row["variant"].split())]
        if not (claims and row["input_bits"]):
            continue
        status = row["note"].replace(";", " ").replace(":", " ").split()[0]
        checked[status] += 1
        for one in claims:
            if one.interface == "Abs" and one.saturating:
                continue

            def code(text, element):
                return element.nan_code if text == "nan" else int(text, 16)

            operands = [code(text, one.source) for text in row["input_bits"].split()]
            operands += [0] * (one.span - len(operands))
            rounded = code(row["reference_bits"], one.destination)
            right = rounded if status == "erratum" else code(row["output_bits"], one.destination)
            if not agrees(one, operands, right, rounded=rounded):
                wrong.append((one.id, *row.values()))
            if status == "erratum" and row["output_bits"]:
                assert not passes(one, operands, [int(row["output_bits"], 16)])
    assert wrong == []
    assert checked == {"agrees": 143, "within": 1, "erratum": 17}
