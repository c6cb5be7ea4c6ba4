"""A model of format 1, as format 2 has it."""

from __future__ import annotations

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from harness.data.sections import TEXT_FIELDS
from harness.store.added_settings import approaches_in
from harness.store.format_1.settings import ENGLISH_WORDS, migrate_config
from harness.system.files import temporary_folder


def migrate_description(stored: dict[str, Any]) -> dict[str, Any]:
    earliest = {"embedding_style": {}, "corpus_fields": TEXT_FIELDS, "files": {}}
    config = migrate_config(stored["approach"], stored["approach_version"], stored["config"])
    # A plugin's own setting for the analysis was left out while it had this value.
    return earliest | stored | {"config": config, "unnamed_analysis": ENGLISH_WORDS}


def migrate_files(folder: Path, stored: dict[str, Any], label_count: int) -> Path:
    """The folder that the approach saved, or a temporary copy if any of it has an older shape."""
    # The members of a blend are models of their own, and are migrated as they are opened.
    members = [path.parent for path in folder.rglob("model.json")]
    arrays = [p for p in folder.rglob("*.npz") if not any(map(p.is_relative_to, members))]
    trees = [
        path.parent
        for path in arrays
        if path.name == "paths.npz" and {"nodes", "weights"} <= _names(path.parent, arrays)
    ]
    approach = stored["approach"], stored["approach_version"]
    has_outside_code = any("+" in own for _, own, _ in approaches_in(*approach, stored["config"]))
    terms = [path for path in arrays if has_outside_code and _is_tfidf(path)]
    is_first_blend = approach == ("ensemble", "1")
    if not (trees or terms or is_first_blend):
        return folder
    copy = temporary_folder() / "approach"
    shutil.copytree(folder, copy, copy_function=shutil.copyfile)  # The original may be read-only.
    for tree in trees:
        _convert_tree(tree, copy / tree.relative_to(folder) / "tree.npz")
    for path in terms:  # A block that named no analysis had this one.
        analyses = np.array([json.dumps(ENGLISH_WORDS)] * (len(_arrays(path)) // 2))
        np.savez(copy / path.relative_to(folder), **_arrays(path), analyses=analyses)
    if is_first_blend:  # It took all the scores of its members.
        everything: dict[str, Any] = {
            "depth": label_count,
            "label_groups": np.zeros(label_count, int),
        }
        np.savez(copy / "blend.npz", **_arrays(folder / "blend.npz") | everything)
    return copy


def _names(folder: Path, paths: list[Path]) -> set[str]:
    return {path.stem for path in paths if path.parent == folder}


def _arrays(path: Path) -> dict[str, Any]:
    with np.load(path) as stored:
        return dict(stored)


def _is_tfidf(path: Path) -> bool:
    """`Tfidf.save` wrote the terms of each block, and then the weights of each."""
    with np.load(path) as stored:
        count = len(stored.files)
        if not count or count % 2 or stored.files != [f"arr_{n}" for n in range(count)]:
            return False
        terms, weights = stored["arr_0"], stored[f"arr_{count // 2}"]
    return terms.shape == weights.shape and (terms.dtype.kind, weights.dtype.kind) == ("u", "f")


def _convert_tree(folder: Path, target: Path) -> None:
    """Version 1 of label_tree kept a matrix of terms by nodes, and each label's path."""
    paths, nodes = sparse.load_npz(folder / "paths.npz").tocsr(), _arrays(folder / "nodes.npz")
    paths.check_format()
    labels_below = np.bincount(paths.indices, minlength=paths.shape[1])
    root, label_of = -1, {}
    children: dict[int, dict[int, None]] = {}
    for label, path in zip(nodes["seen"], np.split(paths.indices, paths.indptr[1:-1]), strict=True):
        downwards = sorted(path.tolist(), key=lambda node: (-labels_below[node], node))
        for parent, child in zip([root, *downwards], downwards, strict=False):
            children.setdefault(parent, {})[child] = None
        label_of[downwards[-1]] = label
    order = [root]
    for node in order:  # It grows as it goes, level by level.
        order += children.get(node, ())
    weights = sparse.load_npz(folder / "weights.npz").tocsc()[:, order[1:]]
    starts = weights.indptr.astype(np.int64)
    # Each node is a group of its own, so each of its terms has one entry.
    np.savez(
        target,
        first_child=np.cumsum([1, *(len(children.get(node, ())) for node in order)]),
        label=np.array([label_of.get(node, -1) for node in order]),
        first_node=np.arange(1, len(order) + 1),
        first_term=starts,
        first_entry=starts,
        terms=weights.indices.astype(np.int32),
        term_ends=(np.arange(weights.nnz) + 1 - np.repeat(starts[:-1], np.diff(starts))).astype(
            "u4"
        ),
        nodes=np.zeros(weights.nnz, np.uint8),
        weights=weights.data.astype(np.float32),
        intercepts=np.append(0, nodes["biases"][order[1:]]).astype(np.float32),
    )
