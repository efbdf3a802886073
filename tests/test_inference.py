"""Dual inference, against scores worked out one candidate at a time."""

import numpy as np
import pytest
import torch

from dualsl.data.columns import Arrays
from dualsl.data.dataset import Batch, Split
from dualsl.data.sides import Side
from dualsl.inference.beams import BeamReranker
from dualsl.inference.labels import LabelReranker
from dualsl.metrics.built_in import bleu, error
from dualsl.models.classifier import Classifier
from dualsl.models.model import Decoding, Model
from dualsl.models.text.beam import beam_search, length_limits
from dualsl.models.text.language_model import LanguageModel
from dualsl.training.objectives import noisy_sources as plus
from support import CPU, translate, translation_data, translators

PRIOR = [0.5, 0.3, 0.15, 0.05]


class Listed(Classifier):
    """x holds four logits for the classifier, then the generator's four log-probabilities."""

    def logits(self, batch):
        return batch.x[:, :4]


class ListedGenerator(Model):
    def log_prob(self, batch):
        return batch.x.gather(1, 4 + batch.y[:, None])[:, 0]


def labelled(folder, generator_signal):
    """Two independent, calibrated views of each label."""
    random = np.random.default_rng(0)
    labels = random.choice(4, 4000, p=PRIOR)
    views = [
        signal * (signal * np.eye(4)[labels] + random.normal(size=(4000, 4)))
        for signal in (1.5, generator_signal)
    ]
    x = np.hstack([views[0] + np.log(PRIOR), views[1]]).astype(np.float32)
    side = Side("y", folder, {"classes": list("abcd"), "class_prior": PRIOR})
    models = {"primal": Listed(), "dual": ListedGenerator()}
    split = Split("valid", Arrays(x, CPU), Arrays(labels, CPU))
    return LabelReranker(models.get, "primal"), models["primal"].outputs(split, side, Decoding())


def test_labels_are_ranked_by_the_published_rule_among_the_classifiers_first_three(tmp_path):
    reranker, outputs = labelled(tmp_path, 1.5)
    own, theirs = torch.tensor(outputs.split.x.values).split(4, 1)
    merits = 0.3 * own.log_softmax(1) + 0.7 * (theirs + torch.tensor(PRIOR).log())
    merits[range(4000), own.argmin(1)] = -torch.inf
    found = reranker.rerank(outputs, {"alpha": 0.3, "reach": 100}).predictions
    assert found == ["abcd"[label] for label in merits.argmax(1)]


def test_an_equally_good_generator_gets_about_half_the_say_and_the_control_none(tmp_path):
    reranker, outputs = labelled(tmp_path, 1.5)
    weights, alone = (
        reranker.choose(outputs, decoder, [error], beam=1)
        for decoder in ("plain", "without partner")
    )
    assert 0.4 < weights["alpha"] < 0.65
    near, far, unaided = (
        reranker.rerank(outputs, each) for each in (weights, weights | {"reach": 99}, alone)
    )
    errors = [error.summarise(error.measure(each)) for each in (near, unaided, outputs)]
    assert errors[1] == errors[2] > errors[0] + 5
    assert near.predictions == far.predictions


def test_a_generator_that_only_adds_noise_is_ignored(tmp_path):
    reranker, outputs = labelled(tmp_path, 0)
    outputs.split.x.values[:, 4:] = np.random.default_rng(1).normal(0, 10, (4000, 4))
    assert reranker.choose(outputs, "plain", [error], beam=1)["alpha"] > 0.99


@pytest.fixture
def pair(tmp_path):
    data = translation_data(tmp_path)
    models = translators(data) | {"marginal_y": LanguageModel("y", 20, 6, 7)}
    for model in models.values():
        for parameter in model.eval().parameters():
            torch.nn.init.normal_(parameter, std=0.7)
    return data, models


@torch.no_grad()
@pytest.mark.parametrize("alpha", [1, 0.4])
def test_translations_are_ranked_by_the_published_rule(pair, alpha):
    data, models = pair
    primal, split, expected = models["primal"], data.splits["test"], []
    for row in range(len(split)):
        x = split.take(np.array([row])).x
        beam = beam_search(primal.network, x, 4, length_limits(x), keep=4)[0][0]

        def merit(y, x=x):
            batch = Batch(x, x, y[y > 0][None])
            own, back, fluent = (model.log_prob(batch) for model in models.values())
            length = batch.y.numel()
            return alpha * own / length + (1 - alpha) * (back / x.numel() + fluent / length)

        expected.append(primal.target.vocabulary.decode(max(beam, key=merit).tolist()))
    weights = {"alpha": alpha, "marginal": 1, "bonus": 0, "per_token": True, "partner": True}
    outputs, reranker = translate(primal, data, "test", beam=4), BeamReranker(models.get, "primal")
    assert reranker.rerank(outputs, weights | {"beam": 4}).tokens == expected
    assert (outputs.tokens == expected) == (alpha == 1)


def test_plus_control_never_asks_the_partner(pair):
    data, models = pair
    reranker = BeamReranker((models | {"dual": None}).get, "primal")
    valid, test = (translate(models["primal"], data, split) for split in ("valid", "test"))
    assert reranker.rerank(test, reranker.choose(valid, "without partner", [bleu], beam=3)).tokens


def test_noise_replaces_words_at_its_rate_and_leaves_the_marks():
    source = torch.cat([torch.arange(3, 20_003).view(-1, 4), torch.tensor([[1, 0]] * 5000)], 1)
    changed = plus.with_noise(source, 0.1) != source
    assert changed.float().mean(0).tolist() == pytest.approx([0.1] * 4 + [0, 0], abs=0.02)
    assert not changed[:, 4:].any()


@pytest.mark.parametrize("beam", [3, 4])
def test_the_evaluations_beam_is_reused_only_at_its_own_width(pair, beam, monkeypatch):
    data, models = pair
    primal, reranker = models["primal"], BeamReranker(models.get, "primal")
    known = translate(primal, data, "test", beam=4, nbest=4)
    assert known.files()["tok"] == translate(primal, data, "test", beam=4).words()
    weights = {"alpha": 0.4, "marginal": 1, "bonus": 0, "per_token": True, "partner": True}
    weights["beam"] = beam
    expected = reranker.rerank(translate(primal, data, "test"), weights)
    if beam == 4:
        monkeypatch.setattr(primal, "search", None)
    found = reranker.rerank(known, weights)
    assert (found.tokens, found.replaced) == (expected.tokens, expected.replaced)
