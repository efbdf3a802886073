"""One download. Its arguments: PATH LOG required|optional, then each copy's URL and SHA256|-."""

import gzip
import hashlib
import os
import sys
import time
import zipfile
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

import requests

from dualsl.data.readers.opening import DAMAGE
from dualsl.digests import digest_file
from dualsl.errors import UserError
from dualsl.workflow.messages import log, reporting_errors

ATTEMPTS = 3  # in a row that bring nothing new, at each copy
TIMEOUT_SECONDS = 30
SECONDS_BETWEEN_LINES = 20
CHUNK_BYTES = 2**16

Copy = tuple[str, str | None]  # a URL, and the SHA-256 of what it serves


def download(copies: Sequence[Copy], path: Path) -> None:
    """From the first copy that arrives with the right checksum or, without one, whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    parts, causes = [], []
    for url, sha256 in copies:
        # Named by its URL, so that a later run carries on with the same bytes.
        parts.append(path.with_name(f".{path.name}.{hashlib.sha256(url.encode()).hexdigest()[:8]}"))
        log.info("fetching %s", url)
        if not (cause := fetch_with_retries(url, sha256, parts[-1])):
            parts[-1].replace(path)
            for part in path.parent.glob(f".{path.name}.*"):
                part.unlink()
            return
        causes.append(f"{url}: {cause}")
    resumes = ", which carries on where this stopped" if any(map(Path.exists, parts)) else ""
    raise UserError(
        f"could not download {', nor '.join(causes)}. Try again later{resumes}, or save a copy as"
        f" DIR/{Path(*path.parts[1:])} and add `data=DIR` to `--config`."
    )


def fetch_with_retries(url: str, sha256: str | None, part: Path) -> str | None:
    """Why it failed, if it did."""
    failures, most = 0, size_of(part)
    while True:
        try:
            fetch(url, part)
            if digest_file(part) == sha256 if sha256 else is_whole(part):
                return None
            part.unlink()
            cause = (
                f"what arrived {'has the wrong checksum' if sha256 else 'is not a whole archive'}"
            )
        except requests.HTTPError as error:
            cause = f"the server answered {error.response.status_code}"  # type: ignore[union-attr]
        except requests.RequestException as error:
            cause = f"the connection failed ({type(error).__name__})"
        failures, most = 0 if size_of(part) > most else failures + 1, max(most, size_of(part))
        if failures == ATTEMPTS:
            return cause
        time.sleep(failures)


def fetch(url: str, part: Path) -> None:
    """Adds what `part` still lacks, or starts again if the server cannot skip ahead."""
    headers = {"User-Agent": "dualsl", "Accept-Encoding": "identity"}
    if start := size_of(part):
        headers["Range"] = f"bytes={start}-"
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS) as response:
        if start and response.status_code == requests.codes.range_not_satisfiable:
            return  # it has all arrived
        response.raise_for_status()
        start *= response.status_code == requests.codes.partial_content
        length = int(response.headers.get("Content-Length", 0))
        began = last_line = time.monotonic()
        with part.open("ab" if start else "wb") as file:
            for chunk in response.iter_content(CHUNK_BYTES):
                file.write(chunk)
                if (now := time.monotonic()) - last_line >= SECONDS_BETWEEN_LINES:
                    log.info("%s", progress(start, file.tell() - start, length, now - began))
                    last_line = now


def progress(start: int, arrived: int, length: int, seconds: float) -> str:
    """`arrived` and `length` count the bytes past `start`. An unknown length is 0."""
    if not length:
        return f"{(start + arrived) / 1e6:,.0f} MB"
    left = timedelta(seconds=round((length - arrived) * seconds / arrived))
    return f"{(start + arrived) / 1e6:,.0f} of {(start + length) / 1e6:,.0f} MB, {left} left"


def size_of(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def is_whole(path: Path) -> bool:
    """A zip or gzip file that passes its own checks."""
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                return archive.testzip() is None
        with gzip.open(path) as file:
            return file.seek(0, os.SEEK_END) > 0
    except DAMAGE:
        return False


def main(path: str, need: str, *words: str) -> None:
    digests = (None if sha256 == "-" else sha256 for sha256 in words[1::2])
    try:
        download(list(zip(words[::2], digests, strict=True)), Path(path))
    except UserError as error:
        if need != "optional":
            raise
        Path(path).touch()
        log.warning(
            "%s Going on without it, as the report will say. Delete %s to try again.", error, path
        )


if __name__ == "__main__":
    with reporting_errors("download", Path(sys.argv.pop(2))):
        main(*sys.argv[1:])
