"""Random numbers for sampling that do not depend on how the samples are batched."""

import numpy as np
import torch
from torch import Tensor


def noise_by_row(rows: int, shape: tuple[int, ...], seed: int) -> Tensor:
    """Uniform in [0, 1): [rows, *shape]. Row n gets the stream of `seed` + n."""
    streams = map(np.random.default_rng, range(seed, seed + rows))
    return torch.from_numpy(np.stack([stream.random(shape, np.float32) for stream in streams]))
