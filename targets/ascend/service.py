"""The runner process of the device and the simulator: `service FOLDER (torch DEVICE | acl | count)`."""

import ctypes
import faulthandler
import json
import os
import sys
import threading
import time
import traceback
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count
from pathlib import Path

import numpy as np

from regulp.targets.ascend.images import POISON
from regulp.targets.ascend.transports import AclTransport, TorchTransport, Transport, import_torch
from regulp.targets.processes import pause
from regulp.targets.protocol import SetupError, TargetError

_WATCH_SECONDS = 0.5


def serve(folder: Path, arguments: Sequence[str]) -> None:
    transport = None
    for stem, request in _requests(folder):
        try:
            if transport:
                _launch(transport, request, stem)
                reply = "ok"
            elif arguments[0] == "count":
                reply = f"ok {import_torch().npu.device_count()}"
            else:
                transport = AclTransport() if arguments[0] == "acl" else TorchTransport(int(arguments[1]))
                reply = f"ok {json.dumps(transport.facts)}"
        except (SetupError, TargetError) as error:
            reply = f"error {error}"
        except Exception as error:
            traceback.print_exc()
            reply = f"error {type(error).__name__}: {error}"
        stem.with_suffix(".done").write_text(" ".join(reply.split()) + "\n", encoding="utf-8")


def _requests(folder: Path) -> Iterator[tuple[Path, dict[str, str]]]:
    for number in count():
        file, idle_since = folder / f"{number}.request", time.monotonic()
        while not file.exists():
            pause(idle_since)
        request = dict(line.split(" ", 1) for line in file.read_text(encoding="utf-8").splitlines())
        if request["action"] == "stop":
            return
        yield file.with_suffix(""), request


def _launch(transport: Transport, request: dict[str, str], stem: Path) -> None:
    launcher = getattr(_library(json.loads(request["library"])), request["launcher"])
    launcher.argtypes = [ctypes.c_uint32, *[ctypes.c_void_p] * 3, ctypes.c_uint32, ctypes.c_uint32]
    launcher.restype = None
    cores, tiles, registers, size = (int(request[key]) for key in ("cores", "tiles", "registers", "bytes"))
    output = transport.run(
        lambda stream, outputs, inputs: launcher(cores, stream, outputs, inputs, tiles, registers),
        np.fromfile(stem.with_suffix(".in"), np.uint8),
        np.full(size, POISON, np.uint8),
    )
    output.tofile(stem.with_suffix(".out"))


@cache
def _library(path: str) -> ctypes.CDLL:
    return ctypes.CDLL(path)


def _leave_with(folder: Path) -> None:
    """A wrapper may move this process out of the group that regulp ends, but the folder always goes."""
    while folder.exists():
        time.sleep(_WATCH_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    faulthandler.enable()
    threading.Thread(target=_leave_with, args=[Path(sys.argv[1])], daemon=True).start()
    serve(Path(sys.argv[1]), sys.argv[2:])
    # The vendor's model can crash or spin in its teardown, so there is none.
    os._exit(0)
