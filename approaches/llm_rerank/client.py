"""Chat completions from an OpenAI-compatible endpoint, retried and cached."""

from __future__ import annotations

import hashlib
import json
import os
import re
import socket
import sqlite3
import threading
from collections.abc import Mapping, Sequence
from contextlib import closing
from http import HTTPStatus
from ipaddress import ip_address
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from approaches.llm_rerank.config import KEY_VARIABLE, LlmRerankConfig
from harness import Context, HarnessError

_TEMPORARY = (408, 409, 429, 500, 502, 503, 504)
# The server refuses this one document, for example because it is too long.
_REFUSED = (400, 413, 422)
# How a server refuses a parameter as such, and not its value for one long document.
_UNSUPPORTED = re.compile(
    r"unsupported|unrecognized|not (support|allowed|permitted)|deprecated", re.I
)
_OPTIONAL = ("temperature", "max_tokens", "max_completion_tokens", "seed")
# `max_completion_tokens` also counts the reasoning that the model does not show.
_REASONING_TOKENS = 16_000
_UNFINISHED = ("length", "content_filter")


class Reply(NamedTuple):
    text: str
    # None where the server does not say.
    prompt_tokens: int | None
    completion_tokens: int | None
    is_cut_off: bool
    refused: Sequence[str]  # The parameters that the server did not take.
    is_cached: bool = False


class RequestFailedError(HarnessError):
    """One request failed, and the next may not."""


def is_this_machine(host: str) -> bool:
    if host.rstrip(".").rpartition(".")[2] == "localhost":
        return True
    try:  # This reads every spelling of an address, such as 127.1, and looks no name up.
        found = socket.getaddrinfo(host, None, flags=socket.AI_NUMERICHOST)
    except (OSError, UnicodeError):
        return False
    address = ip_address(found[0][4][0])
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def _without(refused: Sequence[str], body: Mapping[str, Any]) -> dict[str, Any]:
    """The request for a server that has refused these parameters."""
    sent = dict(body)
    if "max_tokens" in refused:
        sent["max_completion_tokens"] = body["max_tokens"] + _REASONING_TOKENS
    return {key: value for key, value in sent.items() if key not in refused}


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
        # A proxy would get the documents and the key. An empty entry overrules the environment's.
        is_local = is_this_machine(urlsplit(endpoint).hostname or "")
        self._proxies = {"http": "", "https": ""} if is_local else {}
        self._refused: list[str] = []
        self._refusing = threading.Lock()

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
        body = {name: value for name, value in body.items() if value is not None}
        key = hashlib.sha256(json.dumps([self._url, body]).encode()).hexdigest()
        if not self._context.refresh and (
            stored := self._in_cache("SELECT reply FROM replies WHERE key = ?", key)
        ):
            return Reply(*json.loads(stored[0]))._replace(is_cached=True)
        reply = self._request(body)
        self._in_cache("INSERT OR REPLACE INTO replies VALUES (?, ?)", key, json.dumps(reply))
        return reply

    def _in_cache(self, statement: str, *values: Any) -> Any:
        if self._context.cache is None:
            return None
        # One database for each endpoint, named so that `harness cache` lists and clears it.
        name = f"v2-{hashlib.sha256(self._url.encode()).hexdigest()[:16]}"
        path = self._context.cache / "llm_rerank" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as database:
                database.execute("CREATE TABLE IF NOT EXISTS replies (key PRIMARY KEY, reply)")
                return database.execute(statement, values).fetchone()
        except sqlite3.Error as error:
            raise HarnessError(f"Cannot use the cached replies in {path}: {error}.") from None

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"
        return request

    def _post(self, body: Mapping[str, Any]) -> requests.Response:
        try:
            return self._session.post(
                self._url,
                json=body,
                auth=self._authorize,
                proxies=dict(self._proxies),  # requests adds the environment's to it.
                timeout=self._config.timeout_seconds,
                allow_redirects=False,  # The text goes only where the user said.
            )
        except requests.RequestException:
            raise RequestFailedError(
                f"{self._url} cannot be reached, or gave no answer within timeout_seconds "
                f"({self._config.timeout_seconds:g})."
            ) from None

    def _request(self, body: Mapping[str, Any]) -> Reply:
        refused = self._refused
        sent = _without(refused, body)
        response = self._post(sent)
        status = response.status_code
        is_unsupported = status in _REFUSED and _UNSUPPORTED.search(response.text)
        if is_unsupported and (named := [k for k in _OPTIONAL if k in sent and k in response.text]):
            with self._refusing:
                self._refused = sorted({*self._refused, *named})
            return self._request(body)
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
            choice, usage = content["choices"][0], content.get("usage") or {}
            counts = [usage.get(name) for name in ("prompt_tokens", "completion_tokens")]
            prompt, completion = (None if count is None else int(count) for count in counts)
            readable = (choice["message"].get("content") or "").encode(errors="replace").decode()
            is_cut_off = choice.get("finish_reason") in _UNFINISHED
            return Reply(self._without_key(readable), prompt, completion, is_cut_off, refused)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise RequestFailedError(
                f"{self._url} did not answer with a chat completion."
            ) from None

    def _without_key(self, text: str) -> str:
        # A local server's placeholder key, such as "1", may well be part of an answer.
        return text.replace(self._key, "(the key)") if len(self._key) >= 8 else text
