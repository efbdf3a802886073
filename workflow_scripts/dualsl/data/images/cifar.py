"""Read CIFAR-10 from the official binary archive or from Parquet files."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from dualsl.data.readers.opening import DAMAGE, archived_files
from dualsl.errors import UserError

CLASSES = (
    "airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck",
)  # fmt: skip
SHAPE = (3, 32, 32)
RECORD_BYTES = 1 + 3 * 32 * 32
BATCH_SIZE = 10_000
BATCHES = {
    "train": [f"data_batch_{number}.bin" for number in range(1, 6)],
    "test": ["test_batch.bin"],
}
REMEDY = (
    "Use a fresh copy of https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz, "
    "or a whole set of train-*.parquet and test-*.parquet files."
)

Labelled = tuple[np.ndarray, np.ndarray]


def read_cifar(paths: list[Path]) -> dict[str, Labelled]:
    """uint8 images [N, 3, 32, 32] and int64 labels [N] for `train` and `test`, in official order.

    `paths` is the one archive, or the Parquet files of both splits in any order.
    """
    files = sorted(path for path in paths if not path.name.startswith("."))
    if not files:
        raise UserError(f"No CIFAR-10 files were given. {REMEDY}")
    if all(path.suffix == ".parquet" for path in files):
        parts = {split: _read_shards(files, split) for split in BATCHES}
    elif len(files) == 1:
        parts = _read_archive(files[0])
    else:
        raise _refusal(_listed(files), "expected one archive or only Parquet files")
    return {
        split: (
            np.concatenate([images for images, _ in pieces]),
            np.concatenate([labels for _, labels in pieces]),
        )
        for split, pieces in parts.items()
    }


def _read_archive(path: Path) -> dict[str, list[Labelled]]:
    wanted = [name for names in BATCHES.values() for name in names]
    batches = {}
    with _reading(path):
        for member, content in archived_files(path):
            if f"{member.name}.bin" in wanted:
                raise _refusal(path, "this is the Python archive, whose pickles are unsafe to load")
            if member.name in wanted:
                batches[member.name] = _parse_batch(content.read(), f"{path} ({member.name})")
    if missing := [name for name in wanted if name not in batches]:
        counts = f"expected {len(wanted)} batches, found {len(batches)}"
        raise _refusal(path, f"{counts} (missing: {', '.join(missing)})")
    return {split: [batches[name] for name in names] for split, names in BATCHES.items()}


def _parse_batch(content: bytes, source: str) -> Labelled:
    """Each record is one byte for the label, then the red, green and blue planes."""
    expected = BATCH_SIZE * RECORD_BYTES
    if len(content) != expected:
        raise _refusal(source, f"expected {expected:,} bytes, found {len(content):,}")
    records = np.frombuffer(content, np.uint8).reshape(BATCH_SIZE, RECORD_BYTES)
    return records[:, 1:].reshape(-1, *SHAPE), _checked_labels(records[:, 0], source)


def _read_shards(files: list[Path], split: str) -> list[Labelled]:
    paths = [path for path in files if path.name.startswith(split)]
    shards = [_read_parquet(path) for path in paths]
    expected = BATCH_SIZE * len(BATCHES[split])
    found = sum(len(labels) for _, labels in shards)
    if found != expected:
        cause = f"expected {expected:,} {split} images, found {found:,}"
        raise _refusal(_listed(paths or files), cause)
    return shards


def _read_parquet(path: Path) -> Labelled:
    with _reading(path):
        table = pq.read_table(path)
        if not {"img", "label"} <= set(table.column_names):
            raise _refusal(path, f"expected the columns img and label, found {table.column_names}")
        images = np.empty((len(table), *SHAPE), np.uint8)
        for row, cell in enumerate(table["img"].to_pylist()):
            picture = Image.open(io.BytesIO(cell["bytes"])).convert("RGB")
            if picture.size != SHAPE[1:]:
                raise _refusal(
                    path, f"expected size {SHAPE[1:]} in row {row}, found {picture.size}"
                )
            images[row] = np.asarray(picture).transpose(2, 0, 1)
        return images, _checked_labels(table["label"].to_numpy(), path)


def _checked_labels(labels: np.ndarray, source: Path | str) -> np.ndarray:
    wrong = labels[~np.isin(labels, range(len(CLASSES)))]
    if len(wrong):
        raise _refusal(source, f"expected labels from 0 to {len(CLASSES) - 1}, found {wrong[0]}")
    return labels.astype(np.int64)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """Turn what the decoders raise on a damaged file into one message."""
    try:
        yield
    except (*DAMAGE, TypeError, pa.ArrowException) as error:
        detail = str(error).partition("\n")[0].rstrip(".:")
        raise _refusal(path, f"the file is missing, damaged or cut short ({detail})") from error


def _refusal(source: Path | str, cause: str) -> UserError:
    return UserError(f"Cannot read CIFAR-10 from {source}: {cause}. {REMEDY}")


def _listed(paths: list[Path]) -> str:
    return ", ".join(map(str, paths))
