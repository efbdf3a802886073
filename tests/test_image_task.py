import math

import numpy as np
import pytest
import torch

from dualsl.metrics.built_in import bpd
from dualsl.models.model import Decoding
from support import build, prepared_data

PIXELCNN = {"architecture": "pixelcnn", "blocks": 1, "filters": 4, "mixtures": 2, "dropout": 0}
RESNET = {"architecture": "resnet", "depth": 8, "width": 4, "padding": 1}


@pytest.fixture
def data(tmp_path):
    counts = dict.fromkeys(["train", "valid", "test"], 10)
    return prepared_data(tmp_path, "images", generated=counts)


def test_only_the_classifier_sees_augmented_images_and_only_in_training(data):
    batch = data.splits["train"].take(np.arange(10))

    def repeatable(model):
        return model.log_prob(batch).equal(model.log_prob(batch))

    classifier = build("primal", RESNET, data)
    assert not repeatable(classifier.train())
    assert repeatable(classifier.eval())
    assert repeatable(build("dual", PIXELCNN, data).train())
    assert repeatable(build("marginal_x", PIXELCNN, data).train())


@pytest.mark.parametrize(("role", "settings"), [("primal", RESNET), ("dual", PIXELCNN)])
def test_scores_do_not_depend_on_the_batch_size(data, role, settings):
    model, split = build(role, settings, data), data.splits["test"]
    torch.testing.assert_close(
        *(model.collect(model.log_prob, split.batches(size=n)) for n in (3, 10))
    )


def test_uniform_pixels_cost_eight_bits_a_dimension(data):
    model = build("dual", PIXELCNN, data)
    outputs = model.outputs(data.splits["test"], data.sides["x"], Decoding())
    log_probs = outputs.log_probs = torch.full((10,), 3 * 8 * 8 * math.log(1 / 256))
    assert bpd.summarise(bpd.measure(outputs)) == pytest.approx(8)
    assert (-model.loss_scale(None) * log_probs).tolist() == pytest.approx([8] * 10)
