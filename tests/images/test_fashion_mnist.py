import gzip

import numpy as np
import pytest
from torchvision.datasets import FashionMNIST

from dualsl.data.images import fashion_mnist
from dualsl.errors import UserError
from support import ROOT, prepared_data

LOCAL = ROOT.parent / "shared/data"


def test_the_files_and_classes_are_torchvisions():
    urls = {FashionMNIST.mirrors[0] + name for name, _ in FashionMNIST.resources}
    assert {source.url for source in fashion_mnist.sources().values()} == urls
    assert list(fashion_mnist.CLASSES) == FashionMNIST.classes


def test_other_contents_are_refused_by_name(tmp_path):
    (path := tmp_path / "mnist.gz").write_bytes(gzip.compress(bytes(800)))
    with pytest.raises(UserError, match=r"mnist\.gz is not Fashion-MNIST's"):
        fashion_mnist.read(dict.fromkeys(fashion_mnist.SHA256, path))


@pytest.mark.skipif(not (LOCAL / "fashion-mnist").exists(), reason="needs the real data")
def test_the_real_images_are_grey_and_in_their_official_order(tmp_path):
    data = prepared_data(tmp_path, "images", local=LOCAL, corpus="fashion_mnist", held_out=2000)
    assert data.counts == {"train": 58_000, "valid": 2000, "test": 10_000}
    test = data.splits["test"]
    assert test.x.values.shape[1:] == (1, 28, 28)
    assert test.y.values[:5].tolist() == [9, 2, 1, 1, 6]
    assert np.mean(data.splits["train"].x.values) / 255 == pytest.approx(0.286, abs=0.002)
