import math
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from dualsl.data.columns import Arrays
from dualsl.data.dataset import Batch, Split
from dualsl.data.documents.corpus import LabelledText
from dualsl.data.text.vocabulary import END, PAD, UNK
from dualsl.inference.samples import judge_samples
from dualsl.metrics.built_in import error
from dualsl.models.model import Decoding, Model
from dualsl.models.text.generator import write_texts
from dualsl.training.learner import validate
from dualsl.training.objectives import contrast
from dualsl.training.objectives.dual_supervised import weights_of
from dualsl.training.objectives.objective import Context
from support import CPU, build, configured, prepared_data

SIZES = {"embedding": 6, "hidden": 5}
GENERATOR = SIZES | {"architecture": "lstm"}
CLASSIFIER = SIZES | {
    "architecture": "lstm_classifier",
    "embedding_dropout": 0.5,
    "state_dropout": 0.5,
}


@pytest.fixture
def data(tmp_path):
    counts = dict.fromkeys(["train", "valid", "test"], 10)
    return prepared_data(tmp_path, "sentiment", generated=counts, vocabulary=99)


@pytest.mark.parametrize("pooling", ["last", "mean", "max"])
def test_the_classifier_ignores_padding_and_batch_size(data, pooling):
    model, split = build("primal", CLASSIFIER | {"pooling": pooling}, data), data.splits["test"]
    alone, *others = (model.collect(model.log_prob, split.batches(size=n)) for n in (1, 3, 10))
    for scores in others:
        torch.testing.assert_close(scores, alone)
    wrong = 100 * (alone.exp() < 0.5).double().mean().item()
    assert validate(model, split, error, data.sides["y"]) == pytest.approx(wrong)


def test_error_is_in_per_cent(data):
    labels = Arrays(np.array([0, 0, 1, 0]), CPU)
    model = build("primal", CLASSIFIER, data)
    outputs = model.outputs(Split("four", labels, labels), data.sides["y"], Decoding())
    outputs.scores = torch.tensor([[1, 0], [1, 0], [0, 1], [0, 1]])
    assert error.summarise(error.measure(outputs)) == 25


def test_lambda_and_the_generators_loss_follow_each_reviews_length(data):
    tokens = torch.tensor([[5] * 9 + [END], [5] * 4 + [END] + [PAD] * 5])
    batch = Batch(torch.arange(2), tokens, torch.arange(2))
    lambdas = configured(preset="paper").experiments["sentiment"].lambdas
    generator, lengths = build("dual", GENERATOR, data), torch.tensor([10.0, 5.0])
    expected = (5 / lengths) ** 2, (0.5 / lengths) ** 2
    torch.testing.assert_close(weights_of(lambdas, batch), expected)
    torch.testing.assert_close(generator.loss_scale(batch), 1 / lengths)


def test_samples_follow_the_model_and_the_seed(data):
    model = build("dual", GENERATOR, data)
    torch.nn.init.normal_(model.output.weight, std=2)
    labels = torch.ones(4000, dtype=torch.long)
    reviews = write_texts(model, labels, length=4, temperature=1, seed=1)
    assert reviews.equal(write_texts(model, labels, 4, 1, seed=1))
    assert not reviews.equal(write_texts(model, labels, 4, 1, seed=2))
    assert not reviews.equal(write_texts(model, 1 - labels, 4, 1, seed=1))
    assert ((reviews == END).sum(1) == 1).all()

    features, _ = model.features(torch.tensor([[END]]), labels[:1])
    expected = model.output.log_prob(features[0]).exp()[0].detach()
    expected[[PAD, UNK]] = 0
    drawn = torch.bincount(reviews[:, 0], minlength=len(expected)) / len(labels)
    torch.testing.assert_close(drawn, expected / expected.sum(), atol=0.03, rtol=0)


def test_recognition_counts_the_judges_agreement(data, tmp_path):
    judge, x = build("judge", CLASSIFIER, data).eval(), data.sides["x"]
    words = torch.arange(3, len(x.vocabulary))
    batch = Batch(words, torch.stack([words, torch.full_like(words, END)], 1), None)
    judge.read_out[1].bias.data -= judge.logits(batch).mean(0)  # so that it gives both labels
    logits = judge.logits(batch)
    neg, pos = x.vocabulary.decode(words[logits.argmax(0)].tolist())

    class Generator(Model):
        def generate(self, split, decoding):
            assert split.y.values.tolist() == [0] * 5 + [1] * 5
            return [pos] * 3 + [neg] * 2 + [pos] * 5

    recognised = judge_samples(
        Generator(), judge.train(), data, LabelledText.encode, Decoding(samples=5), tmp_path / "own"
    )
    assert recognised == pytest.approx(70)


def test_the_loss_of_plus_by_hand():
    """Two labels of prior 0.8 and 0.2, and a review of four tokens whose label is the second."""

    class Classifier:
        def logits(self, batch):
            return torch.tensor([[0.25, 0.75]]).log()

    class Generator:
        def log_prob(self, batch):
            return torch.tensor([-9.0, -6.0])[batch.y]

        def log_prob_and_loss(self, batch):
            return self.log_prob(batch), -self.log_prob(batch) / 4

    data = SimpleNamespace(sides={"y": SimpleNamespace(class_prior=[0.8, 0.2])}, device="cpu")
    objective = contrast.build(Context(data, {}, None, {}, dict), 0.5, sharpness=3, noise=0)
    batch = Batch(torch.tensor([0]), torch.tensor([[5, 6, 7, 1, 0]]), torch.tensor([1]))
    losses = objective({"primal": Classifier(), "dual": Generator()}, batch)
    log_odds = 3 * (-6 + math.log(0.2) + 9 - math.log(0.8)) / math.sqrt(4)
    assert losses["primal"].item() == pytest.approx(-math.log(0.75))
    assert losses["dual"].item() == pytest.approx(1.5 + 0.5 * math.log(1 + math.exp(-log_odds)))
    objective.weight = 0
    assert objective({"primal": Classifier(), "dual": Generator()}, batch)["dual"].item() == 1.5
