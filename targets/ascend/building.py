"""Builds kernels in batches, into a cache that workers and separate runs share.

A batch is one shared library. Each kernel has a link to it, named by a digest of all that went into that
kernel alone, so a later run finds it whatever it selects.
"""

import os
import re
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from threading import Event

from filelock import FileLock, Timeout

from regulp.targets.ascend.headers import included_texts
from regulp.targets.ascend.kernels import Kernel, digest, source_file
from regulp.targets.ascend.toolkit import Compiler, cann_version
from regulp.targets.protocol import TargetError, UnsupportedError

BATCH_KERNELS = 32
_MOST_COMPILERS = 8
_TYPE_REFUSED = re.compile("error: .*data type is not supported.*")


class Builder:
    def __init__(self, compiler: Compiler, folder: Path) -> None:
        self.compiler = compiler
        self.included = cache(partial(included_texts, flags=compiler.flags))
        """Returns the user's headers that a source reaches. They are read once, so its key cannot change."""
        versions = compiler.version, compiler.headers, cann_version()
        self.toolchain = digest(*versions, *compiler.flags, *self.included(source_file([])))
        self._cache = folder
        self._failures: dict[Kernel, TargetError] = {}
        self._cancelled = Event()

    def build(self, kernels: Sequence[Kernel]) -> None:
        """Compile the kernels that the cache lacks. One that fails is remembered for `library` to report."""
        self._cache.mkdir(parents=True, exist_ok=True)
        # Batches are cut before the cache is consulted, so that all workers cut and lock the same ones.
        ordinary = [kernel for kernel in kernels if not (kernel.rejection_expected or kernel.is_own)]
        batches = [ordinary[i : i + BATCH_KERNELS] for i in range(0, len(ordinary), BATCH_KERNELS)]
        batches += [[kernel] for kernel in kernels if kernel.rejection_expected or kernel.is_own]
        with ThreadPoolExecutor(min(_MOST_COMPILERS, os.cpu_count() or 1)) as pool:
            try:
                list(pool.map(self._build_once, batches))
            except BaseException:
                self._cancelled.set()
                raise

    def library(self, kernel: Kernel) -> Path:
        if self._is_missing(kernel):
            self.build([kernel])
        link = self._path([kernel], ".link")
        if link.exists():
            return link.resolve()
        if kernel in self._failures:
            raise TargetError(f"the kernel did not compile: {self._failures[kernel]}")
        message = self._path([kernel], ".rejected").read_text(encoding="utf-8")
        raise UnsupportedError(
            f"the precision table lists 8-bit Muls, but the vendor's headers refuse it ({message})"
        )

    def _path(self, kernels: Sequence[Kernel], suffix: str) -> Path:
        headers = (text for kernel in kernels if kernel.is_own for text in self.included(kernel.text))
        return self._cache / f"{digest(self.toolchain, source_file(kernels), *headers)}{suffix}"

    def _is_missing(self, kernel: Kernel) -> bool:
        link = self._path([kernel], ".link")
        return not (link.exists() or link.with_suffix(".rejected").exists() or kernel in self._failures)

    def _build_once(self, batch: Sequence[Kernel]) -> None:
        while any(map(self._is_missing, batch)) and not self._cancelled.is_set():
            try:
                with FileLock(self._path(batch, ".lock"), timeout=1):
                    self._build_or_halve([kernel for kernel in batch if self._is_missing(kernel)])
            except Timeout:
                continue
            return

    def _build_or_halve(self, batch: Sequence[Kernel]) -> None:
        if not batch or self._cancelled.is_set():
            return
        source, library = self._path(batch, ".asc"), self._path(batch, ".so")
        # Files enter the cache by renaming, so that an interrupted build leaves none half written.
        with tempfile.TemporaryDirectory(dir=self._cache) as folder:
            draft = Path(folder, "draft")
            draft.write_text(source_file(batch), encoding="utf-8")
            draft.replace(source)
            try:
                self.compiler.compile(source, draft, self._cancelled)
            except TargetError as error:
                if len(batch) > 1:
                    self._build_or_halve(batch[: len(batch) // 2])
                    self._build_or_halve(batch[len(batch) // 2 :])
                elif batch[0].rejection_expected and (refusal := _TYPE_REFUSED.search(str(error))):
                    draft.write_text(refusal[0], encoding="utf-8")
                    draft.replace(self._path(batch, ".rejected"))
                else:
                    self._failures[batch[0]] = error
                return
            draft.replace(library)
            for kernel in batch:
                draft.symlink_to(library.name)
                draft.replace(self._path([kernel], ".link"))
