import math

import numpy as np
import pytest
import torch

from dualsl.data.dataset import Dataset
from dualsl.data.images.prepare import prepare
from dualsl.models.images import generator as marginals
from dualsl.tasks.images import models
from support import CPU

PIXELCNN = {"blocks": 1, "filters": 4, "mixtures": 2, "dropout": 0}
RESNET = {"depth": 8, "width": 4, "padding": 1}


@pytest.fixture
def data(tmp_path):
    counts = dict.fromkeys(["train", "valid", "test"], 10)
    prepare({"corpus": "generated", "generated": counts}, {}, "generated data", tmp_path)
    return Dataset(tmp_path, CPU)


def test_only_the_classifier_sees_augmented_images_and_only_in_training(data):
    batch = data.splits["train"].take(np.arange(10))

    def repeatable(model):
        return model.log_prob(batch).equal(model.log_prob(batch))

    classifier = models.build("primal", RESNET, data)
    assert not repeatable(classifier.train())
    assert repeatable(classifier.eval())
    assert repeatable(models.build("dual", PIXELCNN, data).train())
    assert repeatable(marginals.build_marginal("x", PIXELCNN, data).train())


@pytest.mark.parametrize(("role", "settings"), [("primal", RESNET), ("dual", PIXELCNN)])
def test_scores_do_not_depend_on_the_batch_size(data, role, settings):
    model, split = models.build(role, settings, data), data.splits["test"]
    torch.testing.assert_close(
        *(model.collect(model.log_prob, split.batches(size=n)) for n in (3, 10))
    )


def test_uniform_pixels_cost_eight_bits_a_dimension(data):
    model = models.build("dual", PIXELCNN, data)
    log_probs = torch.full((10,), 3 * 8 * 8 * math.log(1 / 256))
    assert model.summarise(log_probs, data.splits["test"]) == pytest.approx(8)
    assert (-model.loss_scale(None) * log_probs).tolist() == pytest.approx([8] * 10)
