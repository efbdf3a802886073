"""Random crops and flips for a whole batch at once."""

import torch
import torch.nn.functional as F
from torch import Tensor


def augment(images: Tensor, padding: int = 4, flip: bool = True) -> Tensor:
    """Crop each of `images` [N, C, H, W] from a black border, and with `flip` mirror half of them.

    The result has the same shape and type. Randomness comes from torch's global generator.
    """
    count, _, height, width = images.shape
    device = images.device
    top, left = torch.randint(2 * padding + 1, (2, count, 1), device=device)
    rows = top + torch.arange(height, device=device)
    columns = left + torch.arange(width, device=device)
    mirrored = torch.rand(count, 1, device=device) < 0.5 * flip
    columns = torch.where(mirrored, columns.flip(1), columns)
    padded = F.pad(images, (padding,) * 4).permute(0, 2, 3, 1)
    examples = torch.arange(count, device=device)
    crops = padded[examples[:, None, None], rows[:, :, None], columns[:, None, :]]
    return crops.permute(0, 3, 1, 2)
