"""How well a model does, as sums over examples. No torch."""
