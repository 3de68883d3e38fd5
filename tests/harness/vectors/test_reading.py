import io
import random
import re
from pathlib import Path

import numpy as np
import pytest

from regulp.harness.vectors import reading
from regulp.harness.vectors.layout import LineLayout
from regulp.harness.vectors.reading import BinaryReader, HexReader
from regulp.harness.vectors.scanning import MAX_LINE_BYTES
from regulp.harness.vectors.writing import write_cases
from regulp.spec import InputError, load_spec

SPEC = load_spec()
SHAPES = {(claim.operands, claim.results): claim.id for claim in SPEC.claims.values()}

CLEAN = "3F800000 40000000 40400000\n0000000A 00000000 0000000A\nBF800000 FF800000 FF800000\n"
CLEAN_CASES = [[0x3F800000, 0x40000000, 0x40400000], [0xA, 0, 0xA], [0xBF800000, 0xFF800000, 0xFF800000]]
GOOD = "3F800000 40000000 40400000\n"


def layout_of(name):
    claim = SPEC.claim(name)
    return LineLayout(claim.operands + claim.results)


def reader_of(content, name="Add.float.hw"):
    content = content.encode() if isinstance(content, str) else content
    return HexReader(io.BytesIO(content), Path("cases.txt"), layout_of(name))


def read_all(content, name="Add.float.hw", step=1000):
    """Each case as a flat list, and its line."""
    reader = reader_of(content, name)
    rows, lines = [], []
    while cases := reader.read(step):
        rows += np.hstack([array.reshape(len(cases), -1) for array in cases.arrays]).tolist()
        lines += cases.lines.tolist()
    return rows, lines


def random_arrays(layout, cases):
    generator = np.random.default_rng(cases)
    return [
        generator.integers(0, 1 << field.format.bits, field.shape(cases), field.format.storage)
        for field in layout.fields
    ]


@pytest.mark.parametrize("name", SHAPES.values())
def test_every_shape_is_written_as_plain_hex_and_read_back(name):
    layout = layout_of(name)
    arrays = random_arrays(layout, 300)
    stream = io.BytesIO()
    write_cases(stream, layout, arrays)

    def spelled(field, elements):
        if field.name == "mask":
            return [f"{sum(bit << lane for lane, bit in enumerate(elements)):0{-(-field.width // 4)}X}"]
        return [field.format.hex(element) for element in elements]

    last = [spelled(f, a[-1].reshape(-1).tolist()) for f, a in zip(layout.fields, arrays, strict=True)]
    assert stream.getvalue().decode().splitlines()[-1].split(" ") == [
        word for words in last for word in words
    ]
    without_zeros = re.sub(rb"\b0+\B", b"", stream.getvalue())
    for content in (stream.getvalue(), without_zeros):
        for got, want in zip(reader_of(content, name).read(301).arrays, arrays, strict=True):
            assert got.flags.c_contiguous
            np.testing.assert_array_equal(got, want, strict=True)


def test_lane_0_is_the_lowest_bit_of_a_mask():
    line = "0 " * 128 + "80000000000000010000000000000002 3C00 7F\n"
    _, mask, value, index = reader_of(line, "Reduce.half.max.masked").read(1).arrays
    assert np.flatnonzero(mask[0]).tolist() == [1, 64, 127]
    assert (value[0], index[0]) == (0x3C00, 127)


SPELLINGS = {
    "lower case": CLEAN.lower(),
    "0x": re.sub(r"\w+", r"0x\g<0>", CLEAN),
    "0X and no zeros": re.sub(r"\w+", lambda number: f"0X{int(number[0], 16):X}", CLEAN),
    "no zeros": re.sub(r"\b0+\B", "", CLEAN),
    "more zeros": re.sub(r"\w+", "0" * 40 + r"\g<0>", CLEAN),
    "underscores": re.sub(r"(\w{4})(\w{4})", r"\1_\2", CLEAN),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "BOM": "\ufeff" + CLEAN,
    "joined files with BOMs": CLEAN.replace("\n", "\n\ufeff"),
    "tabs": CLEAN.replace(" ", "\t"),
    "no-break spaces": CLEAN.replace(" ", "\u00a0"),
    "commas": CLEAN.replace(" ", ", "),
    "semicolons": CLEAN.replace(" ", ";").replace("\n", ";;\n;;;\n"),
    "quotes": re.sub(r"\w+", r'"\g<0>"', CLEAN.replace(" ", ",")),
    "indented": re.sub(r"(?m)^(.+)$", r"   \1  ", CLEAN),
    "comments": "# top\n" + CLEAN.replace("\n", "# 1 2 3\n// 0x00000010\n"),
    "comments in GBK": "# 加法\n".encode("gbk") + CLEAN.encode(),
    "addresses": "".join(f"@{3 * i:x} {line}\n" for i, line in enumerate(CLEAN.splitlines())),
    "blank lines": "\n \n" + CLEAN.replace("\n", "\n\n"),
    "no final newline": CLEAN.rstrip(),
    "flags": CLEAN.replace("\n", " 1F\n"),
    "flags on one line": CLEAN.replace("\n", " 01\n", 1),
    "title and header": "Float adder, 2 March\n\na,b,result\n" + CLEAN,
    "header of field names": "src0\tsrc1\tresult\tflags\n" + CLEAN,
    "testfloat_gen -prefix": "f32_add\n" + CLEAN,
}


@pytest.mark.parametrize("content", SPELLINGS.values(), ids=SPELLINGS)
def test_a_file_as_people_and_tools_write_it_reads_like_a_clean_one(content):
    assert read_all(content)[0] == CLEAN_CASES


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (GOOD + "3F800000 40000000 xxxxxxxx\n", 2, "'xxxxxxxx' in field 3 has an X or Z digit"),
        (GOOD + "3F800000 40000000 40Z00000\n", 2, "X or Z digit"),
        ("xxxxxxxx xxxxxxxx xxxxxxxx\n" + GOOD, 1, "X or Z digit"),
        ("x x x\n" + GOOD, 1, "X or Z digit"),
        (GOOD + "3F800000 40000000 0x400000\n", 2, "a zero and an X digit"),
        (GOOD + "3F800000 140000000 40400000\n", 2, "'140000000' in field 2 is too wide for src1 (float"),
        (GOOD + "0 0 1" + "0" * 16 + "\n", 2, "too wide"),
        (GOOD + "0 0 1" + "0" * 32 + "\n", 2, "too wide"),
        (GOOD + "\n# note\n3F800000 40000000\n", 4, "expected 3 fields (src0, src1, result), found 2"),
        (GOOD + "3F800000 40000000 40400000 40400000\n", 2, "found 4"),
        (GOOD + "3F800000 40000000 40400000 20\n", 2, "only from 00 to 1F"),
        (GOOD + "3F800000 40000000 40400000 01 01\n", 2, "found 5"),
        ("3F800000 40000000 40400000 00\n40000000 40400000 01\n", 2, "one field fewer than line 1"),
        ("40000000 40400000 01\n3F800000 40000000 40400000 00\n", 1, "one field fewer than line 2"),
        ("3F800000,,40400000,01\n", 1, "a field is empty"),
        ("1.0 2.0 3.0\n" + GOOD, 1, "'1.0' in field 1 is a value"),
        (GOOD + "1 -2 -1\n", 2, "'-2' in field 2 is a value"),
        (GOOD + "0x1.8p+0 0 0\n", 2, "is a value"),
        (GOOD + "3,81E+07 0\n", 2, "is a value"),
        ("nan inf nan\n" + GOOD, 1, "is a value"),
        ("FF80000G 40000000 40400000\n" + GOOD, 1, "'FF80000G' in field 1 is not a hex number"),
        ("FF80000G FF80000G FF80000G\n" + GOOD, 1, "not a hex number"),
        ("error 40000000 40400000\n" + GOOD, 1, "not a hex number"),
        ("case one: " + GOOD, 1, "not a hex number"),
        (GOOD + "simulation finished\n", 2, "put # before"),
        ("3C00 3C00 4000\n0001 0001 0002\n", 2, "padded to half the 8 digits of a float"),
        ("a b c\n" + GOOD, 1, "may be a header or a case"),
        ("result,a,b\n" + GOOD, 1, "another order"),
        ("src1 src0 result\n" + GOOD, 1, "another order"),
        ("title\n" * 21 + GOOD, 21, "not a hex number"),
        (GOOD + "@6\n" + GOOD, 2, "the address '@6' does not follow"),
        (GOOD + GOOD[:-4], 2, "cut off in the number '40400'"),
        (GOOD + GOOD[:17], 2, "found 2; the file seems cut off"),
        (CLEAN.encode("utf-16"), 1, "UTF-16"),
        (CLEAN.encode("utf-16-le"), 1, "UTF-16"),
        (CLEAN.encode("utf-16-be"), 1, "UTF-16"),
        (GOOD + "\0" * 100, 2, "binary"),
        (GOOD + "#" * (MAX_LINE_BYTES + 1) + "\n", 2, "longer than the limit of 65,536 bytes"),
        (GOOD + " " * (4 * reading.BUFFER_BYTES), 2, "longer than the limit"),
    ],
    ids=lambda value: ascii(value)[-40:],
)
def test_a_bad_line_is_named_with_its_cause(content, line, cause):
    with pytest.raises(InputError, match=f"^cases.txt:{line}: .*{re.escape(cause)}"):
        read_all(content)


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("Compare.int8.lt", "01 02 1", "01 02 2"),
        ("Exp.half.hw.masked", "0000 1 3C00", "0000 2 3C00"),
        ("PairReduceElem.half.sum.masked", "0000 0000 3 0000", "0000 0000 4 0000"),
        ("Cast.int4x2-half", "F BC00", "1F BC00"),
        ("Cast.int64-float.rint", "F" * 16 + " BF800000", "1" + "F" * 16 + " BF800000"),
    ],
)
def test_a_number_must_fit_its_bits(name, good, bad):
    with pytest.raises(InputError, match=r":501: .* is too wide"):
        read_all(f"{good}\n" * 500 + f"{bad}\n" + f"{good}\n" * 500, name)


def test_a_missing_field_is_found_among_narrow_results_that_look_like_flags():
    with pytest.raises(InputError, match=":301: one field fewer than line 602"):
        read_all("40 40 80\n" * 300 + "40 80 01\n" + "40 40 80\n" * 300 + "40 40 80 01\n", "Add.int8.hw")


def test_headings_are_reported_and_counted_as_lines():
    reader = reader_of("Adder results\r\n\r\na b result\r\n" + GOOD)
    assert reader.read(5).lines.tolist() == [4]
    assert reader.headings == [1, 3]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("buffer_bytes", [61, 64, 1000, 4099])
def test_cases_and_lines_do_not_depend_on_where_the_buffer_ends(monkeypatch, buffer_bytes, line_end):
    monkeypatch.setattr(reading, "BUFFER_BYTES", buffer_bytes)
    generator = random.Random(buffer_bytes)
    text, cases, lines = [], [], []
    for _ in range(1500):
        if generator.random() < 0.01:
            text.append(generator.choice(["", "// note"]))
        cases.append([generator.getrandbits(32) for _ in range(3)])
        style = "{:08X}" if generator.random() < 0.99 else "{:x}"
        text.append(" ".join(map(style.format, cases[-1])))
        lines.append(len(text))
    assert read_all(line_end.join(text) + line_end, step=257) == (cases, lines)


def test_any_damaged_byte_is_an_error_or_reads_as_python_reads_it():
    line = b"3C00 ABCD 0a19 01\n"
    for position in range(len(line) - 1):
        for byte in set(range(256)) - set(b"\r\n"):
            damaged = line[:position] + bytes([byte]) + line[position + 1 :]
            try:
                rows, _ = read_all(line * 2 + damaged + line, "Add.half.hw")
            except InputError:
                continue
            fields = re.findall(rb'[^\s,;|"]+', damaged.split(b"#")[0].replace(b"_", b""))
            assert rows[2:-1] == ([[int(field, 16) for field in fields[:3]]] if fields else []), damaged


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("Add.half.hw", b"3C00 ABCD 0a19 01\n"),
        ("Add.half.hw", b"0x3C00,0xABCD,0X0a19 # 1\r\n"),
        ("Add.int8.hw", b"40,40,80\r"),
        ("Add.int8.hw", b"40,,40,80\n"),
        ("Compare.int8.lt", b"01 02 1\n"),
    ],
)
def test_a_run_of_like_lines_reads_as_it_does_one_line_at_a_time(name, line):
    def outcome(content, step):
        try:
            return read_all(content, name, step)
        except InputError as error:
            return str(error)

    for position in range(len(line)):
        for byte in b"012fGx_ #@/:`\r\n\xb0":
            damaged = line[:position] + bytes([byte]) + line[position + 1 :]
            content = line * 3 + damaged + line * 2
            assert outcome(content, 1000) == outcome(content, 1), damaged


def test_a_crlf_that_ends_a_run_of_cr_lines_is_one_line_end():
    for run in (5, 129, 130):
        assert read_all(GOOD.replace("\n", "\r") * run + "\n" + GOOD)[1] == list(range(1, run + 2))


@pytest.mark.parametrize(
    ("name", "content", "want"),
    [
        ("Exp.float.hw", b"\x00\x00\x80\x3f\x01\x00\x00\x00", [[0x3F800000, 1]]),
        ("Cast.half-int4x2.rint.sat", b"\x21", [[1, 2]]),
        ("Compare.int8.lt", b"\x01\x00", [[1, 0]]),
        ("Add.complex32.sw-0ulp", b"\x00\x3c\x00\x40\x01\x00\x02\x00", [[[0x3C00, 0x4000], [1, 2]]]),
        ("Reduce.half.max", b"\x00\x3c\x7f\x00\x00\x40\x01\x00", [[0x3C00, 0x4000], [127, 1]]),
    ],
)
def test_binary_results_are_dense_and_little_endian(name, content, want):
    reader = BinaryReader(io.BytesIO(content), Path("r.bin"), LineLayout(SPEC.claim(name).results))
    assert reader.size(2) == len(content)
    assert [array.tolist() for array in reader.read(2).arrays] == want
    assert not reader.read(1)


def test_a_binary_comparison_must_be_0_or_1():
    reader = BinaryReader(
        io.BytesIO(b"\x01\xff"), Path("r.bin"), LineLayout(SPEC.claim("Compare.int8.lt").results)
    )
    with pytest.raises(InputError, match="byte 1 is FF"):
        reader.read(2)
