"""Turns operands and results into measurements. Nothing here touches pytest, files or processes."""
