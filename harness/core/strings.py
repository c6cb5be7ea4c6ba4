"""Small operations on strings that several packages share."""

from __future__ import annotations

import re

# With the marks that reverse the text after them, and the halves that UTF-8 cannot write.
CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]+")
_BREAKS = re.compile(rf" *[\r\n]\s*|{CONTROLS.pattern}")
_PASSWORD = re.compile(r"(://[^\s/:@]*:)\S*(?=@)|([?&](?:password|token|api_?key)=)[^\s&]+", re.I)


def without_passwords(text: str) -> str:
    """The text, with the password in each URL hidden."""
    return _PASSWORD.sub(r"\1\2***", text)


def one_line(value: object) -> str:
    """The value as text without line breaks or control characters, for a message or a cell."""
    return _BREAKS.sub(" ", str(value).rstrip("\r\n"))


_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_LIST_OF_STRINGS = re.compile(rf"\s*+\[(?:\s*+(?:{_STRING})\s*+(?:,|(?=\])))*+\s*+\]\s*+")


def list_literal_items(text: str) -> list[re.Match[str]] | None:
    """Where the items stand if the text is a JSON or Python list of strings, and otherwise None."""
    return list(re.finditer(_STRING, text)) if _LIST_OF_STRINGS.fullmatch(text) else None
