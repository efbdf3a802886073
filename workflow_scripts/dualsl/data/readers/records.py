"""Tables whose rows name their own cells: JSON, JSON Lines and Parquet."""

import json
from collections.abc import Iterator
from functools import reduce
from itertools import chain, islice
from pathlib import Path
from typing import Any

from dualsl.data.readers.column_choice import HEAD_ROWS, Columns, Row, Selection
from dualsl.data.readers.lines import decode, not_utf8, raw_lines, utf8_size
from dualsl.data.readers.opening import open_bytes
from dualsl.data.readers.separated import MAX_ROW_BYTES
from dualsl.errors import UserError

Keys = tuple[str, ...]  # that lead to a cell: Hugging Face nests languages under `translation`
Records = Iterator[tuple[int, dict]]  # each with its number


def read_json_table(path: Path, columns: Columns) -> Selection:
    with open_bytes(path) as file:
        is_list = decode(file.read(1000)).lstrip("\ufeff \t\r\n").startswith("[")
    records = json_list(path) if is_list else json_lines(path)
    head = list(islice(records, HEAD_ROWS))
    keys = choose_keys(path, [record for _, record in head], columns)
    return Selection(list(map(".".join, keys)), cells(path, chain(head, records), keys))


def json_lines(path: Path) -> Records:
    for number, line in enumerate(raw_lines(path, MAX_ROW_BYTES), 1):
        try:
            if line.strip():
                yield number, {**json.loads(line)}
        except (ValueError, TypeError, RecursionError):
            raise UserError(
                f"{path}, line {number}: not a JSON object. Put one on each line, or all in a list."
            ) from None


def json_list(path: Path) -> Records:
    with open_bytes(path) as file:
        text = decode(file.read()).removeprefix("\ufeff")
    if utf8_size(text) is None:
        raise not_utf8(str(path), text)
    try:
        return enumerate([{**record} for record in json.loads(text)], 1)
    except (ValueError, TypeError, RecursionError) as error:
        raise UserError(f"{path} is not a list of JSON objects: {error}.") from None


def read_parquet(path: Path, columns: Columns) -> Selection:
    import pyarrow.parquet

    def records(names: list[str] | None, at_once: int) -> Iterator[dict]:
        with open_bytes(path) as file:
            try:
                for batch in pyarrow.parquet.ParquetFile(file).iter_batches(at_once, columns=names):
                    yield from batch.to_pylist()
            except pyarrow.ArrowException as error:
                raise UserError(f"{path} cannot be read as Parquet: {error}") from None

    keys = choose_keys(path, list(islice(records(None, HEAD_ROWS), HEAD_ROWS)), columns)
    with open_bytes(path) as file:
        metadata = pyarrow.parquet.read_schema(file).metadata or {}
    rows = cells(path, enumerate(records(list({key[0] for key in keys}), 4096), 1), keys)
    return Selection(list(map(".".join, keys)), rows, class_names(metadata, keys))


def class_names(metadata: dict[bytes, bytes], keys: list[Keys]) -> list[str]:
    """Those of the second column, if Hugging Face's `datasets` wrote it as a `ClassLabel`."""
    try:
        features = json.loads(metadata[b"huggingface"])["info"]["features"]
        return list(map(str, reduce(dict.__getitem__, keys[1], features)["names"]))
    except (LookupError, TypeError, ValueError):
        return []


def flatten(record: dict) -> dict[Keys, Any]:
    nested = {
        (parent, name): value
        for parent, inner in record.items()
        if isinstance(inner, dict)
        for name, value in inner.items()
    }
    return nested | {
        (name,): field for name, field in record.items() if not isinstance(field, dict)
    }


def choose_keys(path: Path, head: list[dict], columns: Columns) -> list[Keys]:
    records = list(map(flatten, head))
    spellings = {".".join(key).casefold(): key for record in reversed(records) for key in record}
    if not (keys := [key for key in dict.fromkeys(chain(*records)) if key in spellings.values()]):
        return []
    rows = [[record.get(key) for key in keys] for record in records]
    return [keys[place] for place in columns.choose(str(path), list(map(".".join, keys)), rows)]


def cells(path: Path, records: Records, keys: list[Keys]) -> Iterator[Row]:
    for number, record in records if keys else ():
        try:
            pair: list[Any] = [reduce(dict.__getitem__, key, record) for key in keys]
        except (KeyError, TypeError):  # some writers leave out what is blank
            loose = {".".join(key).casefold(): value for key, value in flatten(record).items()}
            names = [".".join(key).casefold() for key in keys]
            if loose.keys().isdisjoint(names) and any(loose.values()):
                wanted = " and ".join(map(repr, names))
                raise UserError(f"{path}, row {number}, has no columns {wanted}.") from None
            pair = list(map(loose.get, names))
        yield number, pair[0], pair[1]
