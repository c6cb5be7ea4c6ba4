"""The settings of `llm_rerank`."""

from __future__ import annotations

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from harness import Config, Part, TextField

# Fixed names, so that no stored config can point at another secret.
KEY_VARIABLE, ENDPOINT_VARIABLE = "HARNESS_LLM_API_KEY", "HARNESS_LLM_ENDPOINT"


def checked_endpoint(address: str) -> str:
    """Its errors never repeat the address, which may hold a key."""
    try:
        parts = urlsplit(address.strip())
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise ValueError("give an address of the form http://HOST:PORT/v1")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError(
            "the address is recorded, so it cannot hold a user name, password or query. Put the "
            f"key in the environment variable {KEY_VARIABLE}"
        )
    return parts.geturl().rstrip("/").removesuffix("/chat/completions")


class Candidates(Part):
    top: int = Field(default=20, ge=1)


class LlmRerankConfig(Config):
    endpoint: Annotated[str, AfterValidator(checked_endpoint)]
    model: str = Field(min_length=1)
    candidates: Candidates
    task: str = "Choose the labels that a professional indexer would assign to the document."
    fields: tuple[TextField, ...] = Field(default=("all",), min_length=1)
    max_characters: int = Field(default=3000, ge=1)
    # None leaves either to the server.
    max_reply_tokens: int | None = Field(default=100, ge=1)
    temperature: float | None = Field(default=0, ge=0)
    concurrency: int = Field(default=4, ge=1, le=256)
    timeout_seconds: float = Field(default=120, gt=0)
    retries: int = Field(default=4, ge=0, le=10)
    # A document whose request fails keeps its candidates' order. Past this share, the run stops.
    max_failed_share: float = Field(default=0.02, ge=0, le=1)
    # The same for replies that hold no usable list.
    max_unusable_share: float = Field(default=0.5, ge=0, le=1)
