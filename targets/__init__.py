"""What is under test. Nothing here may import the oracles."""

from regulp.targets.protocol import (
    Check,
    Device,
    PlacedResults,
    Route,
    SetupError,
    Target,
    TargetError,
    UnsupportedError,
)

__all__ = [
    "Check",
    "Device",
    "PlacedResults",
    "Route",
    "SetupError",
    "Target",
    "TargetError",
    "UnsupportedError",
]
