import pytest
import torch

from dualsl.models.images.logistic_mixture import draw
from dualsl.models.images.pixelcnn import PixelCNN
from dualsl.models.images.sampling import fill_in, sample
from dualsl.models.noise import noise_by_row

NEEDS_GPU = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")]


def perturbed_model(blocks=1, classes=3, layout=0):
    """No gain or bias is left at a value that would hide a slip."""
    model = PixelCNN(blocks, 6, mixtures=2, classes=classes, layout=layout)
    for parameter in model.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
    return model


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=NEEDS_GPU)])
@pytest.mark.parametrize(
    ("blocks", "side", "classes", "batch", "layout"),
    [(1, 4, 0, 2, 5), (2, 12, 3, 3, 5), (1, 32, 3, 2, 0)],
)
def test_every_pixel_has_the_distribution_of_the_full_pass(
    blocks, side, classes, batch, layout, device
):
    model = perturbed_model(blocks, classes, layout).to(device)
    labels = torch.arange(batch, device=device)
    images = torch.randint(256, (batch, 3, side, side), dtype=torch.uint8, device=device)
    cached = []

    def copy_pixel(parameters, row, column):
        cached.append(parameters.clone())
        return images[:, :, row, column]

    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        assert torch.equal(fill_in(model, labels, side, copy_pixel), images)
        full = model.eval()(images, labels).flatten(2)
    torch.testing.assert_close(torch.stack(cached, 2), full, rtol=1e-4, atol=1e-4)


def test_a_layout_reaches_only_its_own_class_from_its_own_place_on():
    model, images = perturbed_model(layout=4).eval(), torch.zeros(2, 3, 4, 4, dtype=torch.uint8)
    before = model(images, torch.arange(2))
    model.layouts.weight.data.view(3, 4, 4, -1)[1, 3, 2] += 1
    changed = (model(images, torch.arange(2)) != before).any(1)
    assert changed[1, 3, 2] and not changed[0].any() and not changed[1, :3].any()


def test_samples_equal_naive_sampling_on_the_same_noise():
    model, labels = perturbed_model().eval(), torch.arange(3)
    noise = noise_by_row(3, (4, 4, 4), seed=1).permute(1, 2, 0, 3)
    images = torch.zeros(3, 3, 4, 4, dtype=torch.uint8)
    for row in range(4):
        for column in range(4):
            parameters = model(images, labels)[:, :, row, column].detach()
            images[:, :, row, column] = draw(parameters, noise[row, column])
    assert torch.equal(sample(model, labels, 4, seed=1), images)


def test_sampling_depends_only_on_its_seed_and_leaves_the_model_alone():
    model, labels = perturbed_model(), torch.arange(3)
    global_state = torch.get_rng_state()
    first, again, other = (sample(model, labels, 4, seed) for seed in (1, 1, 2))
    assert torch.equal(first, again)
    assert torch.equal(first[1:], sample(model, labels[1:], 4, seed=2))
    assert not torch.equal(first, other)
    assert torch.equal(torch.get_rng_state(), global_state)
    assert all(module.training for module in model.modules())
    model.log_prob(first, labels).sum().backward()
    assert all(parameter.grad is not None for parameter in model.parameters())
