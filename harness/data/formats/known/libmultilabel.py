"""LibMultiLabel's text files: an optional id, the labels and the text, with tabs between them."""

from __future__ import annotations

from harness.core.errors import HarnessError
from harness.data.formats.cells import Words, uri_list
from harness.data.formats.format import CorpusFile, FileContent, FileFormat


class LibMultiLabel(FileFormat):
    suffixes = (".txt",)
    layout = "`ID<tab>a b<tab>TEXT`, with or without the id"

    def fits(self, file: CorpusFile) -> bool:
        """Any file with tabs has this shape, so each column must also look like what it holds."""
        if not file.most_lines(lambda line: "\t" in line):
            return False
        width = len(_columns(file))
        *ids, labels, texts = zip(*_whole_rows(file, width), strict=True)
        if ids and _spaces(ids[0]) > _spaces(texts):
            return False
        uris = [uri for text in texts for uri in uri_list(text.partition("\t")[0]) or ()]
        ends_in_subjects = len(uris) - len(set(uris)) > len(texts) / 4
        return sum(map(len, labels)) <= sum(map(len, texts)) and not ends_in_subjects

    def read(self, file: CorpusFile) -> FileContent:
        columns = _columns(file)
        labels = {label for row in _whole_rows(file, len(columns)) for label in row[-2].split()}
        rows = []
        for place, line in file.lines:
            cells = line.split("\t", len(columns) - 1)
            if len(cells) == 2 < len(columns) and _is_id_and_text(cells[0], cells[1], labels):
                cells.insert(1, "")
            if len(cells) < len(columns):
                form = "<tab>".join(map(str.upper, columns))
                raise HarnessError(f"{place} is not of the form '{form}', as most lines are.")
            fields = dict(zip(columns, cells, strict=True))
            rows.append((place, fields | {"labels": Words(fields["labels"])}))
        return FileContent(rows)


def _columns(file: CorpusFile) -> tuple[str, ...]:
    with_id = sum(line.rstrip().count("\t") > 1 for _, line in file.lines)
    return ("id", "labels", "text") if 2 * with_id > len(file.lines) else ("labels", "text")


def _whole_rows(file: CorpusFile, width: int) -> list[list[str]]:
    rows = (line.split("\t", width - 1) for _, line in file.lines)
    return [cells for cells in rows if len(cells) == width]


def _spaces(cells: tuple[str, ...]) -> int:
    return sum(cell.strip().count(" ") for cell in cells)


def _is_id_and_text(first: str, second: str, labels: set[str]) -> bool:
    """Whether it is plainly the labels that a short line lacks, and not its id or its text."""
    words = set(second.split())
    return len(first.split()) == 1 and first not in labels and len(words - labels) > len(words) / 2
