"""For code that autocast does not reach."""

import torch
from torch import Tensor


def autocast(tensor: Tensor) -> Tensor:
    """In the type that autocast gives matrix products, if it is on."""
    device = tensor.device.type
    on = torch.is_autocast_enabled(device)
    return tensor.to(torch.get_autocast_dtype(device)) if on else tensor
