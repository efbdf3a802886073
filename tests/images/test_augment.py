from collections import Counter
from itertools import product

import numpy as np
import pytest
import torch

from dualsl.models.images.augment import augment

IMAGE = np.arange(1, 73, dtype=np.uint8).reshape(3, 4, 6)


@pytest.mark.parametrize("padding", [0, 1, 2])
def test_every_crop_and_flip_is_equally_likely_and_nothing_else_occurs(padding):
    padded = np.pad(IMAGE, [(0, 0), (padding, padding), (padding, padding)])
    offsets = range(2 * padding + 1)
    expected = {
        padded[:, top : top + 4, left : left + 6][:, :, ::direction].tobytes()
        for top, left, direction in product(offsets, offsets, (1, -1))
    }
    images = torch.from_numpy(IMAGE).expand(200 * len(expected), -1, -1, -1)
    counts = Counter(image.tobytes() for image in augment(images, padding).numpy())
    assert set(counts) == expected
    assert all(140 < count < 260 for count in counts.values())


def test_images_keep_their_order():
    images = torch.arange(20, dtype=torch.uint8).view(20, 1, 1, 1).expand(-1, 3, 8, 8)
    assert augment(images).amax((1, 2, 3)).tolist() == list(range(20))


def test_the_global_seed_fixes_the_result():
    images = torch.from_numpy(IMAGE).expand(20, -1, -1, -1)
    state = torch.get_rng_state()
    first = augment(images)
    torch.set_rng_state(state)
    assert torch.equal(augment(images), first)
