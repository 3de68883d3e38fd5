"""As much of torch as it takes to get device memory. Importing torch_npu adds the `npu` backend."""

__version__ = "stand-in"
uint8 = "uint8"
backends = {}


def empty(size, *, dtype, device):
    if dtype != uint8:
        raise TypeError("the stand-in holds only bytes")
    kind, _, index = device.partition(":")
    return backends[kind](size, int(index or 0))
