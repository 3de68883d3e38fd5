"""A stand-in for the driver's tool. As in a container, its numbers are not the runtime's."""

import os
import sys

boards = {str(4 + device): device for device in range(int(os.environ.get("STANDIN_DEVICES", "1")))}
match sys.argv[1:]:
    case ["info", "-m"]:
        rows = [(board, 0, 0, 2 * device + 1, "Ascend950PR") for board, device in boards.items()]
        for row in [("NPU ID", "Slot ID", "Chip ID", "Chip Phy-ID", "Chip Name"), *rows]:
            print("\t" + "".join(f"{cell:<31}" for cell in row))
    case ["info", "-t", "board", "-i", board] if board in boards:
        fields = {
            "NPU ID": board,
            "Serial Number": f"STANDIN{boards[board]:04}",
            "Software Version": "stand-in driver",
            "Firmware Version": "stand-in firmware",
            "PCIe Bus Info": "0000:61:00.0",
        }
        for name, value in fields.items():
            print(f"\t{name:<31}: {value}")
    case _:
        sys.exit("npu-smi: invalid parameter")
