"""A run's saved model, which labels new documents without the corpus."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError

from harness.backbones import Backbone, resolve_backbone
from harness.backbones.embedding_style import EmbeddingStyle
from harness.core.config import validate
from harness.core.documents import Document
from harness.core.errors import HarnessError, unknown
from harness.core.explaining import Explainer, Explanation
from harness.core.features import has_features
from harness.core.labels import LabelSpace
from harness.core.scores import NO_LABEL, Scores, ranking, select
from harness.core.strings import one_line
from harness.evaluation.predictions import PredictedLabel, Prediction
from harness.evaluation.protocols import OpenProtocol
from harness.metrics.names import ProtocolName
from harness.plugins.approach import Approach, TakesNewLabels
from harness.plugins.context import Context
from harness.plugins.parts import nested_versions
from harness.plugins.registry import file_approach, load_approach, recorded_name, version_of
from harness.plugins.scoring import batch_size, score_batch
from harness.runs.record import FORMAT_VERSION, MODEL, Identity, Run, check_format
from harness.system.files import DAMAGED_ARRAYS, folder_digests, read_json, write_json
from harness.system.hardware import keep_freed_memory, resolve_device
from harness.system.progress import log


def save_model(
    folder: Path,
    approach: Approach[Any],
    identity: Identity,
    thresholds: Mapping[ProtocolName, float],
) -> None:
    (folder / "approach").mkdir(parents=True)
    approach.save(folder / "approach")
    backbone = approach.context.chosen_backbone
    write_json(folder / "labels.json", approach.labels.to_json())
    kept = {
        "approach",
        "approach_version",
        "config",
        "backbone_revision",
        "embedding_style",
        "seed",
    }
    description = identity.model_dump(mode="json", include=kept) | {
        "format_version": FORMAT_VERSION,
        "backbone": backbone.source if backbone else None,
        "thresholds": thresholds,
        "files": folder_digests(folder / "approach"),
    }
    write_json(folder / "model.json", description, indent=1)


@dataclass(frozen=True)
class Model:
    """A saved run that labels new documents. `load_model` makes one.

    Parameters
    ----------
    approach : Approach
        The fitted approach.
    threshold : float
        A label is selected when its score reaches it.
    name : str
        The approach's name.
    """

    approach: Approach[Any]
    threshold: float
    name: str = ""

    def predict(self, documents: Iterable[Document], top: int | None = 10) -> Iterator[Prediction]:
        """Label documents, batch by batch.

        Parameters
        ----------
        documents : iterable of Document
        top : int or None
            How many labels to give, besides all selected ones. None gives every label that has a
            score.

        Yields
        ------
        Prediction
            With `id` and `labels`. Each label has `id`, `name`, `score` and `selected`.
        """
        labels, waiting = self.approach.labels, iter(documents)
        while batch := list(islice(waiting, batch_size(self.approach))):
            self._check_readable(batch)
            scores = score_batch(self.approach, batch)
            chosen = np.diff(select(scores, self.threshold).indptr)
            depths = np.maximum(chosen, min(top or len(labels), len(labels)))
            if not isinstance(scores, np.ndarray):
                depths = np.minimum(depths, np.diff(scores.indptr))
            rankings = _rankings(scores, int(depths.max()))
            for row, (document, best) in enumerate(zip(batch, rankings, strict=True)):
                count = int(chosen[row])
                columns = [column for column, _ in best[: depths[row]]]
                named = zip(labels.ids_at(columns), labels.names_at(columns), best, strict=False)
                predicted = [
                    PredictedLabel(id_, name, score, rank < count)
                    for rank, (id_, name, (_, score)) in enumerate(named)
                ]
                yield Prediction(document.id, predicted)

    def _check_readable(self, documents: Sequence[Document]) -> None:
        fields = list(dict.fromkeys(self.approach.fields_read()))
        unread = [d.id for d in documents if not (d.join(fields).strip() or has_features(d))]
        if unread and not fields:
            raise HarnessError("This run was trained on ready features, and cannot read text.")
        if unread:
            log.warning(
                "This run reads only the %s. %d documents have none, such as %r, so their labels "
                "are guesses.",
                *(" and ".join(fields), len(unread), unread[0]),
            )

    def with_labels(self, names: Mapping[str, str]) -> Model:
        """Add labels that are known by name only. It trains nothing, and changes no model.

        Parameters
        ----------
        names : mapping of str to str
            The name of each new label, by its id. Labels that the model has are passed over.

        Returns
        -------
        Model

        Raises
        ------
        HarnessError
            If the approach cannot score a label from its name.
        """
        if not isinstance(self.approach, TakesNewLabels):
            name = self.name or "This approach"
            raise HarnessError(f"{name} cannot take labels after training. dual_encoder can.")
        return replace(self, approach=self.approach.with_labels(self.approach.labels.plus(names)))

    def explain(
        self, document: Document, labels: Sequence[str], method: str | None = None
    ) -> list[Explanation]:
        """Show which text counted for some labels.

        Parameters
        ----------
        document : Document
        labels : sequence of str
            Label ids.
        method : str, optional
            By default, the approach's first.

        Returns
        -------
        list of Explanation

        Raises
        ------
        HarnessError
            If the approach gives no explanations, or a label or the method is unknown.
        """
        explainer, columns = self.approach, self.approach.labels.column
        if not isinstance(explainer, Explainer):
            raise HarnessError(f"{self.name or 'This approach'} gives no explanations.")
        method = method or explainer.explanation_methods[0]
        if method not in explainer.explanation_methods:
            raise unknown("explanation method", method, explainer.explanation_methods)
        if unknown_names := [label for label in labels if label not in columns]:
            raise HarnessError(f"This model has no label with the id {unknown_names[0]!r}.")
        wanted = [columns[label] for label in labels]
        return explainer.explain(document, wanted, method) if wanted else []


def _rankings(scores: Scores, depth: int) -> Iterator[list[tuple[int, float]]]:
    """The best columns of each row, with their scores."""
    for columns, row_scores in zip(*ranking(scores, depth), strict=True):
        # The shortest decimal of a float32 keeps its order and its ties.
        yield [
            (c, float(str(v))) for c, v in zip(columns, row_scores, strict=True) if c != NO_LABEL
        ]


def load_model(
    run: str | Path | Run,
    *,
    results: str | Path = "results",
    backbone: str | Path | None = None,
    device: str = "auto",
    approach: str | None = None,
) -> Model:
    """Open a run's saved model.

    Parameters
    ----------
    run : str, Path or Run
        A run, or its folder, name or hash.
    results : str or Path
        The folder of runs.
    backbone : str or Path, optional
        Where the run's backbone is now, if it has moved.
    device : str
    approach : str, optional
        "FILE.py:CLASS", for a run of a plugin in a file. A stored run never chooses code to
        execute.

    Returns
    -------
    Model

    Raises
    ------
    HarnessError
        If the model is missing or damaged, or the backbone is not the one it was trained with.
    """
    folder = (run if isinstance(run, Run) else Run.open(run, results)).folder / MODEL
    if not folder.is_dir():
        raise HarnessError(
            f"{folder.parent} has a record but no model, as on a fresh clone. Repeat its "
            "`harness run` to make one."
        )
    keep_freed_memory()
    try:
        saved = read_json(folder / "model.json")
        check_format(saved, folder)
        _check_files(folder / "approach", saved.get("files", {}))
        name = _same_approach(saved["approach"], approach)
        approach_type = load_approach(name)
        config = validate(approach_type.config_type, saved["config"], saved["approach"])
        _warn_if_changed(saved["approach"], saved["approach_version"], version_of(name))
        for nested, version in dict.fromkeys(nested_versions(saved["config"])):
            _warn_if_changed(nested, version, version_of(nested))
        chosen_backbone = _same_backbone(
            str(backbone or saved["backbone"] or ""), saved["backbone_revision"]
        )
        if chosen_backbone:  # As in training, whatever the backbone's folder is called now.
            style = validate(EmbeddingStyle, saved.get("embedding_style", {}), str(folder))
            chosen_backbone = replace(chosen_backbone, embedding_style=style)
        context = Context(
            LabelSpace.from_json(read_json(folder / "labels.json")),
            saved["seed"],
            resolve_device(device, has_backbone=chosen_backbone is not None),
            chosen_backbone=chosen_backbone,
        )
        loaded = approach_type(config, context)
        loaded.load(folder / "approach")
        return Model(loaded, saved["thresholds"][OpenProtocol.name], saved["approach"])
    except (*DAMAGED_ARRAYS, SafetensorError) as error:
        raise HarnessError(
            f"The model in {folder} is damaged ({one_line(error)}). Repeat its run with --force."
        ) from error


def _warn_if_changed(approach: str, saved_version: str, version: str) -> None:
    saved_number, _, saved_source = saved_version.partition("+")
    number, _, source = version.partition("+")
    consequence = "Its scores may differ from those of its run."
    if saved_number != number:
        message = "This model is from version %s of %s, which is now at %s. %s"
        log.warning(message, saved_number, approach, number, consequence)
    elif saved_source and saved_source != source:
        log.warning(
            "The code of %s has changed since this model was trained. %s", approach, consequence
        )


def _check_files(folder: Path, saved: Mapping[str, str]) -> None:
    """Changed weights would load, and give other labels with no sign of it."""
    actual = folder_digests(folder)
    if changed := [name for name, content in saved.items() if actual.get(name) != content]:
        raise ValueError(f"{changed[0]} is missing or has changed")


def _same_approach(saved: str, given: str | None) -> str:
    if given is None and file_approach(saved):
        raise HarnessError(
            f"The approach {saved} is in a file. Pass --approach PATH/{saved} to predict with it "
            "alone. Inside an ensemble it must be installed."
        )
    if given and recorded_name(given) != saved:
        raise HarnessError(f"This run's approach is {saved}, not {given}.")
    return given or saved


def _same_backbone(source: str, revision: str | None) -> Backbone | None:
    backbone = resolve_backbone(source) if source else None
    if backbone and backbone.revision != revision:
        raise HarnessError(
            f"{source} is not the backbone that this run was trained with (revision "
            f"{backbone.revision}, not {revision}). Pass that one: --backbone FOLDER."
        )
    return backbone
