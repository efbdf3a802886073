from itertools import product

import pytest
import torch

from dualsl.data.dataset import Batch
from dualsl.data.text.vocabulary import END, UNK, Vocabulary
from dualsl.metrics.built_in import perplexity
from dualsl.models.text.language_model import LanguageModel
from dualsl.models.text.softmax import Softmax
from dualsl.training.learner import validate
from support import translation_data


@pytest.mark.parametrize("scale", [1, 300])  # at 300, most targets' probabilities underflow
def test_fused_softmax_equals_the_plain_formula(scale):
    output = Softmax(torch.nn.Embedding(11, 5), tied=True).double()
    features = (scale * torch.randn(7, 5, dtype=torch.float64)).requires_grad_()
    targets, weights = torch.randint(11, (7,)), torch.randn(7, dtype=torch.float64)
    plain = (features @ output.weight.T + output.bias).log_softmax(1)[range(7), targets]
    fused = output(features, targets)
    torch.testing.assert_close(fused, plain)
    inputs = [features, output.weight, output.bias]
    torch.testing.assert_close(
        torch.autograd.grad(fused @ weights, inputs), torch.autograd.grad(plain @ weights, inputs)
    )


def test_log_probabilities_stay_fp32_under_bf16():
    output = Softmax(torch.nn.Embedding(50, 8), tied=False)
    features, targets = torch.randn(30, 8), torch.randint(50, (30,))
    with torch.autocast("cpu", torch.bfloat16):
        rough = output(features, targets)
    rough.sum().backward()
    assert rough.dtype == output.weight.grad.dtype == torch.float32
    torch.testing.assert_close(rough, output(features, targets), atol=0.03, rtol=0)


@pytest.mark.parametrize("options", [{}, {"tied": True}, {"cutoffs": [3]}, {"classes": 2}])
def test_a_sentence_scores_the_sum_of_normalised_next_word_distributions(options):
    model = LanguageModel("x", 5, 6, 7, **options).eval()
    label = torch.tensor([1])
    for words in product([2, 4], repeat=2):
        expected, state = 0, None
        for previous, word in zip([END, *words], [*words, END], strict=True):
            features, state = model.features(torch.tensor([[previous]]), label, state)
            log_probs = model.output.log_prob(features[:, 0])[0]
            assert log_probs.exp().sum().item() == pytest.approx(1, abs=1e-5)
            expected += log_probs[word].item()
        padded = Batch(label, torch.tensor([[*words, END, 0, 0]]), label)
        assert model.log_prob(padded).item() == pytest.approx(expected, abs=1e-5)


def test_perplexity_is_the_vocabulary_size_when_uniform_and_ignores_batch_size(tmp_path):
    data = translation_data(tmp_path)
    split = data.splits["test"]
    model = LanguageModel("y", 20, 6, 7, dropout=0.5)
    by_size = [model.collect(model.log_prob, split.batches(size=size)) for size in (3, 10)]
    torch.testing.assert_close(*by_size)
    torch.nn.init.zeros_(model.output.weight)
    assert validate(model, split, perplexity, data.sides["y"]) == pytest.approx(20)


def test_text_that_looks_like_a_mark_is_an_ordinary_word(tmp_path):
    words = ["<unk>", "</s>", "NA", "null", "UNK"]
    Vocabulary.commonest(dict.fromkeys(words, 1), 100).save(tmp_path, "x")
    vocabulary = Vocabulary.load(tmp_path, "x")
    *numbers, last = vocabulary.encode(words)
    assert (min(numbers) > UNK, last) == (True, END)
    assert vocabulary.decode(numbers) == words


def test_vocabulary_keeps_the_commonest_words():
    vocabulary = Vocabulary.commonest({"b": 2, "c": 3, "a": 1}, size=5)
    assert vocabulary.encode(["c", "b", "a"]) == [3, 4, UNK, END]
