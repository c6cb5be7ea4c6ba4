"""The header and rows of Weka's ARFF files.

SciPy reads neither sparse rows nor strings, and liac-arff has had no release since 2020.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from harness.core.errors import HarnessError

# Commas and ASCII white space both divide values, and % starts a comment.
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|%.*|[{}]|[^\s,{}%]+""", re.ASCII)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"} | {character: character for character in "\\'\"%"}
_KINDS = {"real": "numeric", "integer": "numeric"} | {k: k for k in ("numeric", "string", "date")}


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: str  # "numeric", "string", "date" or "nominal"
    values: tuple[str, ...] = ()

    @property
    def default(self) -> str:
        """The value that a sparse row leaves out."""
        return self.values[0] if self.values else "0" if self.kind == "numeric" else ""


def _tokens(line: str) -> list[str]:
    tokens = _TOKEN.findall(line)
    return tokens[:-1] if tokens and tokens[-1].startswith("%") else tokens


def _unquoted(token: str, place: str) -> str:
    if token[0] not in "'\"":
        return token
    if len(token) < 2 or token[-1] != token[0]:
        raise HarnessError(f"{place} opens a quotation mark that it does not close.")
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), token[1:-1])


def read_header(lines: Iterator[tuple[str, str]], name: str) -> tuple[str, list[Attribute]]:
    """The relation and the attributes. It takes the `lines` up to @data."""
    relation, attributes = "", []
    for place, line in lines:
        match [token.lower() for token in _tokens(line)[:1]], _tokens(line)[1:]:
            case [], _:
                pass
            case ["@relation"], words:
                relation = " ".join(_unquoted(word, place) for word in words)
            case ["@attribute"], [called, "{", *values, "}"] if values:
                listed = tuple(_unquoted(value, place) for value in values)
                attributes.append(Attribute(_unquoted(called, place), "nominal", listed))
            case ["@attribute"], [called, kind, *_] if kind.lower() in _KINDS:
                attributes.append(Attribute(_unquoted(called, place), _KINDS[kind.lower()]))
            case ["@data"], [] if attributes:
                return relation, attributes
            case _:
                raise HarnessError(
                    f"{place} is not @relation, @data or '@attribute NAME TYPE', with the type "
                    f"numeric, string, date or {{A,B}}: {line.strip()[:60]!r}."
                )
    raise HarnessError(f"{name} has no line @data, so it is no ARFF file or is cut short.")


def read_rows(
    lines: Iterable[tuple[str, str]], width: int
) -> Iterator[tuple[str, dict[int, str | None]]]:
    """Each row's place, and the values that it gives, by column. A missing one is None."""
    for place, line in lines:
        if not (tokens := _tokens(line)):
            continue
        if len(tokens) > 3 and (tokens[-3], tokens[-1]) == ("{", "}"):
            del tokens[-3:]  # The row's weight.
        if tokens[0] == "{":
            cells = _sparse_cells(tokens, width, place)
        elif len(tokens) == width:
            cells = dict(enumerate(tokens))
        else:
            raise HarnessError(
                f"{place} has {len(tokens):,} values for {width:,} attributes. Put text in "
                "quotation marks, write decimals with a point, and '?' for a missing value."
            )
        yield place, {c: None if v == "?" else _unquoted(v, place) for c, v in cells.items()}


def _sparse_cells(tokens: list[str], width: int, place: str) -> dict[int, str]:
    columns, values = tokens[1:-1:2], tokens[2:-1:2]
    is_paired = tokens[-1] == "}" and len(columns) == len(values)
    if not (is_paired and all(column.isdecimal() and len(column) < 10 for column in columns)):
        raise HarnessError(f"{place} is not of the form '{{5 0.2,9 1}}'. It may be cut short.")
    cells = dict(zip(map(int, columns), values, strict=True))
    if len(cells) < len(columns) or max(cells, default=0) >= width:
        raise HarnessError(f"{place} repeats a column, or has one outside 0 to {width - 1:,}.")
    return cells
