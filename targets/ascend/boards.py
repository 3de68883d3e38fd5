"""Reads a device's serial number, driver and firmware from `npu-smi`, the driver's own tool."""

import re
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from regulp.targets.processes import describe_exit, output_of
from regulp.targets.protocol import TargetError

_FIELDS = {"serial number": "Serial Number", "driver": "Software Version", "firmware": "Firmware Version"}
_NO_VALUE = {"", "NA", "N/A"}
_SECONDS = 30


def board_facts(physical_numbers: Sequence[int | None]) -> list[dict[str, str]]:
    """Return each device's facts, with the reason in place of any that cannot be read."""
    try:
        boards = _boards_by_physical_number()
    except TargetError as error:
        return [_unknown(str(error)) for _ in physical_numbers]

    def facts(physical: int | None) -> dict[str, str]:
        if physical is None:
            return _unknown("the runtime does not give the device's physical number")
        if str(physical) not in boards:
            return _unknown(f"`npu-smi info -m` does not list physical device {physical}")
        try:
            printed = _npu_smi("-t", "board", "-i", boards[str(physical)])
        except TargetError as error:
            return _unknown(str(error))
        values = {name.strip(): value.strip() for name, value in re.findall(r"(?m)^([^:\n]+):(.*)", printed)}
        missing = _unknown("npu-smi does not show it")
        return {
            fact: missing[fact] if values.get(field, "") in _NO_VALUE else values[field]
            for fact, field in _FIELDS.items()
        }

    with ThreadPoolExecutor() as pool:
        return list(pool.map(facts, physical_numbers))


def _boards_by_physical_number() -> dict[str, str]:
    """Map physical device numbers to npu-smi's own, which differ from the runtime's in a container."""
    rows = [re.split(r"\s{2,}|\t", line.strip()) for line in _npu_smi("-m").splitlines()]
    header = next((row for row in rows if "NPU ID" in row), [])
    chips = [dict(zip(header, row, strict=True)) for row in rows if len(row) == len(header)]
    return {chip["Chip Phy-ID"]: chip["NPU ID"] for chip in chips if "Chip Phy-ID" in chip}


def _npu_smi(*arguments: str) -> str:
    if not (program := shutil.which("npu-smi")):
        raise TargetError("npu-smi is not on PATH")
    status, printed = output_of([program, "info", *arguments], _SECONDS)
    if status:
        raise TargetError(f"`npu-smi info {' '.join(arguments)}` {describe_exit(status)}: {printed}")
    return printed


def _unknown(reason: str) -> dict[str, str]:
    return dict.fromkeys(_FIELDS, f"unknown: {' '.join(reason.split())[:200]}")
