import math
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from dualsl.tasks.sentiment.models import build

from dualsl.data.dataset import Batch, Dataset
from dualsl.data.documents.prepare import prepare
from dualsl.data.text.vocabulary import END, PAD, UNK
from dualsl.models.classifier import error, recognised
from dualsl.models.text.generator import write_reviews
from dualsl.training.objectives import contrast as plus
from support import CPU, configured

SIZES = {"embedding": 6, "hidden": 5}
CLASSIFIER = SIZES | {"pooling": "last", "embedding_dropout": 0.5, "state_dropout": 0.5}


@pytest.fixture
def data(tmp_path):
    counts = dict.fromkeys(["train", "valid", "test"], 10)
    settings = {"corpus": "generated", "vocabulary": 99, "max_length": None, "generated": counts}
    prepare(settings | {"min_count": 1}, {}, "generated data", tmp_path)
    return Dataset(tmp_path, CPU)


@pytest.mark.parametrize("pooling", ["last", "mean", "max"])
def test_the_classifier_ignores_padding_and_batch_size(data, pooling):
    model, split = build("primal", CLASSIFIER | {"pooling": pooling}, data), data.splits["test"]
    alone, *others = (model.collect(model.log_prob, split.batches(size=n)) for n in (1, 3, 10))
    for scores in others:
        torch.testing.assert_close(scores, alone)
    assert model.validate(split) == pytest.approx(100 * (alone.exp() < 0.5).double().mean().item())


def test_error_is_in_per_cent():
    assert error(torch.tensor([[1, 0], [1, 0], [0, 1], [0, 1]]), torch.tensor([0, 0, 1, 0])) == 25


def test_lambda_and_the_generators_loss_follow_each_reviews_length(data):
    tokens = torch.tensor([[5] * 9 + [END], [5] * 4 + [END] + [PAD] * 5])
    batch = Batch(torch.arange(2), tokens, torch.arange(2))
    dsl = configured(preset="paper").experiments["sentiment"].dsl
    classifier, generator = build("primal", CLASSIFIER, data), build("dual", SIZES, data)
    lengths = torch.tensor([10.0, 5.0])
    torch.testing.assert_close(dsl.lambda_xy * classifier.lambda_factor(batch), (5 / lengths) ** 2)
    torch.testing.assert_close(dsl.lambda_yx * generator.lambda_factor(batch), (0.5 / lengths) ** 2)
    torch.testing.assert_close(generator.loss_scale(batch), 1 / lengths)


def test_samples_follow_the_model_and_the_seed(data):
    model = build("dual", SIZES, data)
    torch.nn.init.normal_(model.output.weight, std=2)
    labels = torch.ones(4000, dtype=torch.long)
    reviews = write_reviews(model, labels, length=4, temperature=1, seed=1)
    assert reviews.equal(write_reviews(model, labels, 4, 1, seed=1))
    assert not reviews.equal(write_reviews(model, labels, 4, 1, seed=2))
    assert not reviews.equal(write_reviews(model, 1 - labels, 4, 1, seed=1))
    assert ((reviews == END).sum(1) == 1).all()

    features, _ = model.features(torch.tensor([[END]]), labels[:1])
    expected = model.output.log_prob(features[0]).exp()[0].detach()
    expected[[PAD, UNK]] = 0
    drawn = torch.bincount(reviews[:, 0], minlength=len(expected)) / len(labels)
    torch.testing.assert_close(drawn, expected / expected.sum(), atol=0.03, rtol=0)


def test_recognition_counts_the_judges_agreement(data):
    judge = build("judge", CLASSIFIER, data).eval()
    reviews = data.splits["test"].take(np.arange(10)).x
    asked = judge.logits(reviews).argmax(1)
    asked[:3] = 1 - asked[:3]
    assert recognised(judge.train(), reviews, asked) == pytest.approx(70)


def test_the_loss_of_plus_by_hand():
    """Two labels of prior 0.8 and 0.2, and a review of four tokens whose label is the second."""

    class Classifier:
        def logits(self, x):
            return torch.tensor([[0.25, 0.75]]).log()

    class Generator:
        def log_prob(self, batch):
            return torch.tensor([-9.0, -6.0])[batch.y]

        def log_prob_and_loss(self, batch):
            return self.log_prob(batch), -self.log_prob(batch) / 4

    data = SimpleNamespace(facts={"class_prior": [0.8, 0.2]}, device="cpu")
    objective = plus.build_objective({"partner": True, "contrast": 0.5, "sharpness": 3}, data, {})
    batch = Batch(torch.tensor([0]), torch.tensor([[5, 6, 7, 1, 0]]), torch.tensor([1]))
    losses = objective({"primal": Classifier(), "dual": Generator()}, batch)
    log_odds = 3 * (-6 + math.log(0.2) + 9 - math.log(0.8)) / math.sqrt(4)
    assert losses["primal"].item() == pytest.approx(-math.log(0.75))
    assert losses["dual"].item() == pytest.approx(1.5 + 0.5 * math.log(1 + math.exp(-log_odds)))
