"""fastText's training files, in which a prefix marks the words that are labels."""

from __future__ import annotations

import re
from typing import Any

from harness.core.errors import HarnessError
from harness.data.formats.cells import Words
from harness.data.formats.format import CorpusFile, FileContent, FileFormat

_PREFIX = "__label__"
# With the comma that people, and fastText's own example script, put after a label.
_LABEL = re.compile(rf"(?<![^ ,;]){_PREFIX}([^ ]*?)(?: *[,;](?={_PREFIX})|(?: *[,;])?(?: |$))")


class FastText(FileFormat):
    suffixes = (".txt", ".tsv")
    layout = "`__label__a __label__b TEXT`"
    refines = ("libmultilabel",)

    def fits(self, file: CorpusFile) -> bool:
        # Few lines may have a label, but a text in another format may also mention the prefix.
        return file.most_lines(lambda line: _PREFIX in line or "\t" not in line) and any(
            _PREFIX in line for _, line in file.lines
        )

    def read(self, file: CorpusFile) -> FileContent:
        rows = [(place, _fields(line.replace("\t", " "), place)) for place, line in file.lines]
        return FileContent(rows)


def _fields(line: str, place: str) -> dict[str, Any]:
    labels = _LABEL.findall(line)
    if joined := [label for label in labels if _PREFIX in label]:
        raise HarnessError(f"{place}: put a plain space between the labels in {joined[0]!r:.60}.")
    if "" in labels:
        raise HarnessError(f"{place}: a label must follow {_PREFIX} with no space between them.")
    text = _LABEL.sub("", line).strip()
    if re.match(rf"\W+{_PREFIX}", line.lstrip()):
        raise HarnessError(
            f"{place} has {line.partition(_PREFIX)[0]!r} in front of its first label. Remove it."
        )
    return {"text": text, "labels": Words(" ".join(labels))}
