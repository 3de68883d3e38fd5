"""`regulp check --claim` on `.bin` and `.npy` files."""

from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from toolchain_support import SPEC, smoke_batch

from regulp.formats import pack_nibbles
from regulp.harness.vectors.dumps import read_dumps
from regulp.targets.emulator import Emulator

X = np.arange(1, 7, dtype=np.float32).reshape(2, 3)
ADD = "Add.float.hw"


def saved(**arrays):
    """`x_npy=array` is saved as x.npy."""
    names = [name.replace("_", ".") for name in arrays]
    for name, array in zip(names, arrays.values(), strict=True):
        if isinstance(array, bytes):
            Path(name).write_bytes(array)
        else:
            with Path(name).open("wb") as file:
                np.save(file, array) if name.lower().endswith(".npy") else array.tofile(file)
    return names


@pytest.mark.parametrize(
    "name",
    [
        "Axpy.half.hw",
        "Cast.int4x2-half",
        "Cast.half-int4x2.rint.sat",
        "Compare.int8.lt",
        "Add.complex32.sw-0ulp",
        "Reduce.half.max.masked",
        "Duplicate.fp4x2_e2m1.sw",
    ],
)
@pytest.mark.parametrize("suffix", ["bin", "npy"])
def test_every_shape_of_case_is_read_back_in_batches(regulp, name, suffix):
    claim = SPEC.claim(name)
    operands = smoke_batch(claim).operands
    arrays = [*operands, *Emulator().run(claim, operands)]
    stored = {
        f"{field.name}_{suffix}": pack_nibbles(array) if (field.format.bits, suffix) == (4, "bin") else array
        for field, array in zip(claim.operands + claim.results, arrays, strict=True)
    }
    batches = [batch for _, batch in read_dumps(claim, list(map(Path, saved(**stored))), 50)]
    for parts, array in zip(zip(*batches, strict=True), arrays, strict=True):
        np.testing.assert_array_equal(np.concatenate(parts), array, strict=True)


BF16 = X.astype(ml_dtypes.bfloat16)
COMPLEX = (X + 1j * X[::-1]).astype(np.complex64)
RIGHT = {
    "raw": (ADD, {"x_bin": X, "y_bin": X, "z_BIN": 2 * X}),
    "mixed shapes and bits": (ADD, {"x_npy": X, "y_npy": X.view("u4").ravel(), "z_npy": 2 * X[None]}),
    "column order": (ADD, {"x_npy": np.asfortranarray(X), "y_npy": X, "z_bin": 2 * X}),
    "big-endian": (ADD, {"x_npy": X.astype(">f4"), "y_npy": X, "z_bin": 2 * X}),
    "one scalar": ("Muls.float.hw", {"x_bin": X, "s_npy": np.float32(3), "z_bin": 3 * X}),
    "bfloat16": ("Add.bfloat16.hw", {"x_npy": BF16, "y_npy": BF16.view("i2"), "z_bin": BF16 + BF16}),
    "complex": (
        "Add.complex64.sw-0ulp",
        {"x_npy": np.asfortranarray(COMPLEX), "y_npy": COMPLEX.astype(">c8"), "z_bin": 2 * COMPLEX},
    ),
    "bool": ("Compare.int8.lt", {"x_npy": X.astype("i1"), "y_bin": X[::-1].astype("i1"), "z_npy": X < 4}),
}


@pytest.mark.parametrize(("name", "files"), RIGHT.values(), ids=RIGHT)
def test_arrays_as_people_save_them_pass(regulp, name, files):
    ran = regulp("check", "--claim", name, *saved(**files))
    assert (ran.status, ran.claims[name]["checked"]) == (0, 6)


def test_an_odd_number_of_packed_values_leaves_half_a_byte(regulp):
    ran = regulp("check", "--claim=Cast.int4x2-half", *saved(x_bin=b"\x21\x03", z_bin=np.float16([1, 2, 3])))
    assert (ran.status, ran.claims["Cast.int4x2-half"]["checked"]) == (0, 3)


def test_a_failure_in_a_later_batch_names_its_index(regulp):
    x = np.arange(70_001, dtype=np.float32)
    sums = 2 * x
    sums[-1] += 1
    ran = regulp("check", "--claim", ADD, *saved(x_bin=x, y_npy=x, z_bin=sums))
    assert ran.status == 1
    assert [case["place"] for case in ran.failures(ADD)] == [{"file": "z.bin", "index": "70000"}]


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ({}, "takes 3 files (src0, src1, result), not 2"),
        ({"z_bin": X, "w_bin": X}, "not 4"),
        ({"z_bin": X[0]}, "y.npy has 6 (src1, float); z.bin has 3 (result, float)"),
        ({"z_bin": X.astype("f8")}, "z.bin has 12"),
        ({"z_bin": b"12345"}, "z.bin: 5 bytes is no whole number of float elements"),
        ({"z_bin": b""}, "z.bin: the file has no cases"),
        ({"z_npy": X.astype("f8")}, "z.npy: the array is float64, but result is float: save it as float32"),
        ({"z_npy": X.astype("i4")}, "the array is int32"),
        ({"z_npy": X.reshape(3, 2)}, "z.npy: its shape is (3, 2), but y.npy has (2, 3)"),
        ({"z_npy": X.astype(object)}, "z.npy: NumPy cannot load"),
        ({"z_npy": b"\x93NUMPY\x01\x00\x08\x00{'descr"}, "z.npy: NumPy cannot load"),
        ({"z_npy": X.tobytes()}, "z.npy: the file has no .npy header"),
        ({"z_txt": b"0\n"}, "z.txt: several files must all be .bin or .npy"),
    ],
)
def test_a_wrong_file_is_named(regulp, last, message):
    ran = regulp("check", "--claim", ADD, *saved(x_bin=X, y_npy=X, **last))
    assert (ran.status, ran.verdicts) == (2, {ADD: "ERROR"})
    assert message in ran.problem(ADD)


def test_a_cut_off_or_missing_file_and_a_wide_flag_are_named(regulp):
    names = saved(x_npy=X.astype("i1"), y_npy=X.astype("i1"), z_bin=b"\0\0\xff\0\0\0")
    name = "Compare.int8.lt"
    assert "z.bin: element 2 is FF" in regulp("check", "--claim", name, *names).problem(name)
    assert "w.bin: No such file" in regulp("check", "--claim", name, *names[:2], "w.bin").problem(name)
    Path("y.npy").write_bytes(Path("y.npy").read_bytes()[:-1])
    assert "y.npy: NumPy cannot load" in regulp("check", "--claim", name, *names).problem(name)
