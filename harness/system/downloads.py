"""Checked downloads, which are retried and resumed."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path
from typing import Any, TypeVar

import requests
import tenacity
from filelock import FileLock
from tqdm import tqdm
from urllib3.exceptions import NameResolutionError

from harness.core.errors import HarnessError
from harness.core.strings import one_line
from harness.system.progress import bar_options, log

T = TypeVar("T")
_TIMEOUT_SECONDS = 30
_ATTEMPTS = 6
_BACK_OFF = tenacity.wait_exponential(multiplier=1)
_LONGEST_WAIT_SECONDS = 120
_CHUNK_BYTES = 1 << 16  # A cut connection loses the chunk that it was in.


def fetch_json(url: str) -> Any:
    def get() -> Any:
        response = requests.get(url, timeout=_TIMEOUT_SECONDS)
        response.raise_for_status()
        return response.json()

    _require_online(url)
    try:
        return _with_retries(get)
    except requests.RequestException as error:
        raise HarnessError(f"Could not read {url}: {_describe_failure(error)}.") from None


def download(url: str, target: Path, checksum: str | None = None) -> Path:
    """Fetch `url` to `target`, which appears only when whole. `checksum` is `algorithm:hex`.

    The part that has arrived stays beside `target`, and the next call continues it.
    """
    _require_online(url)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.partial")
    with FileLock(target.with_name(f".{target.name}.lock")):
        if target.is_file() and not _mismatch(target, checksum):
            return target
        log.info("Downloading %s", url)
        was_started_earlier = partial.exists()
        _complete(url, partial)
        if was_started_earlier and _mismatch(partial, checksum):
            partial.unlink()  # The file on the server may have changed since.
            _complete(url, partial)
        if mismatch := _mismatch(partial, checksum):
            partial.unlink()
            raise HarnessError(f"The download of {url} failed its check: {mismatch}.")
        partial.replace(target)
    return target


def _require_online(url: str) -> None:
    if os.environ.get("HF_HUB_OFFLINE", "").upper() in {"1", "ON", "TRUE", "YES"}:
        raise HarnessError(f"HF_HUB_OFFLINE is set, so {url} was not fetched.")


def _mismatch(path: Path, checksum: str | None) -> str | None:
    if checksum is None:
        return None
    algorithm, _, expected = checksum.lower().partition(":")
    with path.open("rb") as file:
        actual = hashlib.file_digest(file, algorithm).hexdigest()
    return None if actual == expected else f"its {algorithm} is {actual}, not {expected}"


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _complete(url: str, partial: Path) -> None:
    """Give up only after a whole series of attempts that made the file no longer."""
    while True:
        size_before = _size(partial)
        try:
            return _with_retries(lambda: _append_rest(url, partial))
        except requests.RequestException as error:
            if _size(partial) <= size_before:
                reason = _describe_failure(error)
                raise HarnessError(f"Could not download {url}: {reason}.") from None


def _append_rest(url: str, partial: Path) -> None:
    start = _size(partial)
    # A range counts bytes as they are sent, so they must not be compressed on the way.
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS) as response:
        if start and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # Nothing is left.
        response.raise_for_status()
        if response.status_code != HTTPStatus.PARTIAL_CONTENT:
            start = 0  # This server sends the whole file again.
        length = response.headers.get("Content-Length", "")
        total = start + int(length) if length.isdecimal() else None
        options = bar_options("Downloading")
        with (
            partial.open("ab" if start else "wb") as file,
            tqdm(initial=start, total=total, unit="B", unit_scale=True, **options) as bar,
        ):
            for chunk in response.iter_content(_CHUNK_BYTES):
                bar.update(file.write(chunk))


def _with_retries(request: Callable[[], T]) -> T:
    def announce(state: tenacity.RetryCallState) -> None:
        reason = _describe_failure(_error_of(state))
        log.warning("Trying again in %.0f s: %s.", state.upcoming_sleep, reason)

    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(_is_temporary),
        stop=tenacity.stop_after_attempt(_ATTEMPTS),
        wait=_seconds_to_wait,
        before_sleep=announce,
        reraise=True,
    )
    return retrying(request)


def _error_of(state: tenacity.RetryCallState) -> Any:
    return state.outcome and state.outcome.exception()


def _seconds_to_wait(state: tenacity.RetryCallState) -> float:
    response = _error_of(state).response
    asked = "" if response is None else response.headers.get("Retry-After", "")
    return min(max(_BACK_OFF(state), int(asked) if asked.isdecimal() else 0), _LONGEST_WAIT_SECONDS)


def _is_temporary(error: BaseException) -> bool:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        status = error.response.status_code
        return status == HTTPStatus.TOO_MANY_REQUESTS or status >= HTTPStatus.INTERNAL_SERVER_ERROR
    if isinstance(error, requests.ConnectionError):
        # Waiting does not help a machine that has no network.
        reason = getattr(error.args[0], "reason", None) if error.args else None
        return not isinstance(reason, NameResolutionError)
    return isinstance(error, requests.Timeout | requests.exceptions.ChunkedEncodingError)


def _describe_failure(error: requests.RequestException) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code}"
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "the server cannot be reached"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the transfer was cut short"
    if isinstance(error, requests.JSONDecodeError):
        return f"the server did not answer with JSON, but with {one_line(error.doc[:100])!r}"
    return str(error)
