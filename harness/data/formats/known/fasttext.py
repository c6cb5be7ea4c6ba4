"""fastText's training files, in which a prefix marks the words that are labels."""

from __future__ import annotations

import re
from typing import Any

from harness.core.errors import HarnessError
from harness.data.formats.cells import Words
from harness.data.formats.format import CorpusFile, FileContent, FileFormat
from harness.data.formats.jsonl import Row

_PREFIX = "__label__"
# With the comma that people, and fastText's own example script, put after a label.
_LABEL = re.compile(rf"(?<![^ ,;]){_PREFIX}([^ ]*?)(?: *[,;](?={_PREFIX})|(?: *[,;])?(?: |$))")
# doccano writes a name's spaces as they are, and an annotator's comments after the text.
_SPACED_NAME = re.compile(
    rf" *+(?:{_PREFIX}\S++ ++)*?{_PREFIX}(\S++(?: (?!{_PREFIX})\w\S*+){{1,4}}) {_PREFIX}"
)
_COMMENTS = re.compile(r" __comment__.*")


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
        _refuse_csv(rows)
        return FileContent(rows)


def _refuse_csv(rows: list[Row]) -> None:
    """In a table that was saved with commas, the text's first word hangs on the last label."""
    last = [
        (p, own["labels"].split()[-1].partition(",")) for p, own in rows if own["labels"].split()
    ]
    if not all(comma for _, (_, comma, _) in last):
        return
    labels = {label for _, (label, _, _) in last}
    words = [rest for *_, (_, _, rest) in last if re.match(r'"|[^\W\d_]', rest)]
    if 2 * sum(word.partition(",")[0] not in labels for word in words) > len(last):
        place, label = last[0]
        raise HarnessError(
            f"{place}: in {''.join(label)!r:.60}, as in every line, a comma seems to join the "
            "text to a label. Put a space between them, or save a table with the header "
            "'labels,text'."
        )


def _fields(line: str, place: str) -> dict[str, Any]:
    line = _COMMENTS.sub("", line)
    if (spaced := _SPACED_NAME.match(line)) and _PREFIX not in line.split()[-1]:
        raise HarnessError(
            f"{place}: {spaced[1]!r:.60} seems to be one label, but a space ends a label here. "
            "Join its words with '_', or export the data as JSON Lines."
        )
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
