import pytest
import torch

from dualsl.tasks.translation import models
from dualsl.tasks.translation.prepare import prepare
from dualsl.tasks.translation.rnnsearch import RNNSearch
from dualsl.training.dataset import Dataset
from support import CPU, translation_data, translators


def test_parameter_count_at_the_papers_size():
    with torch.device("meta"):
        model = RNNSearch(30_000, 30_000, 620, 1000)
    # dl4mt has 89,673,261. torch's four GRUs have a second bias each; dl4mt's read-out has three
    # biases that only add up, and its attention has one that the softmax cancels.
    expected = 89_673_261 + 4 * 3000 - 2 * 620 - 1
    assert sum(parameter.numel() for parameter in model.parameters()) == expected


def test_padding_never_leaks(tmp_path, monkeypatch):
    data = translation_data(tmp_path)
    split, model = data.splits["valid"], translators(data)["primal"]
    assert len(split) == 20 and len(set(split.x.lengths)) > 2
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.7)
    scores, outputs = [], []
    for size in (1, 7, 20):
        scores.append(model.collect(model.log_prob, split.batches(size=size)))
        monkeypatch.setattr(models, "HYPOTHESES_AT_ONCE", 3 * size)
        outputs.append(model.translate(split, beam=3))
    assert len(set(outputs[0])) > 5
    for score, output in zip(scores[1:], outputs[1:], strict=True):
        torch.testing.assert_close(score, scores[0])
        assert output == outputs[0]


@pytest.fixture
def three_lines(tmp_path):
    path = tmp_path / "text"
    path.write_text("a b c d e\n\nc\n")
    files = {f"{split}.{side}": path for split in ("train", "valid", "test") for side in "xy"}
    settings = {"corpus": "files", "languages": ["en", "de"], "vocabulary": 9, "max_length": 9}
    prepare(settings, files, "three lines", tmp_path)
    return Dataset(tmp_path, CPU)


def test_an_empty_line_gives_an_empty_line_in_its_place(three_lines):
    model = translators(three_lines)["primal"]
    model.network.output.bias.data[3] = 50  # talks for as long as it may
    lines = model.translate(three_lines.splits["test"], beam=1)
    assert [len(line.split()) for line in lines] == [21, 0, 13]
