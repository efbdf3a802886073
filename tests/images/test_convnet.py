import pytest
import torch

from dualsl.data.dataset import Batch
from dualsl.models.images.convnet import ConvNet


def batch_of(count, channels=3, side=8):
    """Smooth images, whose neighbouring pixels are alike."""
    images = torch.randint(200, (count, 1, 1, 1)) + torch.randint(50, (count, channels, side, side))
    return Batch(torch.arange(count), images.byte(), torch.zeros(count, dtype=torch.long))


def test_the_first_layer_whitens_the_training_patches():
    model, batch = ConvNet(2, 3, 8, 4, 0, False), batch_of(200)
    model.initialise(batch)
    patches = torch.nn.functional.conv2d((batch.x - 120.0) / 64, model.whitening[:12], stride=2)
    values = patches.transpose(0, 1).flatten(1)
    torch.testing.assert_close(values @ values.T / values.size(1), torch.eye(12), atol=0.02, rtol=0)


@pytest.mark.parametrize("flip", [True, False])
def test_it_treats_mirror_images_alike_only_if_it_may_flip(flip):
    model, batch = ConvNet(2, 3, 8, 4, 0, flip).eval(), batch_of(5)
    mirrored = batch._replace(x=batch.x.flip(3))
    assert torch.allclose(model.logits(batch), model.logits(mirrored), atol=1e-5) == flip


@pytest.mark.parametrize(("channels", "side", "depth"), [(1, 4, 8), (3, 8, 14), (1, 28, 8)])
def test_it_trains_on_one_blank_image_of_any_size(channels, side, depth):
    model, batch = ConvNet(2, channels, depth, 4, 1, True), batch_of(1, channels, side)
    batch.x.zero_()
    model.initialise(batch)
    model.log_prob(batch).sum().backward()
    assert all(weight.grad.isfinite().all() for weight in model.parameters())
    assert sum(weight.ndim > 1 for weight in model.parameters()) + 1 == depth
