"""Chat completions from an OpenAI-compatible endpoint, retried and cached."""

from __future__ import annotations

import hashlib
import json
import os
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from http import HTTPStatus
from typing import Any, NamedTuple

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from approaches.llm_rerank.config import KEY_VARIABLE, LlmRerankConfig
from harness import Context, HarnessError

_TEMPORARY = (408, 409, 429, 500, 502, 503, 504)
# The server refuses this one document, for example because it is too long.
_REFUSED = (400, 413, 422)


class Reply(NamedTuple):
    text: str
    # None where the server does not say.
    prompt_tokens: int | None
    completion_tokens: int | None
    is_cached: bool = False


class RequestFailedError(HarnessError):
    """One request failed, and the next may not."""


class ChatClient:
    def __init__(self, endpoint: str, config: LlmRerankConfig, context: Context) -> None:
        self._url, self._config, self._context = f"{endpoint}/chat/completions", config, context
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise HarnessError(f"{KEY_VARIABLE} holds characters that a key cannot have.")
        retry = Retry(
            total=config.retries,
            backoff_factor=1,
            status_forcelist=_TEMPORARY,
            allowed_methods=None,
            raise_on_status=False,
        )
        self._session = requests.Session()
        self._session.mount(endpoint, HTTPAdapter(1, config.concurrency, retry))

    def complete(self, messages: Sequence[Mapping[str, str]]) -> Reply:
        config = self._config
        body = {
            "model": config.model,
            "messages": messages,
            "temperature": config.temperature,
            "max_tokens": config.max_reply_tokens,
            "seed": self._context.seed,
            "stream": False,
        }
        key = hashlib.sha256(json.dumps([self._url, body]).encode()).hexdigest()
        if not self._context.refresh and (
            stored := self._in_cache("SELECT text, prompt, reply FROM replies WHERE key = ?", key)
        ):
            return Reply(*stored)._replace(is_cached=True)
        reply = self._request(body)
        self._in_cache("INSERT OR REPLACE INTO replies VALUES (?, ?, ?, ?)", key, *reply[:3])
        return reply

    def _in_cache(self, statement: str, *values: Any) -> Any:
        if self._context.cache is None:
            return None
        # One database for each endpoint, named so that `harness cache` lists and clears it.
        name = f"v1-{hashlib.sha256(self._url.encode()).hexdigest()[:16]}"
        path = self._context.cache / "llm_rerank" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as database:
                database.execute(
                    "CREATE TABLE IF NOT EXISTS replies (key PRIMARY KEY, text, prompt, reply)"
                )
                return database.execute(statement, values).fetchone()
        except sqlite3.Error as error:
            raise HarnessError(f"Cannot use the cached replies in {path}: {error}.") from None

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"
        return request

    def _request(self, body: Mapping[str, Any]) -> Reply:
        try:
            response = self._session.post(
                self._url,
                json=body,
                auth=self._authorize,
                timeout=self._config.timeout_seconds,
                allow_redirects=False,  # The text goes only where the user said.
            )
        except requests.RequestException:
            raise RequestFailedError(
                f"{self._url} cannot be reached, or gave no answer within timeout_seconds "
                f"({self._config.timeout_seconds:g})."
            ) from None
        status = response.status_code
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            remedy = "It refused the key in" if self._key else "Put its key in"
            raise HarnessError(f"{self._url} answered {status}. {remedy} {KEY_VARIABLE}.")
        if status != HTTPStatus.OK:
            message = f"{self._url} answered {status}: {self._without_key(response.text)[:200]!r}."
            if status in _TEMPORARY + _REFUSED:
                raise RequestFailedError(message)
            raise HarnessError(f"{message} Check endpoint, which often ends in /v1, and model.")
        try:
            content = response.json()
            text, usage = content["choices"][0]["message"]["content"], content.get("usage") or {}
            counts = [usage.get(name) for name in ("prompt_tokens", "completion_tokens")]
            prompt, completion = (None if count is None else int(count) for count in counts)
            readable = (text or "").encode(errors="replace").decode()
            return Reply(self._without_key(readable), prompt, completion)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise RequestFailedError(
                f"{self._url} did not answer with a chat completion."
            ) from None

    def _without_key(self, text: str) -> str:
        # A local server's placeholder key, such as "1", may well be part of an answer.
        return text.replace(self._key, "(the key)") if len(self._key) >= 8 else text
