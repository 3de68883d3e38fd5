"""The record of a run: verdicts, storing, merging and comparing."""
