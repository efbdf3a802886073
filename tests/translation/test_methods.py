"""Minimum risk training and dual learning from unpaired text."""

import math
from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU

from dualsl.data.dataset import Batch
from dualsl.data.text.vocabulary import END, PAD, UNK
from dualsl.models.text.beam import beam_search, length_limits
from dualsl.training.objectives import minimum_risk as mrt
from dualsl.training.objectives import round_trip as unpaired
from dualsl.training.objectives.likelihood import likelihood
from dualsl.training.objectives.objective import Context
from support import TRANSFORMER, build, translation_data, translators

SENTENCES = st.lists(st.integers(3, 6), min_size=4, max_size=9)


@pytest.fixture
def data(tmp_path):
    return translation_data(tmp_path)


@given(SENTENCES, SENTENCES)
def test_sentence_bleu_is_sacrebleus_with_add_one_smoothing(hypothesis, reference):
    scorer = BLEU(tokenize="none", smooth_method="add-k", effective_order=True)
    first, second = (" ".join(map(str, words)) for words in (hypothesis, reference))
    expected = scorer.sentence_score(first, [second]).score / 100
    assert mrt.sentence_bleu([hypothesis], reference) == pytest.approx([expected], abs=1e-9)


def test_unk_and_empty_output_earn_nothing():
    assert mrt.sentence_bleu([[UNK, UNK], []], [UNK, UNK]) == [0, 0]


@pytest.mark.parametrize("changes", [{}, TRANSFORMER])
def test_samples_follow_the_model(data, changes):
    network = translators(data, **changes)["primal"].network.eval()
    network.output.bias.data[:] = -30
    network.output.bias.data[[END, 3, 4]] = 0
    source = torch.tensor([[5, 6, END]])
    drawn = [tuple(filter(None, row)) for row in mrt.sample(network, source, 4000)[0].tolist()]
    for words in [(), (3,), (4,), *product([3, 4], repeat=2)]:
        expected = network.log_prob(source, torch.tensor([[*words, END]])).exp().item()
        assert drawn.count((*words, END)) / 4000 == pytest.approx(expected, abs=0.025)


def test_the_risk_is_over_distinct_samples_and_the_reference(data, monkeypatch):
    model = translators(data, dropout=0.5)["primal"]
    reference, wrong = [3, 4, 5, END], [3, 4, END, PAD]
    monkeypatch.setattr(mrt, "sample", lambda *_: torch.tensor([[wrong, wrong], [reference] * 2]))
    batch = Batch(torch.arange(2), torch.tensor([[6, END]] * 2), torch.tensor([reference] * 2))
    risks = mrt.risk(model, batch, samples=2, sharpness=0.5).tolist()
    assert model.network.dropout.training
    right, other = model.eval().network.log_prob(batch.x, torch.tensor([reference, wrong])).tolist()
    share = 1 / (1 + math.exp(0.5 * (other - right)))
    # The shorter one has every precision at 1, so only its brevity counts.
    assert risks == pytest.approx([-share - (1 - share) * math.exp(1 - 3 / 2), -1])


def test_a_round_trip_by_the_formula(data):
    first, second = translators(data).values()
    marginal = build("marginal_y", {"architecture": "lstm", "embedding": 4, "hidden": 4}, data)
    sentence = data.splits["train"].x.take(np.arange(1))
    policy, reconstruction = unpaired.round_trip(first, second, marginal, sentence, 2, 0.3)

    middles = beam_search(first.network, sentence, 2, length_limits(sentence), keep=2)[0][0].split(
        1
    )
    assert not middles[0].equal(middles[1])
    there = [first.network.log_prob(sentence, middle) for middle in middles]
    back = [second.network.log_prob(middle, sentence) for middle in middles]
    fluent = [marginal.log_prob(Batch(None, None, middle)) for middle in middles]
    lead = 0.3 * (fluent[0] - fluent[1]) + 0.7 * (back[0] - back[1])
    torch.testing.assert_close(policy, -lead * (there[0] - there[1]) / 4, atol=1e-3, rtol=1e-3)
    torch.testing.assert_close(reconstruction, -0.7 * (back[0] + back[1]) / 2)

    policy.sum().backward()  # each loss moves its own model only
    assert first.network.output.bias.grad.any()
    assert second.network.output.bias.grad is None and marginal.output.bias.grad is None


def test_the_policy_weight_scales_only_the_first_models_loss(data, monkeypatch):
    monkeypatch.setattr(unpaired, "round_trip", lambda *_: torch.tensor([[2.0], [3.0]]))
    context = Context(data, dict.fromkeys(["marginal_x", "marginal_y"]), None, {}, dict)
    models, batch = translators(data), data.splits["train"].take(np.arange(2))
    losses = unpaired.build(context, beam=2, fluency=0.3, policy_weight=0.1)(models, batch)
    for role, trips in {"primal": [0.2, 3], "dual": [3, 0.2]}.items():
        expected = likelihood(models, batch)[role].tolist() + trips
        assert losses[role].tolist() == pytest.approx(expected)
