import pytest
import torch
import torch.nn.functional as F

from dualsl.data.dataset import Batch
from dualsl.errors import UserError
from dualsl.models.images.generator import ImageModel
from dualsl.models.images.layers import NormalisedLayer, ShiftedConvolution, concat_elu, glu
from dualsl.models.images.pixelcnn import PixelCNN
from support import ROOT


def random_images(count, side=8):
    return torch.randint(256, (count, 3, side, side), dtype=torch.uint8)


@pytest.fixture
def model():
    model = PixelCNN(1, 8, mixtures=2, classes=10)
    model.initialise(random_images(10), torch.arange(10))
    return model.eval()


@pytest.mark.parametrize(("classes", "expected"), [(0, 53_659_080), (10, 53_863_880)])
def test_parameter_counts_are_the_published_ones(classes, expected):
    with torch.device("meta"):
        model = PixelCNN(5, 160, classes=classes)
    assert sum(parameter.numel() for parameter in model.parameters()) == expected


def test_a_pixel_depends_on_every_earlier_pixel_and_on_no_other():
    model = PixelCNN(2, 4, mixtures=2, dropout=0, classes=10)  # deep enough to see 8 pixels away
    # Image i of the batch probes the distribution of pixel i.
    images = random_images(64).float().requires_grad_()
    parameters = model(images, torch.arange(64) % 10).flatten(2)
    parameters.diagonal(dim1=0, dim2=2).square().sum().backward()
    depends = images.grad.abs().sum(1).flatten(1) > 0
    assert torch.equal(depends, torch.ones(64, 64, dtype=torch.bool).tril(-1))


@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize(("kernel", "padding"), [((2, 3), (1, 1, 1, 0)), ((2, 2), (1, 0, 1, 0))])
def test_shifted_convolutions_equal_the_published_padding(kernel, padding, stride):
    layer, features = ShiftedConvolution(3, 5, kernel, stride), torch.randn(2, 3, 4, 8)
    weight = F.normalize(layer.direction, dim=(1, 2, 3))
    expected = F.conv2d(F.pad(features, padding), weight, stride=stride)
    torch.testing.assert_close(layer(features.movedim(1, -1)), expected.movedim(1, -1))


def test_scores_do_not_depend_on_the_batch_size(model):
    images, labels = random_images(10), torch.arange(10)
    in_threes = torch.cat(list(map(model.log_prob, images.split(3), labels.split(3))))
    torch.testing.assert_close(in_threes, model.log_prob(images, labels))


def test_the_label_matters_and_is_required(model):
    images = random_images(1).expand(10, -1, -1, -1)
    assert len(model.log_prob(images, torch.arange(10)).unique()) == 10
    with pytest.raises(ValueError, match="label"):
        model.log_prob(images)


def test_initialisation_standardises_every_layer():
    model, images = PixelCNN(1, 8, mixtures=2, dropout=0), random_images(16)
    model.initialise(images)
    outputs = {}
    for name, layer in model.named_modules():
        if isinstance(layer, NormalisedLayer):
            layer.register_forward_hook(lambda _, __, out, name=name: outputs.update({name: out}))
    model(images)
    for name, output in outputs.items():
        spread, mean = torch.std_mean(output, (0, 1, 2), correction=0)
        assert mean.abs().max() < 1e-4
        assert (spread - (0.1 if name.endswith("second") else 1)).abs().max() < 1e-4


@pytest.mark.parametrize(("count", "side", "value"), [(4, 8, 0), (4, 8, 255), (1, 4, 128)])
def test_initialisation_on_a_constant_batch_leaves_a_model_that_trains(count, side, value):
    model = PixelCNN(1, 8, mixtures=2)
    model.initialise(torch.full((count, 3, side, side), value, dtype=torch.uint8))
    scores = model.log_prob(random_images(4))
    scores.sum().backward()
    assert scores.isfinite().all()
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())


def test_autocast_gives_nearly_the_same_scores_in_fp32(model):
    images, labels = random_images(2), torch.arange(2)
    with torch.autocast("cpu", torch.bfloat16):
        scores = model.log_prob(images, labels)
    scores.sum().backward()
    torch.testing.assert_close(scores, model.log_prob(images, labels), rtol=0.02, atol=0)


def test_a_side_that_cannot_be_halved_twice_is_refused(model):
    with pytest.raises(UserError, match=r"side of 10 .* multiple of 4"):
        model.log_prob(random_images(1, side=10), torch.arange(1))


@pytest.mark.parametrize("shape", [(2, 3), (4, 16, 16, 8)])
def test_concat_elu_and_its_gradient_are_the_plain_formulas(shape):
    features = 4 * torch.randn(shape, dtype=torch.float64)
    features[0, 0], features[1, 0], features[1, 1] = 0, 2000, -2000
    both = torch.cat([features.requires_grad_(), -features], -1)
    found, expected = concat_elu(features), both.where(both >= 0, both.clamp(max=0).expm1())
    upstream = torch.randn_like(both)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(
        *(torch.autograd.grad(each, features, upstream) for each in (found, expected))
    )


def test_small_activations_survive_bf16():
    features = torch.full((64, 64), -1e-3).bfloat16()
    expected = F.elu(torch.cat([features, -features], -1))
    torch.testing.assert_close(concat_elu(features), expected, atol=0, rtol=0.01)


def test_the_gate_of_many_values_is_torchs():
    features = torch.randn(4, 16, 16, 32)
    torch.testing.assert_close(glu(features), F.glu(features))


def test_the_benchmarks_plain_network_is_the_same_function(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    from plain_images import pixelcnn_parameters

    network = PixelCNN(blocks=2, filters=8, mixtures=2, classes=3).eval()
    images, labels = torch.randint(256, (4, 3, 16, 16), dtype=torch.uint8), torch.arange(4) % 3
    network.initialise(images, labels)
    expected = pixelcnn_parameters(network, images, labels)
    torch.testing.assert_close(network(images, labels), expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("dropout", [0, 0.5])
def test_recomputed_parts_give_the_gradient_of_what_the_forward_pass_computed(dropout):
    model = ImageModel(
        (3, 8, 8), 2, kept_images=6, blocks=1, filters=4, mixtures=1, dropout=dropout
    )
    batch = Batch(torch.arange(7), torch.randint(256, (7, 3, 8, 8)).byte(), torch.arange(7) % 2)
    model.initialise(batch)

    def plainly(batch):
        parts = zip(batch.x.split([1, 3, 3]), batch.y.split([1, 3, 3]), strict=True)
        return torch.cat([model.network.log_prob(*part) for part in parts])

    found, kept = [], []
    for log_prob in (model.log_prob, plainly):
        torch.manual_seed(1)
        kept.append([])
        with torch.autograd.graph.saved_tensors_hooks(
            lambda t: kept[-1].append(t.numel()) or t, lambda t: t
        ):
            log_probs = log_prob(batch)
        gradients = torch.autograd.grad(log_probs @ torch.arange(7.0), list(model.parameters()))
        found.append([log_probs, *gradients])
    torch.testing.assert_close(*found)
    assert sum(kept[0]) < 0.5 * sum(kept[1])
