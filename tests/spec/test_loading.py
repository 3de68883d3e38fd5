"""Selections, and a user's spec file as people write it, well or badly."""

import pickle

import pytest
from judging_tools import SPEC

from regulp.spec import InputError, Operation, load_spec, loading
from regulp.spec.terms import TABLES
from regulp.spec.yamlfile import MAX_BYTES

CLEAN = """\
format_version: 1
claims:
  - interface: Exp
    dtypes: [half, float]
    variant: hw
    ulp: 0
    subnormals: flushed
    page: In-house limits
"""
BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{i + 1}: &a{i + 1} [{', '.join([f'*a{i}'] * 9)}]\n" for i in range(9)
)


def loaded(folder, content):
    path = folder / "house.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_spec(path)


def ids(*patterns):
    return [claim.id for claim in SPEC.select(patterns)]


def test_selections():
    assert ids("exp.FLOAT") == ["Exp.float.hw", "Exp.float.hw.masked", "Exp.float.sw-1ulp"]
    assert ids("Exp.float.hw") == ["Exp.float.hw"]
    assert ids("Exp.float.hw*", "Exp.float.hw") == ["Exp.float.hw", "Exp.float.hw.masked"]
    assert {name.split(".")[0] for name in ids("Add")} == {"Add"}
    assert ids("*.half.*") == [name for name in SPEC.claims if name.split(".")[1] == "half"]
    assert ids() == list(SPEC.claims)


def test_one_pattern_that_matches_nothing_is_an_error_among_others():
    with pytest.raises(InputError, match="did you mean Sqrt"):
        ids("Exp", "Sqtr")


def test_an_override_changes_and_marks_only_its_own_claims(tmp_path):
    spec = loaded(tmp_path, CLEAN)
    assert [claim.id for claim in spec.claims.values() if claim.custom] == ["Exp.half.hw", "Exp.float.hw"]
    tightened = spec.claim("Exp.float.hw")
    assert (tightened.ulp, tightened.algorithm) == (0, "PRECISION_1ULP_FTZ_TRUE")
    assert list(spec.claims) == list(SPEC.claims)
    assert spec.digest != SPEC.digest


def test_restating_the_vendors_promise_changes_nothing(tmp_path):
    assert loaded(tmp_path, CLEAN.replace("ulp: 0", "ulp: 1")) == SPEC


def test_a_new_claim_is_added(tmp_path):
    spec = loaded(tmp_path, CLEAN.replace("[half, float]", "bfloat16_t"))
    assert list(spec.claims) == [*SPEC.claims, "Exp.bfloat16.hw"]
    assert spec.claim("Exp.bfloat16.hw").custom


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.upper(),
        CLEAN.replace("\n", "\n\n"),
        "# Our limits\n---\n" + CLEAN,
        CLEAN.replace("[half, float]", "half, float"),
        CLEAN.replace("format_version", "format version"),
    ],
    ids=range(8),
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    assert loaded(tmp_path, content).digest == loaded(tmp_path, CLEAN).digest


BAD = [
    (CLEAN.replace("ulp", "upl"), 6, "unknown key 'upl'"),
    (CLEAN + "    ulp: 1\n", 9, "duplicate key 'ulp', first on line 6"),
    (CLEAN.replace("ulp: 0", "ulp: -1"), 6, "greater than or equal to 0"),
    (CLEAN.replace("ulp: 0", "ulp: 0.5"), 6, "real_ulp bounds"),
    (CLEAN.replace("    ulp: 0\n", ""), 3, "give either ulp or real_ulp"),
    (CLEAN.replace("Exp", "Expo"), 3, "did you mean Exp"),
    (CLEAN.replace("float]", "flaot]"), 4, "did you mean float"),
    (CLEAN.replace("float]", "int8]"), 4, "no oracle for Exp on int8"),
    (CLEAN.replace("float]", "half]"), 3, "Exp.half.hw is defined twice"),
    (CLEAN.replace("hw", '"a; rm b"'), 5, "variant"),
    (CLEAN.replace("flushed", "sometimes"), 7, "'kept' or 'flushed'"),
    (CLEAN.replace("    page: In-house limits\n", ""), 3, "quote the table's cell"),
    (CLEAN + "    readings: [[ties-away, ties-even]]\n", 9, "ties-away is no question for Exp.half.hw"),
    (CLEAN + "    readings: [[inputs-kept, flush-to-plus-zero]]\n", 9, "one question"),
    (CLEAN + "    readings: [[inputs-kept], [inputs-flushed]]\n", 9, "one question"),
    (CLEAN.replace("    ulp", "\tulp"), 6, "indent with spaces"),
    ("```yaml\n" + CLEAN, 1, "Markdown fence"),
    (CLEAN.replace("version: ", "version:\N{NO-BREAK SPACE}"), 1, "no-break space"),
    (CLEAN.replace("float]", "float16]"), 4, "did you mean half"),
    (CLEAN.replace("version: 1", "version: 2"), 1, "upgrade regulp"),
    (CLEAN + "---\n" + CLEAN, 10, "a second YAML document"),
    (CLEAN.replace("limits", "Grenzwerte für uns").encode("latin-1"), 8, "not UTF-8"),
    ("", 1, "the file is empty"),
    ("- Exp\n", 1, "key: value"),
    ("claims: " + "[" * 100, 1, "nested deeper than the limit"),
    (BOMB, 6, "expands past the limit"),
]


@pytest.mark.parametrize(("content", "line", "cause"), BAD, ids=range(len(BAD)))
def test_a_bad_file_is_refused_with_its_line_and_cause(tmp_path, content, line, cause):
    with pytest.raises(InputError) as refusal:
        loaded(tmp_path, content)
    assert f"house.yaml:{line}: " in str(refusal.value)
    assert cause in str(refusal.value)


def test_a_huge_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="larger than the limit"):
        loaded(tmp_path, CLEAN + "#" * MAX_BYTES)


def test_an_id_in_two_tables_is_an_error(monkeypatch):
    monkeypatch.setitem(TABLES, "files", {"casts.yaml": 2, "../tables/casts.yaml": 2})
    with pytest.raises(InputError, match=r"is defined twice, first in casts\.yaml"):
        loading._vendor_spec.__wrapped__()


def test_an_operation_is_one_object_however_it_is_reached():
    assert Operation("exp") is Operation.EXP is pickle.loads(pickle.dumps(Operation.EXP))
    assert (Operation.ABS_SUB.name, Operation.ABS_SUB.value, f"{Operation.LN}") == (
        "ABS_SUB",
        "abs_sub",
        "ln",
    )
    assert not hasattr(Operation, "EPX")
