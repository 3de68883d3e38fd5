"""What is under test. Nothing here may import the oracles."""

from regulp.targets.protocol import Check, SetupError, Target, TargetError, UnsupportedError

__all__ = ["Check", "SetupError", "Target", "TargetError", "UnsupportedError"]
