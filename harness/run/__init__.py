"""Plans a run, executes its parts on a target, and keeps its checkpoint and record."""
