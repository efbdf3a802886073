"""One download. Its arguments: URL SHA256|- required|optional FOLDER PATH LOG."""

import gzip
import logging
import os
import sys
import zipfile
from pathlib import Path

import pooch
import requests

from dualsl.data.readers.opening import DAMAGE
from dualsl.errors import UserError
from dualsl.workflow.messages import log, reporting_errors

RETRIES = 2
TIMEOUT_SECONDS = 30
HEADERS = {"User-Agent": "dualsl"}


def download(url: str, sha256: str | None, folder: Path, path: str) -> None:
    """Saves `folder/path` only if its checksum is right or, without one, if it is whole."""
    fetcher = pooch.create(
        folder, "", registry={path: sha256}, urls={path: url}, retry_if_failed=RETRIES
    )
    pooch.get_logger().setLevel(logging.WARNING)

    def downloader(url: str, partial: str, fetcher: pooch.Pooch) -> None:
        pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS, chunk_size=2**20, headers=HEADERS)(
            url, partial, fetcher
        )
        if sha256 is None and not is_whole(Path(partial)):
            raise ValueError("not an archive")

    try:
        fetcher.fetch(path, downloader=downloader)
    except requests.HTTPError as error:
        cause = f"the server answered {error.response.status_code}"  # type: ignore[union-attr]
    except requests.RequestException as error:
        cause = f"the connection failed ({type(error).__name__})"
    except ValueError:
        cause = "what arrived " + ("has the wrong checksum" if sha256 else "is not a whole archive")
    else:
        return
    raise UserError(
        f"could not download {url}: {cause}. Try again later, or save a copy as DIR/{path}"
        " and add `data=DIR` to `--config`."
    )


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


def main(url: str, sha256: str, need: str, folder: str, path: str) -> None:
    log.info("fetching %s", url)
    try:
        download(url, None if sha256 == "-" else sha256, Path(folder), path)
    except UserError as error:
        if need != "optional":
            raise
        Path(folder, path).touch()
        log.warning(
            "%s Going on without it, as the report will say. Delete %s to try again.",
            error,
            Path(folder, path),
        )


if __name__ == "__main__":
    with reporting_errors("download", Path(sys.argv[-1])):
        main(*sys.argv[1:-1])
