"""Users' images, in a folder for each class."""

import imagecodecs
import numpy as np
import pytest
import tifffile
import torch
from PIL import Image

import dualsl
from dualsl.data.images.corpus import LabelledImages
from dualsl.errors import UserError
from dualsl.models.images import logistic_mixture, sampling
from dualsl.models.images.pixelcnn import PixelCNN
from support import facts_of, init_and_run, prepared_data, read_metrics


def save_classes(folder, save, count=20, seed=0, classes=("dark", "light")):
    """`save` gets a path without an ending, and values [8, 8] from 0 to 255."""
    random = np.random.default_rng(seed)
    for label, name in enumerate(classes):
        (folder / name).mkdir(parents=True)
        for number in range(count):
            values = random.integers(0, 100, (8, 8)) + 156 * label
            values[0, 0] = 255 * label
            save(folder / name / str(number), values)
    return folder


def png(path, values):
    Image.fromarray(values.astype(np.uint8)).save(f"{path}.png")


def images(folder, **files):
    return prepared_data(folder, "images", files=files)


def test_images_of_mixed_sizes_are_never_enlarged_past_the_largest(tmp_path):
    def save(path, values):
        number = int(path.name)
        picture = Image.new("L", (5 + number % 10, 9), int(values[0, 0] // 2 + number))
        picture.save(f"{path}.{['png', 'BMP'][number % 2]}")

    data = images(tmp_path / "out", train=save_classes(tmp_path / "in", save))
    assert (facts_of(data)["shape"], facts_of(data)["counts"]["train"]) == ([1, 16, 16], 32)
    for split in data.splits.values():
        assert ((split.x.values[:, 0, 0, 0] >= 120) == split.y.values).all()


def colour(values):
    return np.stack([values] * 3, -1)


DEEP = {
    "float": lambda path, v: Image.fromarray(np.float32(v * 3.5 - 200)).save(f"{path}.tif"),
    "12 bits": lambda path, v: Image.fromarray(np.uint16(v * 16)).save(f"{path}.png"),
    "signed": lambda path, v: tifffile.imwrite(f"{path}.tif", np.int16(v * 8 - 1000)),
    "32 bits": lambda path, v: tifffile.imwrite(f"{path}.tif", np.int32(v * 10**6)),
    "double": lambda path, v: tifffile.imwrite(f"{path}.tiff", v / 2550, compression="lzw"),
    "float colour": lambda path, v: tifffile.imwrite(
        f"{path}.tif", np.float32(colour(v)), photometric="rgb"
    ),
    "10-bit colour": lambda path, v: imagecodecs.imwrite(f"{path}.png", np.uint16(colour(v * 4))),
}


@pytest.mark.parametrize("kind", DEEP)
def test_deep_images_share_the_training_sets_range(tmp_path, kind):
    """So they equal their 8-bit copies, in the test set and in `predict` too."""
    found = []
    for name, save in {"eight": png, "deep": DEEP[kind]}.items():
        train = save_classes(tmp_path / name / "a", save)
        test = save_classes(tmp_path / name / "b", save, 2, seed=1, classes=["dark"])
        data = images(tmp_path / name / "out", train=train, test=test)
        new = LabelledImages.encode(data.sides["x"], next(test.glob("dark/0.*")))
        found.append([*(split.x.values.tolist() for split in data.splits.values()), new.tolist()])
    assert found[0] == found[1]


def test_one_hot_pixel_does_not_flatten_the_others(tmp_path):
    train = save_classes(
        tmp_path / "a", lambda path, v: tifffile.imwrite(f"{path}.tif", np.uint16(v))
    )
    tifffile.imwrite(train / "dark/hot.tif", np.uint16(np.eye(1, 64).reshape(8, 8) * 65535))
    assert facts_of(images(tmp_path / "out", train=train))["range"] == [0, 255]


@pytest.mark.parametrize("kind", [np.uint16, np.float64])
def test_a_stack_is_not_cut_to_its_first_plane(tmp_path, kind):
    def save(path, values):
        tifffile.imwrite(f"{path}.tif", kind([values, values]))

    with pytest.raises(UserError, match=r"0\.tif is a stack"):
        images(tmp_path / "out", train=save_classes(tmp_path / "a", save))


def test_deep_values_without_a_known_white_are_refused(tmp_path):
    test = save_classes(tmp_path / "b", DEEP["float"], 1)
    with pytest.raises(UserError, match=r"0\.tif: its values run from -200 .* 8 bits"):
        images(tmp_path / "out", train=save_classes(tmp_path / "a", png), test=test)


@pytest.mark.parametrize(
    "names",
    [
        ("train", "val"),
        ("Training", "Validation", "Testing"),
        ("train2017", "dev", "test_set"),
        ("seg_train/seg_train", "eval", "seg_test/seg_test"),
        ("data/trainval", "data/dev", "data/test"),
    ],
)
def test_folders_of_splits_are_taken_as_the_splits(tmp_path, names):
    for seed, name in enumerate(names):
        save_classes(tmp_path / "in" / name, png, [20, 3, 4][seed], seed)
    facts = facts_of(images(tmp_path / "out", train=tmp_path / "in"))
    assert facts["classes"] == ["dark", "light"]
    assert list(facts["counts"].values()) == ([40, 6, 8] if names[2:] else [36, 6, 4])


def test_a_class_may_be_called_train(tmp_path):
    folder = save_classes(tmp_path / "in", png, classes=["train", "test tube"])
    assert facts_of(images(tmp_path / "out", train=folder))["classes"] == ["test tube", "train"]


def test_an_image_saved_twice_stays_in_one_split(tmp_path):
    def twice(path, values):
        png(path, values)
        Image.fromarray(np.uint8(colour(values))).save(f"{path}.bmp")

    data = images(tmp_path / "out", train=save_classes(tmp_path / "in", twice))
    assert [len(np.unique(split.x.values, axis=0)) for split in data.splits.values()] == [32, 4, 4]


def test_grey_images_are_modelled_with_one_channel(tmp_path):
    folder = save_classes(tmp_path / "in", lambda path, values: png(path, colour(values)))
    options = ["--task", "images", "--train", folder]
    project, said = init_and_run(tmp_path, *options, evaluation={"samples": 2})
    assert "8 × 8 pixels, in grey" in said
    rows = read_metrics(project, "small").query("arm == 'dsl' and model == 'dual'")
    test = rows[rows["split"] == "test"].set_index("metric")["value"]
    assert test["bpd"] == pytest.approx(test["nll"] / 64 / np.log(2))
    model = dualsl.load(project / "results/small/models/mine/dsl-seed1")
    assert model.predict(["dark"], dual=True)[0].mode == "L"
    assert model.predict([Image.new("RGB", (5, 5), "red")])[0] in ("dark", "light")


def test_a_grey_pixels_probabilities_sum_to_one_and_are_those_of_its_samples():
    parameters = torch.tensor([[0.0, 1.0, -0.5, 0.6, -3.0, -2.0]])
    values = torch.arange(256, dtype=torch.uint8)[:, None]
    probabilities = logistic_mixture.log_prob(parameters.expand(256, -1), values).exp()
    drawn = logistic_mixture.draw(parameters.expand(20_000, -1), torch.rand(20_000, 2))
    shares = drawn.flatten().bincount(minlength=256) / 20_000
    assert probabilities.sum() == pytest.approx(1, abs=1e-5)
    assert (probabilities - shares).cumsum(0).abs().max() < 0.015
    network = PixelCNN(blocks=1, filters=4, mixtures=2, channels=1)
    assert sampling.sample(network, torch.zeros(2).long(), 4, seed=0).shape == (2, 1, 4, 4)
