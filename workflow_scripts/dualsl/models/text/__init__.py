"""Models of token sequences, and how they decode."""
