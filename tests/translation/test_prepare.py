import numpy as np
import pytest

from dualsl.errors import UserError
from dualsl.files import read_lines
from dualsl.tasks.translation.prepare import prepare
from dualsl.text.vocabulary import Vocabulary
from dualsl.training.dataset import Dataset
from support import CPU


def prepared(folder, x, y, max_length=5):
    (folder / "x").write_text(x)
    (folder / "y").write_text(y)
    files = {
        f"{name}.{side}": folder / side for name in ("train", "valid", "test") for side in "xy"
    }
    settings = {"corpus": "files", "languages": ["en", "fr"], "vocabulary": 99}
    prepare(settings | {"max_length": max_length}, files, "mine", folder)
    return Dataset(folder, CPU)


def test_pairs_are_dropped_as_pairs_and_only_from_training(tmp_path):
    data = prepared(tmp_path, "One, two.\n\nNA\na b c d e f\n", "L'un & deux\nseul\nnull\nlong\n")
    assert data.facts["counts"] == {"train": 2, "valid": 4, "test": 4}
    assert data.facts["dropped"] == {"blank": 1, "too_long": 1}
    batch = data.splits["train"].take(np.arange(2))
    x, y = (
        [" ".join(Vocabulary.load(tmp_path, side).decode(row)) for row in tokens.tolist()]
        for side, tokens in (("x", batch.x), ("y", batch.y))
    )
    assert dict(zip(x, y, strict=True)) == {"One , two .": "L' un & deux", "NA": "null"}
    assert read_lines(tmp_path / "test.y.tok.txt") == ["L' un & deux", "seul", "null", "long"]


def test_nothing_left_to_train_on(tmp_path):
    with pytest.raises(UserError, match=r"0 training pairs.* 1 over max_length"):
        prepared(tmp_path, "a b c\n", "d\n", max_length=2)


def test_a_held_out_line_past_the_limit_is_refused(tmp_path):
    with pytest.raises(UserError, match="x, line 2: 1,001 tokens"):
        prepared(tmp_path, "a\n" + "b " * 1001, "c\nd\n")
