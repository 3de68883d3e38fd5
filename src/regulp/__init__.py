"""ULP-accuracy conformance suite for the Reg vector instructions of the Ascend 950PR/950DT."""

__version__ = "0.2.0"
