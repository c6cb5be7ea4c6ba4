"""Format 1 left a setting out of a config while it had the value that it began with."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import Any

from harness.store.added_settings import PART, Settings, added_to, approaches_in, sections

ENGLISH_WORDS = {"tokens": "alphanumeric", "stemmer": "english-plurals", "ngram_length": 4}
# A TfidfBlock and a Segment, in any approach: the keys that it is known by, and what it left out.
_LEFT_OUT_OF_BLOCKS: list[tuple[set[str], Settings]] = [
    ({"fields", "word_pairs", "max_terms"}, {"analysis": ENGLISH_WORDS}),
    ({"fields", "max_tokens", "separated"}, {"clean": True}),
]
# These were all the fields that a document could have.
_FIELD_LISTS = {
    "all": ["title", "header", "recitals", "body", "attachments"],
    "content": ["header", "recitals", "body", "attachments"],
}
_EVERY_NODE = 2**31 - 1


def migrate_config(approach: str, version: str, config: Settings) -> Settings:
    """Every setting, with the value that the run had."""
    config = deepcopy(config)
    for name, own_version, settings in approaches_in(approach, version, config):
        if (name, own_version) == ("label_tree", "1"):
            settings |= {"path_score": "hinge", "beam": _EVERY_NODE}
        if name == "label_match" and not settings["embedding"]:
            _swap_unused_fields(settings, "title", "all")
        for section, key, value in _left_out(name, settings):
            section.setdefault(key, deepcopy(value))
        if "+" not in own_version:  # A plugin from outside still spells its fields out.
            _rename_fields(settings, _as_one_name)
    for part in sections(config, into_parts=True):
        is_part = part.keys() >= PART
        # Without this mark, a nested `keep: best` kept the last epoch.
        if is_part and not part.pop("keeps_best_epoch", False) and "keep" in part["config"]:
            part["config"]["keep"] = "last"
    return config


def as_format_1(approach: str, version: str, config: Settings) -> Settings:
    """The config that format 1 had for the same settings. Its studies are named after it."""
    config = deepcopy(config)
    for name, _, settings in approaches_in(approach, version, config):
        if name == "label_match" and not settings["embedding"]:
            _swap_unused_fields(settings, "all", "title")
        for section, key, value in list(_left_out(name, settings)):
            if key in section and section[key] == value:
                del section[key]
        _rename_fields(settings, lambda fields: _FIELD_LISTS.get("+".join(fields), fields))
    for part in sections(config, into_parts=True):
        if part.keys() >= PART and part["config"].get("keep") == "best":
            part["keeps_best_epoch"] = True
    return config


def _left_out(approach: str, settings: Settings) -> Iterator[tuple[Settings, str, Any]]:
    """Each place where format 1 may have left a value out: the section, the key and the value."""
    yield from added_to(approach, settings)
    for block in sections(settings):
        for keys, values in _LEFT_OUT_OF_BLOCKS:
            if block.keys() >= keys:
                yield from ((block, key, value) for key, value in values.items())


def _swap_unused_fields(settings: Settings, old_default: str, new_default: str) -> None:
    """A run that embedded nothing is the same run under either default."""
    if settings["embedded_fields"] == [old_default]:
        settings["embedded_fields"] = [new_default]


def _as_one_name(fields: list[str]) -> list[str]:
    return next(([name] for name, listed in _FIELD_LISTS.items() if listed == fields), fields)


def _rename_fields(settings: Settings, rename: Callable[[list[str]], list[str]]) -> None:
    for section in sections(settings):
        # Between named fields, a segment has a [SEP] even where one is empty.
        if isinstance(section.get("fields"), list) and not section.get("separated"):
            section["fields"] = rename(section["fields"])
