import numpy as np

from dualsl.data.images.generated import CLASSES, generate


def test_images_are_balanced_and_fixed_by_the_seed():
    images, labels = generate(50, 12, np.random.default_rng(0))
    assert (images.shape, images.dtype, labels.dtype) == ((50, 3, 12, 12), np.uint8, np.int64)
    assert np.bincount(labels).tolist() == [5] * len(CLASSES) == [5] * 10
    assert np.array_equal(images, generate(50, 12, np.random.default_rng(0))[0])
    assert not np.array_equal(images, generate(50, 12, np.random.default_rng(1))[0])


def test_classes_overlap_but_can_be_told_apart_even_in_a_mirror():
    rng = np.random.default_rng(0)
    (train, train_labels), (test, labels) = generate(1000, 8, rng), generate(500, 8, rng)
    means = np.stack([train[train_labels == label].mean(0) for label in range(10)])
    for images in (test, test[..., ::-1]):
        nearest = np.square(images[:, None] - means).sum((2, 3, 4)).argmin(1)
        assert 0.02 < np.mean(nearest != labels) < 0.4
