"""`python -m dualsl.workflow.download URL SHA256 FOLDER PATH`: one checked download."""

import logging
import sys
from pathlib import Path

import pooch
import requests

from dualsl.errors import UserError
from dualsl.workflow.messages import reporting_errors

RETRIES = 2
TIMEOUT_SECONDS = 30


def download(url: str, sha256: str, folder: Path, path: str) -> None:
    """Saves `folder/path` only if its checksum is right."""
    fetcher = pooch.create(
        folder, "", registry={path: sha256}, urls={path: url}, retry_if_failed=RETRIES
    )
    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS, chunk_size=2**20)
    try:
        fetcher.fetch(path, downloader=downloader)
    except requests.HTTPError as error:
        cause = f"the server answered {error.response.status_code}"  # type: ignore[union-attr]
    except requests.RequestException as error:
        cause = f"the connection failed ({type(error).__name__})"
    except ValueError:
        cause = "what arrived has the wrong checksum"
    else:
        return
    raise UserError(
        f"could not download {url}: {cause}. Try again later, or save a copy as DIR/{path}"
        " and add `data=DIR` to `--config`."
    )


if __name__ == "__main__":
    url, sha256, folder, path = sys.argv[1:]
    with reporting_errors("download"):
        logging.getLogger("dualsl").info("fetching %s", url)
        download(url, sha256, Path(folder), path)
