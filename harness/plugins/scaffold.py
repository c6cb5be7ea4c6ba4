"""Write a new plugin's folder."""

from __future__ import annotations

import re
from pathlib import Path
from string import Template
from typing import NamedTuple

from harness.core.errors import HarnessError
from harness.metrics.registry import find_metric
from harness.system.entry_points import registered
from harness.system.files import atomic


class _Kind(NamedTuple):
    noun: str
    group: str  # Of its entry point.
    templates: str  # The folder of its own files.


_KINDS = {
    "approach": _Kind("an approach", "harness.approaches", "."),
    "external": _Kind("an approach", "harness.approaches", "external"),
    "dataset": _Kind("a data set", "harness.datasets", "dataset"),
    "metric": _Kind("a metric", "harness.metrics", "metric"),
}


def _files(kind: str) -> dict[str, str]:
    """The template of each file."""
    own = _KINDS[kind].templates
    if kind == "external":
        return {"$name.yaml": f"{own}/approach.yaml.txt", "method.py": f"{own}/method.py.txt"}
    files = {
        "pyproject.toml": "pyproject.toml.txt",
        "README.md": f"{own}/README.md.txt",
        "src/$module/__init__.py": f"{own}/{kind}.py.txt",
        "tests/test_$module.py": f"{own}/test.py.txt",
    }
    if kind == "approach":
        files["src/$module/recipes/default.yaml"] = "recipe.yaml.txt"
    return files


def new_plugin(name: str, parent: Path = Path(), kind: str = "approach") -> Path:
    noun, group, _ = _KINDS[kind]
    if not re.fullmatch(r"[a-z][a-z0-9]*([_-][a-z0-9]+)*", name):
        raise HarnessError(f"Name it in a-z, 0-9, _ and -, such as my_method, not {name!r}.")
    if name in registered(group).names or (kind == "metric" and find_metric(name)):
        raise HarnessError(f"There is {noun} called {name} already. Choose another name.")
    # A folder with the data set's own name would be taken for its files.
    if (folder := parent / (f"{name}-plugin" if kind == "dataset" else name)).exists():
        raise HarnessError(f"{folder} exists already. Choose another name, or move it away.")
    words = re.split("[_-]", name)
    # The prefix keeps a plugin called "json" or "test" from hiding another package.
    values = {
        "name": name,
        "module": "_".join(["xmc", *words]),
        "package": "-".join(["xmc", *words]),
        "cls": "".join(map(str.title, words)),
        "suffix": kind.title(),
        "noun": noun,
        "group": group,
    }
    with atomic(folder) as draft:
        for target, template in _files(kind).items():
            path = draft / Template(target).substitute(values)
            path.parent.mkdir(parents=True, exist_ok=True)
            text = (Path(__file__).with_name("templates") / template).read_text("utf-8")
            path.write_text(Template(text).substitute(values), "utf-8")
    return folder
