"""LibMultiLabel's text files: an optional id, the labels and the text, with tabs between them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Set

from harness.core.errors import HarnessError
from harness.data.formats.cells import Words, uri_list
from harness.data.formats.format import CorpusFile, FileContent, FileFormat
from harness.data.formats.jsonl import Row
from harness.data.formats.tab_cells import width


class LibMultiLabel(FileFormat):
    suffixes = (".txt",)
    layout = "`ID<tab>a b<tab>TEXT`, with or without the id"

    def fits(self, file: CorpusFile) -> bool:
        """Any file with tabs has this shape, so each column must also look like what it holds."""
        if file.is_table:
            return False
        rows = _whole_rows(file)
        if 2 * len(rows) <= len(file.cells):
            return False
        *ids, labels, texts = zip(*rows, strict=True)
        if ids and _spaces(ids[0]) > _spaces(texts):
            return False
        uris = [uri for text in texts for uri in uri_list(text.partition("\t")[0]) or ()]
        ends_in_subjects = len(uris) - len(set(uris)) > len(texts) / 4
        return sum(map(len, labels)) <= sum(map(len, texts)) and not ends_in_subjects

    def read(self, file: CorpusFile) -> FileContent:
        columns = _columns(file)
        uses = Counter(label for row in _whole_rows(file) for label in row[-2].split())
        rows: list[Row] = []
        for place, written in file.cells:
            cells = _with_tabs_in_text(written, len(columns))
            if len(cells) == 2 < len(columns) and _is_id_and_text(cells[0], cells[1], uses.keys()):
                cells.insert(1, "")
            # A spreadsheet's title row has as many tabs as the others.
            is_title = not rows and width(cells) == 1 and uses[cells[0].split()[0]] <= 1
            if len(cells) < len(columns) or is_title:
                form = "<tab>".join(map(str.upper, columns))
                raise HarnessError(f"{place} is not of the form '{form}', as most lines are.")
            fields = dict(zip(columns, cells, strict=True))
            rows.append((place, fields | {"labels": Words(fields["labels"])}))
        return FileContent(rows)


def _columns(file: CorpusFile) -> tuple[str, ...]:
    with_id = sum(width(cells) > 2 for _, cells in file.cells)
    return ("id", "labels", "text") if 2 * with_id > len(file.cells) else ("labels", "text")


def _with_tabs_in_text(cells: list[str], count: int) -> list[str]:
    return [*cells[: count - 1], "\t".join(cells[count - 1 :])][: len(cells)]


def _whole_rows(file: CorpusFile) -> list[list[str]]:
    count = len(_columns(file))
    return [_with_tabs_in_text(cells, count) for _, cells in file.cells if len(cells) >= count]


def _spaces(cells: tuple[str, ...]) -> int:
    return sum(cell.strip().count(" ") for cell in cells)


def _is_id_and_text(first: str, second: str, labels: Set[str]) -> bool:
    """Whether it is plainly the labels that a short line lacks, and not its id or its text."""
    words = set(second.split())
    return len(first.split()) == 1 and first not in labels and len(words - labels) > len(words) / 2
