"""Checked downloads."""

from __future__ import annotations

import os
from pathlib import Path

import pooch
import requests
from filelock import FileLock

from harness.core.errors import HarnessError
from harness.system.progress import log

TIMEOUT_SECONDS = 30


def require_online(url: str) -> None:
    if os.environ.get("HF_HUB_OFFLINE", "").upper() in {"1", "ON", "TRUE", "YES"}:
        raise HarnessError(f"HF_HUB_OFFLINE is set, so {url} was not fetched.")


def download(url: str, target: Path, checksum: str | None = None) -> Path:
    """Fetch `url` to `target`, which appears only when whole. `checksum` is `algorithm:hex`."""
    require_online(url)
    log.info("Downloading %s", url)
    pooch.get_logger().setLevel("ERROR")
    target.parent.mkdir(parents=True, exist_ok=True)
    fetcher = pooch.HTTPDownloader(progressbar=True, chunk_size=1 << 20, timeout=TIMEOUT_SECONDS)
    try:
        with FileLock(target.with_name(f".{target.name}.lock")):
            pooch.retrieve(url, checksum, target.name, target.parent, downloader=fetcher)
    except requests.RequestException as error:
        raise HarnessError(f"Could not download {url}: {describe_failure(error)}.") from None
    except ValueError as error:
        raise HarnessError(f"The download of {url} failed its check. {error}") from None
    return target


def describe_failure(error: requests.RequestException) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code}"
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "the server cannot be reached"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the transfer was cut short, so try again"
    return str(error)
