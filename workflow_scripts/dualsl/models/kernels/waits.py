"""Reading a GPU's result makes Python wait for it, and then leaves the GPU without work."""

import torch

POSITIONS_A_WAIT = 8


def drops_finished(position: int, device: torch.device) -> bool:
    """Whether decoding looks now for the rows that it can leave out. No result depends on it."""
    return device.type == "cpu" or position % POSITIONS_A_WAIT == 0
