"""What the right answer is: mpmath, and the certified fast path."""
