"""Which attributes of an ARFF file are labels: MEKA counts them, and Mulan lists them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from defusedxml import ElementTree

from harness.core.errors import HarnessError

_MEKA_COUNT = re.compile(r"(?<![\w.-])-C\s+(-?\d{1,9})")


def label_columns(path: Path, relation: str, names: Sequence[str]) -> list[int]:
    """In the order of the attributes, which have these `names`."""
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise HarnessError(f"{path} has two attributes called {repeated[0]!r}.")
    own = _own_list(path)
    if option := _MEKA_COUNT.search(relation):
        count, columns = int(option[1]), list(range(len(names)))
        if not 0 < abs(count) < len(names):
            raise HarnessError(f"{path} says {option[0]}, and has {len(names):,} attributes.")
        columns = columns[:count] if count > 0 else columns[count:]
        if own and _listed_columns(own, path, names) != columns:
            raise HarnessError(
                f"{option[0]} in {path} and the list in {own.name} mean different labels. Keep one."
            )
        return columns
    lists = [own] if own else _label_lists(path.parent)
    if len(lists) != 1:
        raise HarnessError(
            f"{path} does not say which attributes are labels. Put Mulan's list of them beside it "
            f"as {path.name.partition('.')[0]}.xml, or MEKA's count in its relation: "
            "'NAME: -C 8' for the first 8, or 'NAME: -C -8' for the last."
        )
    return _listed_columns(lists[0], path, names)


def _xml_files(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.glob("[!.]*.[xX][mM][lL]")) if path.is_file()]


def _own_list(path: Path) -> Path | None:
    """Mulan has one scene.xml for scene.arff, scene-train.arff and sceneTest-2.arff."""
    name = path.name.lower()
    fitting = [xml for xml in _xml_files(path.parent) if name.startswith(xml.stem.lower())]
    return max(fitting, key=lambda xml: len(xml.stem), default=None)


def _label_lists(folder: Path) -> list[Path]:
    return [xml for xml in _xml_files(folder) if _labels_in(xml)]


def _labels_in(xml: Path) -> set[str]:
    """At any depth, since a hierarchy nests them."""
    try:
        elements = ElementTree.parse(xml).iterfind(".//{*}label")
    except (ElementTree.ParseError, ValueError, LookupError, OSError) as error:
        raise HarnessError(f"Cannot read {xml} as Mulan's list of labels: {error}.") from None
    return {element.get("name", "") for element in elements}


def _listed_columns(xml: Path, path: Path, names: Sequence[str]) -> list[int]:
    if not (labels := _labels_in(xml)):
        raise HarnessError(f'{xml} has no <label name="...">.')
    if absent := labels - set(names):
        raise HarnessError(f"{xml} lists {min(absent)!r}, which is no attribute of {path.name}.")
    return [column for column, name in enumerate(names) if name in labels]
