import numpy as np
import pytest
import torch
from scipy import sparse

from dualsl.data.columns import Arrays, Sequences, pad
from dualsl.data.dataset import Split
from dualsl.models.text import ngram_fitting
from dualsl.models.text.lstm_classifier import TextClassifier
from dualsl.models.text.ngram_classifier import NO_KEY, NgramClassifier, ngrams_of
from support import CPU

# Only the order of the same three words tells these apart.
TEXTS, LABELS = [[3, 4, 5], [4, 3, 5], [5, 4, 3]] * 10, [0, 1, 2] * 10
SPLIT = Split("train", Sequences.of(TEXTS, CPU), Arrays(np.array(LABELS), CPU))


def test_each_different_ngram_gets_a_key_of_its_own_and_padding_none():
    texts = [[3, 4, 3, 4, 999_999], [4], [999_999, 3, 4]]
    keys = [row[row != NO_KEY].tolist() for row in ngrams_of(pad(texts, CPU))]
    expected = [
        {tuple(text[start : start + n]) for n in (1, 2, 3) for start in range(len(text))}
        for text in texts
    ]
    assert list(map(len, keys)) == list(map(len, expected)) == [9, 1, 6]
    assert len(set(keys[0]) & set(keys[2])) == len(expected[0] & expected[2])


def test_the_commonest_are_kept():
    keys, present = ngram_fitting.commonest(list(map(np.array, [[7, 9], [2, 9], [7, 8, 9]])), 2)
    assert (keys.tolist(), present.toarray().tolist()) == ([7, 9], [[1, 1], [0, 1], [1, 1]])


def test_the_fit_is_the_optimum():
    """Two words, each in the 3 texts of its own class. So each ratio is ±log 4, and by symmetry
    each weight w has PENALTY · w = 3 · log 4 · P(the wrong class).
    """
    present = sparse.csr_array(np.repeat(np.eye(2, dtype=np.float32), 3, 0))
    scores, _ = ngram_fitting.regress(present, [0, 0, 0, 1, 1, 1], 2)
    score, ratio = scores[0, 0], np.log(4)
    assert scores == pytest.approx(score * np.array([[1, -1], [-1, 1]]), rel=1e-3)
    wrong = 1 / (1 + np.exp(2 * score))
    assert ngram_fitting.PENALTY * score / ratio == pytest.approx(3 * ratio * wrong, rel=1e-3)


def test_it_reads_word_order_and_gives_unknown_text_the_prior():
    model = NgramClassifier(100, 3)
    model.fit(SPLIT)
    logits = model(pad([*TEXTS[:3], [9, 8, 7, 6]], CPU))
    assert logits[:3].argmax(1).tolist() == [0, 1, 2]
    assert logits[3].softmax(0).tolist() == pytest.approx([1 / 3] * 3)


def test_they_vote_in_predictions_and_not_in_training():
    model, batch = TextClassifier(9, 3, 4, 4, "max", 0, 0, ngrams=100), SPLIT.all_rows()
    alone = model.logits(batch)
    model.fit_directly(SPLIT)
    assert model.logits(batch).equal(alone)
    loaded = TextClassifier(9, 3, 4, 4, "max", 0, 0, ngrams=100).eval()
    loaded.load_state_dict(model.state_dict())
    torch.testing.assert_close(loaded.logits(batch), (alone + model.ngrams(batch.x)) / 2)
    assert loaded.logits(batch).argmax(1).tolist() == LABELS


def test_validation_quietens_a_network_that_is_sure_and_no_better_than_chance():
    model = TextClassifier(9, 3, 4, 4, "max", 0, 0, ngrams=100)
    model.fit_directly(SPLIT)
    model.read_out[1].bias.data[0] = 20
    assert model.eval().logits(SPLIT.all_rows()).argmax(1).tolist() == [0] * 30
    model.calibrate(SPLIT)
    assert model.ngrams.votes.tolist() == pytest.approx([0.05, 1.5])
    assert model.logits(SPLIT.all_rows()).argmax(1).tolist() == LABELS


def test_many_classes_do_not_make_it_huge():
    assert NgramClassifier(500_000, 100).scores.numel() < 2_100_000
    assert TextClassifier(9, 101, 4, 4, "max", 0, 0, ngrams=500_000).ngrams is None
