"""Write tables as HTML. Cells stay text."""

from __future__ import annotations

import base64
import json
from collections.abc import Mapping, Sequence
from typing import Any

from harness.core.strings import one_line
from harness.reports.tables.table import Score, Table, is_numeric, text_of, typed


def _without_controls(value: Any) -> Any:
    """Escaping leaves them in. What a macro gives is markup, and has been through here."""
    is_text = isinstance(value, str) and not hasattr(value, "__html__")
    return one_line(value) if is_text else value


def render(template: str, **values: Any) -> str:
    import jinja2

    loader = jinja2.PackageLoader("harness.reports")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, finalize=_without_controls
    )
    # As an image, a picture can run no script and shares no ids with another.
    environment.filters["base64"] = lambda text: base64.b64encode(text.encode()).decode()
    # Unlike Jinja's tojson, this result is escaped, so it is safe inside an attribute.
    environment.filters |= {"json": json.dumps, "typed": typed, "text": text_of}
    environment.filters["is_numeric"] = is_numeric
    environment.tests["score"] = lambda cell: isinstance(cell, Score)
    return environment.get_template(template).render(**values)


def table_html(table: Table) -> str:
    """For a page that has styles of its own, such as a notebook."""
    return render("notebook_table.html", table=table)


def page(
    title: str, introduction: str, tables: Sequence[Table], pictures: Mapping[str, str] = {}
) -> str:
    """A self-contained page of sortable tables. `pictures` has SVG by caption."""
    return render(
        "page.html", title=title, introduction=introduction, tables=tables, pictures=pictures
    )
