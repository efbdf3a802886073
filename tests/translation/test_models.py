import numpy as np
import pytest
import torch

from dualsl.data.text.vocabulary import END, PAD, UNK
from dualsl.metrics.built_in import bleu
from dualsl.models.text import translator as models
from dualsl.models.text.rnnsearch import RNNSearch
from dualsl.training.learner import validate
from support import TRANSFORMER, prepared_data, translate, translation_data, translators


def test_parameter_count_at_the_papers_size():
    with torch.device("meta"):
        model = RNNSearch(30_000, 30_000, 620, 1000)
    # dl4mt has 89,673,261. torch's four GRUs have a second bias each; dl4mt's read-out has three
    # biases that only add up, and its attention has one that the softmax cancels.
    expected = 89_673_261 + 4 * 3000 - 2 * 620 - 1
    assert sum(parameter.numel() for parameter in model.parameters()) == expected


@pytest.mark.parametrize("changes", [{}, TRANSFORMER])
def test_padding_never_leaks(tmp_path, monkeypatch, changes):
    data = translation_data(tmp_path)
    split, model = data.splits["valid"], translators(data, **changes)["primal"]
    assert len(split) == 20 and len(set(split.x.lengths)) > 2
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.7)
    scores, outputs = [], []
    for size in (1, 7, 20):
        scores.append(model.collect(model.log_prob, split.batches(size=size)))
        monkeypatch.setitem(models.AT_ONCE, "cpu", (3 * size, 10_000))
        outputs.append(list(map(tuple, translate(model, data, "valid", beam=3).tokens)))
    assert len(set(outputs[0])) > 2
    for score, output in zip(scores[1:], outputs[1:], strict=True):
        torch.testing.assert_close(score, scores[0])
        assert output == outputs[0]


@pytest.fixture
def three_lines(tmp_path):
    path = tmp_path / "text"
    path.write_text("a b c d e\n\nc\n")
    files = {split: [path, path] for split in ("train", "valid", "test")}
    return prepared_data(tmp_path / "data", "en-de", files=files)


def test_an_empty_line_gives_an_empty_line_in_its_place(three_lines):
    model = translators(three_lines)["primal"]
    model.network.output.bias.data[3] = 50  # talks for as long as it may
    assert list(map(len, translate(model, three_lines, "test").tokens)) == [21, 0, 13]


@pytest.mark.parametrize("changes", [{}, TRANSFORMER])
def test_label_smoothing_is_torchs_and_leaves_the_log_probability_true(tmp_path, changes):
    data = translation_data(tmp_path)
    model = translators(data, label_smoothing=0.2, tied=True, **changes)["primal"]
    torch.nn.init.normal_(model.network.output.bias)
    batch = data.splits["train"].take(np.arange(5))
    log_probs, loss = model.log_prob_and_loss(batch)
    scores = model.network.output.log_prob(model.network.features(batch.x, batch.y)).mT
    options = {"ignore_index": PAD, "label_smoothing": 0.2, "reduction": "none"}
    torch.testing.assert_close(
        loss, torch.nn.functional.cross_entropy(scores, batch.y, **options).sum(1)
    )
    torch.testing.assert_close(log_probs, model.log_prob(batch))


@pytest.mark.parametrize("changes", [{}, TRANSFORMER])
def test_attention_is_a_distribution_over_the_real_source(tmp_path, changes):
    data = translation_data(tmp_path)
    batch = data.splits["train"].take(np.arange(5))
    attention = translators(data, **changes)["primal"].network.attention(batch.x, batch.y)
    assert (batch.x == PAD).any()
    torch.testing.assert_close(
        (attention * (batch.x != PAD)[:, None]).sum(2), torch.ones(batch.y.shape)
    )


def test_unk_becomes_the_attended_word_or_its_translation(tmp_path, monkeypatch):
    texts = {
        "x": "the dog\nthe cat\n",
        "y": "der Hund\nder Kater\n",
        "new.x": "see Zoë\na b c d e f dog\n",
        "new.y": "zoë\nhund\n",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text, "utf-8")
    new = [tmp_path / "new.x", tmp_path / "new.y"]
    files = {"train": [tmp_path / "x", tmp_path / "y"], "valid": new, "test": new}
    data = prepared_data(tmp_path / "data", "en-de", files=files, vocabulary=4)
    model = translators(data)["primal"]
    model.network.output.bias.data[UNK] = 50

    def peaked_on_the_end(source, target):
        return torch.arange(source.size(1)).float().expand(*target.shape, -1)

    monkeypatch.setattr(model.network, "attention", peaked_on_the_end)
    lines = translate(model, data, "test", beam=2).files()
    assert [set(line.split()) for line in lines["tok"]] == [{"UNK"}] * 2
    assert [set(line.split()) for line in lines["unk_replaced.tok"]] == [{"Zoë"}, {"Hund"}]


@pytest.mark.parametrize(("ignore_case", "expected"), [([], 0), (["de"], 0), (["en"], 100)])
def test_bleu_takes_every_reference_and_ignores_case_only_where_asked(
    tmp_path, monkeypatch, ignore_case, expected
):
    texts = {"one": "a b c d\nx x x x", "two": "x x x x\ne f g h", "de": "q\nr"}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    one, two, german = (tmp_path / name for name in texts)
    files = {"train": [one, german], "valid": [[one, two], german], "test": [[one, two], german]}
    data = prepared_data(tmp_path / "data", "en-de", files=files, ignore_case=ignore_case)
    model = translators(data)["dual"]
    monkeypatch.setattr(models.Translations, "tokens", [list("ABCD"), list("EFGH")])
    assert validate(model, data.splits["valid"], bleu, data.sides["x"]) == pytest.approx(expected)
    assert bleu.summarise(bleu.measure(translate(model, data, "test"))) == pytest.approx(expected)


def test_the_stepwise_layers_equal_torchs_own_in_value_and_gradient(tmp_path):
    data = translation_data(tmp_path)
    model, batch = translators(data)["primal"].double(), data.splits["train"].take(np.arange(5))
    found = []
    for model.network.stepwise in (True, False):
        log_probs = model.log_prob(batch)
        weighted = log_probs @ torch.arange(-2, 3).double()
        found.append((log_probs, torch.autograd.grad(weighted, list(model.parameters()))))
    torch.testing.assert_close(*found)


def test_attention_is_bahdanaus(tmp_path):
    data = translation_data(tmp_path)
    network, batch = translators(data)["primal"].network, data.splits["train"].take(np.arange(1))
    memory, state = network.encode(batch.x)
    query = network.query(
        network.word_cell(network.target_embedding(torch.tensor([END])), state[0])
    )
    expected = network.energy((network.key(memory.states[0]) + query).tanh())[:, 0].softmax(0)
    torch.testing.assert_close(network.attention(batch.x, batch.y)[0, 0], expected)
