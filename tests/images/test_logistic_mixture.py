import math

import pytest
import torch

from dualsl.models.images.logistic_mixture import draw, log_prob


def component(logit=0.0, means=(0, 0, 0), log_scales=(0, 0, 0), couplings=(0, 0, 0)):
    return torch.tensor([logit, *means, *log_scales, *couplings], dtype=torch.float32)


def mixture(*components):
    return torch.stack(components, 1).flatten()


def log_probs(parameters, pixels):
    pixels = torch.as_tensor(pixels).to(torch.uint8)
    return log_prob(parameters.expand(len(pixels), -1), pixels)


def textbook_probability(components, pixel):
    """Equations 2 and 3 of Salimans et al. (2017), in double precision."""
    red, green, _ = colours = [2 * value / 255 - 1 for value in pixel]
    total = normaliser = 0.0
    for logit, *rest in (values.tolist() for values in components):
        alpha, beta, gamma = map(math.tanh, rest[6:])
        means = rest[0], rest[1] + alpha * red, rest[2] + beta * red + gamma * green
        mass = math.exp(logit)
        for value, colour, mean, log_scale in zip(pixel, colours, means, rest[3:6], strict=True):
            lower, upper = (
                1 / (1 + math.exp((mean - edge) / math.exp(log_scale)))
                for edge in (colour - 1 / 255, colour + 1 / 255)
            )
            mass *= (1 if value == 255 else upper) - (0 if value == 0 else lower)
        total += mass
        normaliser += math.exp(logit)
    return total / normaliser


@pytest.mark.parametrize("pixel", [(0, 0, 0), (255, 255, 255), (0, 128, 255), (1, 254, 77)])
def test_log_prob_equals_the_published_formula(pixel):
    components = list(torch.randn(3, 10))
    expected = math.log(textbook_probability(components, pixel))
    assert log_probs(mixture(*components), [pixel]).item() == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("channel", range(3))
@pytest.mark.parametrize("log_scale", [-100, -7, -3, 0, 5, 100])
@pytest.mark.parametrize("mean", [-3, -1, 0.3, 1, 3])
def test_the_256_bins_sum_to_one_with_finite_gradients(channel, log_scale, mean):
    # The other two channels are certain to be 0, so this one's bins hold all of the mass.
    means, log_scales = [-9] * 3, [-7] * 3
    means[channel], log_scales[channel] = mean, log_scale
    parameters = mixture(
        component(0.5, means, log_scales, (0.3, -0.2, 0.1)), component(-1, means, log_scales)
    ).requires_grad_()
    pixels = torch.zeros(256, 3)
    pixels[:, channel] = torch.arange(256)
    scores = log_probs(parameters, pixels)
    scores.sum().backward()
    assert scores.exp().sum().item() == pytest.approx(1, abs=1e-4)
    assert scores.isfinite().all()
    assert parameters.grad.isfinite().all()


def test_log_scales_stop_at_minus_seven():
    below, at, above = (
        log_probs(component(log_scales=[scale] * 3), [(128, 128, 128)]) for scale in (-9, -7, -6.9)
    )
    assert below == at != above


def test_half_precision_parameters_are_scored_in_fp32():
    parameters, pixels = torch.randn(20).bfloat16(), torch.randint(256, (50, 3))
    with torch.autocast("cpu", torch.bfloat16):
        scores = log_probs(parameters, pixels)
    assert torch.equal(scores, log_probs(parameters.float(), pixels))


def test_draws_follow_the_scored_distribution():
    # Scales under a bin's width and strong couplings expose any slip in rounding or clipping.
    parameters = mixture(
        component(0.7, (0.1, -0.2, 0.3), (-6, -6.5, -6), (2, -1, 1.5)),
        component(0.0, (1.0, 0.0, -1.0), (-5, -9, -5.5), (-2, 0.5, 0.5)),
    )
    count = 100_000
    pixels = draw(parameters.expand(count, -1), torch.rand(count, 4))
    distinct, counts = pixels.unique(dim=0, return_counts=True)
    expected = count * log_probs(parameters, distinct).exp()
    assert expected.sum() > 0.995 * count
    assert ((counts - expected).abs() < 5 * expected.sqrt() + 3).all()


def test_the_extremes_of_the_noise_give_black_and_white():
    parameters = mixture(component(), component(), component()).expand(2, -1)
    noise = torch.tensor([[0.0] * 4, [1 - 2**-24] * 4])
    assert draw(parameters, noise).tolist() == [[0] * 3, [255] * 3]


def test_a_temperature_narrows_each_component_and_keeps_their_odds():
    """Grey pixels. The components have odds of 3 to 1, means of ∓0.5, and scales of 0.02."""
    parameters = torch.tensor([3.0, 1, 1, 1, 0.02, 0.02]).log()
    parameters[2:4] = torch.tensor([-0.5, 0.5])
    noise = torch.rand(40_000, 2, generator=torch.Generator().manual_seed(0))
    pixels = draw(parameters.expand(len(noise), -1), noise, temperature=0.5).float() / 127.5 - 1
    assert (pixels < 0).float().mean().item() == pytest.approx(0.75, abs=0.01)
    assert pixels[pixels < 0].std().item() == pytest.approx(0.01 * torch.pi / 3**0.5, rel=0.05)
