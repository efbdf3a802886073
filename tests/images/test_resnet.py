import pytest
import torch

from dualsl.models.images.resnet import ResNet


@pytest.mark.parametrize(("depth", "expected"), [(32, 464_154), (110, 1_727_962)])
def test_parameter_counts_are_the_published_ones(depth, expected):
    assert sum(parameter.numel() for parameter in ResNet(depth, 10).parameters()) == expected


@pytest.mark.parametrize("side", [7, 8, 32])
def test_logits_do_not_depend_on_the_batch_size(side):
    model = ResNet(8, classes=3, width=4).eval()
    images = torch.randint(256, (10, 3, side, side), dtype=torch.uint8)
    assert model(images).shape == (10, 3)
    torch.testing.assert_close(torch.cat([model(part) for part in images.split(3)]), model(images))
