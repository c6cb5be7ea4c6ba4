"""Self-contained HTML pages."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import jinja2

from harness.reports.tables import Table


@dataclass
class Section:
    title: str
    tables: list[Table] = field(default_factory=list)
    pictures: dict[str, str] = field(default_factory=dict)  # SVG by caption.


def _sort_key(cell: str) -> float | str | None:
    """A cell's number if it is one, and None if it has no value."""
    if cell in ("", "-", "n/a"):
        return None
    number = re.fullmatch(r"([-+]?\d{1,15}(?:\.\d+)?)%?", cell.replace(",", ""))
    return float(number[1]) if number else cell


def render(template: str, **values: Any) -> str:
    loader = jinja2.PackageLoader("harness.reports")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
    # As an image, a picture can run no script and shares no ids with another.
    environment.filters["base64"] = lambda text: base64.b64encode(text.encode()).decode()
    # Unlike Jinja's tojson, this result is escaped, so it is safe inside an attribute.
    environment.filters |= {"json": json.dumps, "sort_key": _sort_key}
    return environment.get_template(template).render(**values)


def page(title: str, introduction: str, sections: Sequence[Section]) -> str:
    """A page of tables and pictures."""
    return render("page.html", title=title, introduction=introduction, sections=sections)
