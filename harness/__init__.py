"""Drives a run: its plan and execution, the pytest plugin, vector files and the command line."""
