import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from toolchain_support import SPEC, started

from regulp.targets import TargetError, UnsupportedError
from regulp.targets.ascend.building import Builder
from regulp.targets.ascend.kernels import kernel_for
from regulp.targets.ascend.toolkit import Compiler

ADD, SUB, MUL, MULS = (
    kernel_for(SPEC.claim(name)) for name in ("Add.half.hw", "Sub.half.hw", "Mul.half.hw", "Muls.int8.hw")
)


@pytest.fixture
def compiled(standins, tmp_path, monkeypatch):
    """The launchers of each compilation so far."""
    log = tmp_path / "compiled"
    log.touch()
    monkeypatch.setenv("STANDIN_COMPILER_LOG", str(log))
    return lambda: [line.split() for line in log.read_text().splitlines()]


def builder(*flags):
    return Builder(Compiler.find(flags), Path("cache").resolve())


def test_workers_build_a_batch_once_and_any_later_selection_finds_it(compiled):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda each: each.build([ADD, SUB]), [builder() for _ in range(3)]))
    builder().build([SUB, MUL])
    assert builder().library(ADD) == builder().library(SUB)
    assert compiled() == [[ADD.launcher, SUB.launcher], [MUL.launcher]]


def test_a_deleted_library_is_built_again(compiled):
    builder().library(ADD).unlink()
    assert builder().library(ADD).exists()


def test_source_flags_versions_and_headers_each_decide_the_cache(compiled, standins, monkeypatch):
    home = shutil.copytree(standins, Path("moved").resolve(), ignore=shutil.ignore_patterns("cache"))
    libraries = {builder().library(ADD)}
    monkeypatch.setenv("ASCEND_HOME_PATH", str(home))
    assert builder().library(ADD) in libraries
    libraries.add(builder().library(replace(ADD, text=ADD.text + "\n")))
    libraries.add(builder("-DOTHER").library(ADD))
    libraries.add(Builder(replace(Compiler.find([]), version="later"), Path("cache")).library(ADD))
    for file in ("compiler/version.info", "asc/include/basic_api/standin_reg.h"):
        (home / file).write_text(
            (home / file).read_text().replace("stand-in", "9.2").replace("The Reg", "Reg")
        )
        libraries.add(builder().library(ADD))
    assert len(libraries) == len(compiled()) == 6


def test_a_kernel_that_does_not_compile_is_an_error_for_itself_alone(compiled):
    broken, each = replace(SUB, text=SUB.text.replace("R::Sub<", "R::Subtract<")), builder()
    each.build([ADD, broken, MUL])
    assert each.library(ADD).exists()
    assert each.library(MUL).exists()
    with pytest.raises(TargetError, match=r"did not compile.*\n.*error.*Subtract"):
        each.library(broken)


def test_eight_bit_muls_is_unsupported_only_where_the_compiler_refuses_its_type(compiled):
    for _ in range(2):
        with pytest.raises(UnsupportedError, match="data type is not supported"):
            builder().library(MULS)
    assert compiled() == [[MULS.launcher]]
    with pytest.raises(TargetError, match="did not compile"):
        builder("-fno-such-flag").library(MULS)
    assert builder().library(replace(MULS, text=MULS.text.replace("R::Muls<", "R::Adds<"))).exists()


def test_identity_follows_the_templates_and_not_the_selection_or_worker(standins, edit_template, monkeypatch):
    monkeypatch.setenv("STANDIN_DEVICES", "2")
    with started("ascend", ["Add.half.hw"]) as first, started("ascend", ["Mul.half.hw"], worker=1) as second:
        identity = first.identity()
        assert second.identity() == identity
        assert str(standins) not in str(identity)
        edit_template("instruction.asc.j2", "src0, src1", "src1, src0")
        assert first.identity()["kernels"] != identity["kernels"]


@pytest.mark.parametrize(
    ("flags", "lines"),
    [
        (["-Iinclude"], '#include "outer.h"'),
        (["-I", "include"], "#include <outer.h>"),
        (["-isystem", "include"], "#define HEADER <outer.h>\n#include HEADER"),
        (["-iquote", "include", '-DHEADER="outer.h"'], "#include HEADER"),
        (["-include", "include/outer.h"], ""),
        ([], "#include <outer.h>"),
    ],
)
def test_a_header_that_flags_or_cpath_lead_to_decides_the_cache(compiled, monkeypatch, flags, lines):
    if not flags:
        monkeypatch.setenv("CPATH", "include")
    Path("include").mkdir()
    Path("include/outer.h").write_text('\ufeff#include "../inner.h"\n')
    Path("inner.h").write_text('#pragma once\n#include "include/outer.h"\n')
    own = replace(ADD, text=f"{lines}\n{ADD.text}", is_own=True)
    before = builder(*flags).library(own)
    Path("include/unused.h").touch()
    assert builder(*flags).library(own) == before
    Path("inner.h").write_text("#error edited\n")
    with pytest.raises(TargetError, match="edited"):
        builder(*flags).library(own)
