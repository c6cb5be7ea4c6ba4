"""What the formats share whose labels are line numbers of a file of names."""

from __future__ import annotations

import re

from harness.core.errors import HarnessError
from harness.data.formats import jsonl
from harness.data.formats.format import CorpusFile, FileContent
from harness.data.formats.jsonl import Row
from harness.system.progress import log

# PECOS allows a relevance after each number, as in 3::0.5.
_NUMBER = r"(\d++)(?:::[\d.eE+-]++)?"
NUMBERS = re.compile(rf" *+(?:{_NUMBER}(?: *+, *+{_NUMBER})*+,?)? *+")


def numbered_content(rows: list[Row], file: CorpusFile, names_file: str) -> FileContent:
    """With the names in `names_file`, if that lies beside the corpus."""
    rows = [(place, own | {"labels": re.findall(_NUMBER, own["labels"])}) for place, own in rows]
    if not (path := file.path.with_name(names_file)).is_file():
        return FileContent(rows)
    log.info("The names of the labels in %s are those of %s.", file.path.name, path)
    lines = "".join(jsonl.file_lines(path, file.encoding)).rstrip().split("\n")
    names = {str(number): name.strip() or str(number) for number, name in enumerate(lines)}
    for place, fields in rows:
        if unnamed := [n for n in fields["labels"] if n not in names]:
            raise HarnessError(
                f"{place} has the label {unnamed[0]}, and {path} names 0 to {len(names) - 1}."
            )
    return FileContent(rows, names, lists_all_labels=True)
