import hashlib
import io
import tarfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from dualsl.data.images import cifar
from dualsl.data.images.cifar import read_cifar
from dualsl.errors import UserError

NAMES = [*(f"data_batch_{number}.bin" for number in range(1, 6)), "test_batch.bin"]
IMAGES = np.random.default_rng(0).integers(256, size=(12, 3, 32, 32), dtype=np.uint8)
LABELS = np.arange(12) % 10


def records(images, labels):
    pairs = zip(images, labels, strict=True)
    return b"".join(bytes([label]) + image.tobytes() for image, label in pairs)


@pytest.fixture
def batches(monkeypatch):
    """The official archive's members, with two images a batch."""
    monkeypatch.setattr(cifar, "BATCH_SIZE", 2)
    contents = map(records, np.split(IMAGES, 6), np.split(LABELS, 6))
    return dict(zip(NAMES, contents, strict=True))


@pytest.fixture
def shards(tmp_path, batches):
    parts = {"train-0": slice(0, 4), "train-1": slice(4, 10), "test-0": slice(10, 12)}
    return [
        write_parquet(tmp_path / f"{name}.parquet", IMAGES[rows], LABELS[rows])
        for name, rows in parts.items()
    ]


def write_archive(folder, members):
    path = folder / "cifar.tar.gz"
    with tarfile.open(path, "w:gz") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(f"cifar-10-batches-bin/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return path


def write_parquet(path, images, labels):
    cells = []
    for image in images:
        Image.fromarray(image.transpose(1, 2, 0)).save(png := io.BytesIO(), "PNG")
        cells.append({"bytes": png.getvalue(), "path": None})
    pq.write_table(pa.table({"img": cells, "label": labels}), path)
    return path


def assert_reads_everything(paths):
    splits = read_cifar(paths)
    for split, rows in {"train": slice(0, 10), "test": slice(10, 12)}.items():
        np.testing.assert_array_equal(splits[split][0], IMAGES[rows], strict=True)
        np.testing.assert_array_equal(splits[split][1], LABELS[rows], strict=True)


def assert_refused(paths, culprit, cause):
    with pytest.raises(UserError, match=cause) as refusal:
        read_cifar(paths)
    assert str(culprit) in str(refusal.value)
    assert "cifar-10-binary.tar.gz" in str(refusal.value)


def test_an_archive_is_read_in_official_order_despite_stray_members(tmp_path, batches):
    strays = dict.fromkeys([".DS_Store", "._data_batch_1.bin", "readme.html"], b"stray")
    assert_reads_everything([write_archive(tmp_path, dict(reversed(batches.items())) | strays)])


def test_parquet_files_are_read_in_order_despite_stray_files(tmp_path, shards):
    strays = [tmp_path / ".DS_Store", tmp_path / "._train-0.parquet"]
    assert_reads_everything([*reversed(shards), *strays])


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"data_batch_3.bin": None}, r"expected 6 batches, found 5 \(missing: data_batch_3.bin"),
        ({"test_batch.bin": bytes(3073)}, "expected 6,146 bytes, found 3,073"),
        ({"test_batch.bin": records(IMAGES[:2], [3, 10])}, "from 0 to 9, found 10"),
        ({"data_batch_1": b"a pickle"}, "Python archive"),
    ],
)
def test_an_archive_with_wrong_members_is_refused(tmp_path, batches, members, cause):
    path = write_archive(
        tmp_path, {name: data for name, data in (batches | members).items() if data}
    )
    assert_refused([path], path, cause)


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: b"<html>503</html>",
        lambda content: content[: len(content) // 2],
        lambda content: content[:9000] + bytes(50) + content[9050:],
    ],
    ids=["empty", "web page", "cut short", "overwritten"],
)
def test_damaged_files_are_refused(tmp_path, batches, shards, damage):
    for paths in ([write_archive(tmp_path, batches)], shards):
        paths[0].write_bytes(damage(paths[0].read_bytes()))
        assert_refused(paths, paths[0], "damaged")


def test_missing_parquet_files_are_refused(shards):
    assert_refused(shards[1:], shards[1], "expected 10 train images, found 6")
    assert_refused(shards[:2], shards[0], "expected 2 test images, found 0")
    assert_refused([], "", "No CIFAR-10 files")


def test_parquet_files_of_other_data_are_refused(shards):
    write_parquet(shards[0], IMAGES[:4, :, :28, :28], LABELS[:4])
    assert_refused(shards, shards[0], r"found \(28, 28\)")
    pq.write_table(pa.table({"text": ["a"]}), shards[0])
    assert_refused(shards, shards[0], "columns img and label")


def test_the_real_data_has_the_official_checksums(shared_data):
    splits = read_cifar(list((shared_data / "cifar10").iterdir()))
    images, labels = splits["train"]
    last_batch = records(images[40_000:], labels[40_000:])
    assert hashlib.md5(last_batch).hexdigest() == "53f37980c15c3d472c316c40844f3f0d"
    assert hashlib.md5(records(*splits["test"])).hexdigest() == "803d5f7f4d78ea53de84dbe85f74fb6d"
