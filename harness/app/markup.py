"""Tables and heat maps as HTML in which all text is escaped."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from html import escape

from harness.core.explaining import Explanation, Span
from harness.reports.tables import Table

_CELL = "padding:.2rem .6rem .2rem 0;text-align:left;border-bottom:1px solid #8884"
_MARK = "color:inherit;padding:0"
_CHARACTERS_AFTER_LAST_SPAN = 200


def table_html(table: Table) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        return (
            "<tr>" + "".join(f'<{tag} style="{_CELL}">{escape(c)}</{tag}>' for c in cells) + "</tr>"
        )

    grid = row(table.header, "th") + "".join(row(cells, "td") for cells in table.rows)
    return (
        f'<p style="margin:0"><b>{escape(table.title)}</b><br>'
        f"<small>{escape(table.note)}</small></p>"
        f'<table style="border-collapse:collapse;width:100%;font-size:.9rem">{grid}</table>'
    )


def _marked(text: str, spans: Sequence[Span], strongest: float) -> Iterator[str]:
    end = 0
    for span in sorted(spans, key=lambda span: span.start):
        if span.start >= end:
            colour = f"rgba(255,90,40,{0.85 * span.weight / strongest:.3f})"
            yield escape(text[end : span.start])
            yield f'<mark title="{span.weight:.3f}" style="background:{colour};{_MARK}">'
            yield f"{escape(text[span.start : span.end])}</mark>"
            end = span.end
    rest = text[end:]
    yield escape(rest[:_CHARACTERS_AFTER_LAST_SPAN]) + "…" * (
        len(rest) > _CHARACTERS_AFTER_LAST_SPAN
    )


def heat_map_html(explanation: Explanation) -> str:
    strongest = max((span.weight for span in explanation.spans), default=0) or 1
    return "".join(
        f'<p style="overflow-wrap:anywhere"><b>{escape(source)}</b><br>'
        + "".join(_marked(text, [s for s in explanation.spans if s.source == source], strongest))
        + "</p>"
        for source, text in explanation.texts.items()
    )
