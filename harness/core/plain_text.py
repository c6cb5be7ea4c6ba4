"""Put a plain text into the fields of a document."""

from __future__ import annotations

import re
from collections.abc import Collection

from harness.core.documents import Document


def document_of_text(id_: str, text: str, fields: Collection[str]) -> Document:
    """`fields` are those that have text in the training corpus. A model knows no others."""
    text = text.strip()
    rest = next((name for name in ("body", *fields) if name in fields and name != "title"), None)
    if rest is None:
        return Document(id_, title=text)
    if "title" not in fields:
        return Document.of_fields(id_, {rest: text})
    # The title is the first paragraph, or the first line where no line is blank.
    blank = re.search(r"\n[^\S\n]*\n", text)
    title, _, body = text.partition(blank[0] if blank else "\n")
    return Document.of_fields(id_, {"title": title, rest: body.strip()})
