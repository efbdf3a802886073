"""Dual inference, against scores worked out one candidate at a time."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from dualsl.tasks.translation.evaluate import evaluate

from dualsl.data.columns import Arrays
from dualsl.data.dataset import Batch, Split
from dualsl.inference import beams as inference
from dualsl.inference import labels as label_inference
from dualsl.models.classifier import Classifier
from dualsl.models.model import Model
from dualsl.models.text.beam import beam_search, length_limits
from dualsl.models.text.language_model import LanguageModel
from dualsl.training.objectives import noisy_sources as plus
from support import CPU, translation_data, translators

PRIOR = [0.5, 0.3, 0.15, 0.05]


class Listed(Classifier):
    """x holds four logits for the classifier, then the generator's four log-probabilities."""

    def logits(self, x):
        return x[:, :4]


class ListedGenerator(Model):
    def log_prob(self, batch):
        return batch.x.gather(1, 4 + batch.y[:, None])[:, 0]


def labelled(generator_signal):
    """Two independent, calibrated views of each label."""
    random = np.random.default_rng(0)
    labels = random.choice(4, 4000, p=PRIOR)
    views = [
        signal * (signal * np.eye(4)[labels] + random.normal(size=(4000, 4)))
        for signal in (1.5, generator_signal)
    ]
    x = np.hstack([views[0] + np.log(PRIOR), views[1]]).astype(np.float32)
    data = SimpleNamespace(facts={"classes": list("abcd"), "class_prior": PRIOR})
    models = {"primal": Listed(), "dual": ListedGenerator()}
    split = Split("valid", Arrays(x, CPU), Arrays(labels, CPU))
    return label_inference.Inference(models.get, "primal", data, {}), split


def test_labels_are_ranked_by_the_published_rule_among_the_classifiers_first_three():
    chooser, split = labelled(1.5)
    own, theirs = torch.tensor(split.x.values).split(4, 1)
    merits = 0.3 * own.log_softmax(1) + 0.7 * (theirs + torch.tensor(PRIOR).log())
    merits[range(4000), own.argmin(1)] = -torch.inf
    found = chooser.predict(split, [], {"alpha": 0.3, "reach": 100})
    assert found == ["abcd"[label] for label in merits.argmax(1)]


def test_an_equally_good_generator_gets_about_half_the_say_and_the_control_none():
    chooser, split = labelled(1.5)
    weights, alone = (chooser.choose(split, recipe) for recipe in ("dual", "alone"))
    assert 0.4 < weights["alpha"] < 0.65
    errors = [chooser.evaluate(split, each).metrics["error"] for each in (weights, alone)]
    assert errors[1] == chooser.model("primal").validate(split) > errors[0] + 5
    assert chooser.predict(split, [], weights) == chooser.predict(
        split, [], weights | {"reach": 99}
    )


def test_a_generator_that_only_adds_noise_is_ignored():
    chooser, split = labelled(0)
    split.x.values[:, 4:] = np.random.default_rng(1).normal(0, 10, (4000, 4))
    assert chooser.choose(split, "dual")["alpha"] > 0.99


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
    chooser = inference.Inference(models.get, "primal", data, {})
    assert [each.tokens for each in chooser.translate(split, weights | {"beam": 4})] == expected
    assert ([each.tokens for each in primal.translate(split, 4)] == expected) == (alpha == 1)


def test_plus_control_never_asks_the_partner(pair):
    data, models = pair
    chooser = inference.Inference((models | {"dual": None}).get, "primal", data, {"beam": 3})
    assert chooser.translate(data.splits["test"], chooser.choose(data.splits["valid"], "alone"))


def test_noise_replaces_words_at_its_rate_and_leaves_the_marks():
    source = torch.cat([torch.arange(3, 20_003).view(-1, 4), torch.tensor([[1, 0]] * 5000)], 1)
    changed = plus.with_noise(source, 0.1) != source
    assert changed.float().mean(0).tolist() == pytest.approx([0.1] * 4 + [0, 0], abs=0.02)
    assert not changed[:, 4:].any()


@pytest.mark.parametrize("beam", [3, 4])
def test_the_evaluations_beam_is_reused_only_at_its_own_width(pair, beam, monkeypatch):
    data, models = pair
    primal, split = models["primal"], data.splits["test"]
    known = {("primal", "test"): evaluate(primal, split, data, {"beam": 4})}
    plain = [primal.target.for_bleu(each.tokens) for each in primal.translate(split, 4)]
    assert known["primal", "test"].predictions["tok"] == plain
    weights = {"alpha": 0.4, "marginal": 1, "bonus": 0, "per_token": True, "partner": True}
    weights["beam"] = beam
    expected = inference.Inference(models.get, "primal", data, {}).translate(split, weights)
    if beam == 4:
        monkeypatch.setattr(primal, "search", None)
    chooser = inference.Inference(models.get, "primal", data, {}, known)
    assert chooser.translate(split, weights) == expected
