"""Faster forms of torch's own layers, mostly for a CPU."""
