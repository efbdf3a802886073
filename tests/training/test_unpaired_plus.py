"""What `plus` and its controls learn from unpaired text."""

import copy
import math
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import yaml

from dualsl.data.columns import Sequences
from dualsl.data.dataset import Batch, Split
from dualsl.models.text.beam import beam_search, length_limits
from dualsl.training.objectives import back_translation, contrast, noisy_sources, pseudo_labels
from dualsl.training.objectives.objective import Context
from dualsl.training.objectives.unpaired_text import Pool
from dualsl.workflow.plan import make_plan
from support import (
    build,
    command,
    configured,
    generated_pairs,
    prepared_data,
    translators,
    write_pairs,
)

COUNTS = {"train": 28, "valid": 5, "test": 5}
REST = {"generated": COUNTS, "train_size": 20, "rest": "unpaired"}


def unpaired_texts(data, side):
    column = data.all_text(side).x
    rows = range(data.counts["train"], len(column.lengths))
    return [column.take(np.array([row])) for row in rows]


@pytest.mark.parametrize("by_partner", [True, False])
def test_a_translator_learns_from_its_partners_translations_or_else_its_baselines(
    tmp_path, by_partner
):
    data = prepared_data(tmp_path, "en-de", **REST)
    models, batch = translators(data), data.splits["train"].take(np.arange(2))
    primal, dual = (model.network for model in models.values())
    baselines = copy.deepcopy(models)
    primal.output.bias.data += torch.randn_like(primal.output.bias)  # as if it had trained since

    def greedy(network, text):
        return beam_search(network, text, 1, length_limits(text))[0][0]

    if by_partner:
        pairs = [(greedy(dual, y), y) for y in unpaired_texts(data, "y")]
    else:
        pairs = [(x, greedy(baselines["primal"].network, x)) for x in unpaired_texts(data, "x")]
    expected = sorted(-primal.log_prob(x, y).item() for x, y in pairs)

    context = Context(data, {}, None, {}, lambda: baselines)
    losses = back_translation.build(context, 0, synthetic=10, by_partner=by_partner)(models, batch)
    real, synthetic = losses["primal"][:2], losses["primal"][2:]
    torch.testing.assert_close(real, -primal.log_prob(batch.x, batch.y))
    assert len(expected) > 1 and sorted(synthetic.tolist()) == pytest.approx(expected, rel=1e-4)
    assert all(model.training for model in models.values())
    losses["primal"].sum().backward()
    assert primal.output.bias.grad.any() and dual.output.bias.grad is None


def test_a_runaway_translation_is_left_out():
    x, y = (
        Sequences.of([[5] * length for length in lengths], torch.device("cpu"))
        for lengths in ([10, 10, 40, 10, 1], [10, 20, 44, 3, 2])
    )
    assert back_translation.without_runaways(Split("", x, y), "y").rows.tolist() == [0, 2, 3, 4]
    assert back_translation.without_runaways(Split("", x, y), "x").rows.tolist() == [0, 1, 2, 4]


def test_back_translation_can_train_without_the_baselines_dropout(tmp_path):
    data = prepared_data(tmp_path, "en-de", **REST)
    models, batch = translators(data, dropout=0.5), data.splits["train"].take(np.arange(2))
    expected = -models["dual"].eval().log_prob(batch)
    for dropout in (None, 0):
        objective = back_translation.build(Context(data, {}, None, {}, dict), 0, 3, True, dropout)
        assert torch.allclose(objective(models, batch)["dual"][:2], expected) == (dropout == 0)


@pytest.mark.parametrize(("weight", "odds"), [(0, 0.6 / 0.3), (1, 0.6 / 0.3 * math.exp(-3) * 0.4)])
def test_the_generator_has_a_say_in_a_label_only_in_plus(weight, odds):
    """The classifier prefers the first of three labels, and the generator the second."""

    class Classifier(torch.nn.Module):
        def logits(self, batch):
            return torch.tensor([[0.6, 0.3, 0.1]]).log()

    class Generator(torch.nn.Module):
        def log_prob(self, batch):
            return torch.tensor([-9.0, -6.0, 0.0])[batch.y]

    data = SimpleNamespace(sides={"y": SimpleNamespace(class_prior=[0.2, 0.5, 0.3])}, device="cpu")
    supervised = contrast.build(Context(data, {}, None, {}, dict), weight, sharpness=2, noise=0)
    text = torch.tensor([[5, 6, 7, 1, 0]])  # four tokens, whose root cancels the sharpness
    models = {"primal": Classifier(), "dual": Generator()}
    first, second, third = pseudo_labels.label(models, Batch(text, text, text), supervised)[0]
    assert (first / second, first / third) == pytest.approx((odds, 6), rel=1e-5)


def test_both_models_learn_from_the_texts_that_they_labelled(tmp_path):
    data = prepared_data(tmp_path, "sentiment", **REST)
    sizes = {"embedding": 4, "hidden": 4}
    classifier = build("primal", sizes | {"architecture": "lstm_classifier"}, data)
    generator = build("dual", sizes | {"architecture": "lstm"}, data)
    options = {"contrast": 0, "sharpness": 2, "noise": 0}
    objective = pseudo_labels.build(Context(data, {}, None, {}, dict), synthetic=10, **options)
    batch = data.splits["train"].take(np.arange(2))
    losses = objective({"primal": classifier, "dual": generator}, batch)

    expected = {"primal": [], "dual": []}
    for text in unpaired_texts(data, "x"):
        beliefs = classifier.logits(Batch(text, text, text)).softmax(1)
        expected["primal"].append(-(beliefs * beliefs.log()).sum().item())
        log_prob = generator.log_prob(Batch(text, text, beliefs.argmax(1)))
        expected["dual"].append(-log_prob.item() / text.numel())
    for role, values in expected.items():
        assert len(values) > 1
        assert sorted(losses[role][2:].tolist()) == pytest.approx(sorted(values), rel=1e-4)


@pytest.mark.parametrize(
    ("experiment", "objective", "differing"),
    [("en-de", "back_translation", "by_partner"), ("sentiment", "pseudo_labels", "contrast")],
)
def test_the_controls_get_the_same_unpaired_text(experiment, objective, differing):
    specs = make_plan(configured(extras=["plus"], **{experiment: {"data": REST}})).specs
    plus, *controls = (
        specs[f"{experiment}/dual/{run}-seed1"]
        for run in ("plus", "plus_control", "plus_control-second")
    )
    assert objective in plus.settings["objective"] and "unpaired x" in plus.reads
    assert plus.settings["options"][differing]
    for control in controls:
        assert (control.settings["objective"], control.reads) == (
            plus.settings["objective"],
            plus.reads,
        )
        assert control.settings["options"] == plus.settings["options"] | {differing: 0}


def test_long_unpaired_texts_are_drawn_fewer_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr("dualsl.training.objectives.unpaired_text.FEW_TOKENS", 0)
    pool = Pool(prepared_data(tmp_path, "sentiment", **REST), "x")
    roomy, short = (torch.ones(2, length) for length in (1000, 15))
    assert len(pool.beside(Batch(roomy, roomy, roomy), 3)) == 6
    texts = pool.beside(Batch(short, short, short), 3)
    assert len(texts) < 6 and len(texts) * texts.x.lengths.max() <= 90


def test_with_no_unpaired_text_left_only_the_real_examples_are_learnt(tmp_path):
    data = prepared_data(tmp_path, "en-de", **REST | {"train_size": 1000})
    objective = back_translation.build(Context(data, {}, None, {}, dict), 0, 3, by_partner=True)
    assert len(objective(translators(data), data.splits["train"].take(np.arange(2)))["dual"]) == 2


def test_noise_replaces_single_characters_of_a_script_without_spaces():
    torch.manual_seed(0)
    first, second = noisy_sources.with_noisy_words(["好" * 1000, "坏" * 1000], 0.3)
    assert (len(first), len(second)) == (1000, 1000)
    assert first.count("坏") == pytest.approx(150, abs=40)


def test_init_turns_plus_on_for_unpaired_text(tmp_path):
    write_pairs(tmp_path / "pairs.csv", 60)
    more = [tmp_path / "more.en", tmp_path / "more.de"]
    for path, lines in zip(more, zip(*generated_pairs(900)["train"], strict=True), strict=True):
        path.write_text("\n".join(lines))
    options = ["--task", "translation", "--train", tmp_path / "pairs.csv", "--columns", "en", "de"]
    command("init", tmp_path / "without", *options)
    command("init", tmp_path / "with", *options, "--unpaired", *more)
    without, with_text = (
        yaml.safe_load((tmp_path / name / "config.yaml").read_bytes())
        for name in ("without", "with")
    )
    assert (without["extras"], with_text["extras"]) == ([], ["plus"])
    short, long = (config["mine"]["plus"]["training"]["epochs"] for config in (without, with_text))
    assert long > 2 * short
