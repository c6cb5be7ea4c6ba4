"""`harness pack`: hand a model over as one file."""

from __future__ import annotations

from pathlib import Path

from harness.backbones.checkpoint import checkpoint_files
from harness.backbones.embedding_style import STYLE_FILES
from harness.backbones.resolve import same_backbone
from harness.core.errors import HarnessError
from harness.core.strings import one_line
from harness.plugins.parts import nested_versions
from harness.plugins.registry import ESTIMATOR_PREFIX, approach_names, is_given_class, load_approach
from harness.runs.adapters.marks import HOLDS_DOCUMENTS, require_stored
from harness.store.folders import MODEL, Run
from harness.store.models import ModelDescription
from harness.store.packs import models_of, write_pack
from harness.system.files import DAMAGED_ARRAYS
from harness.system.progress import log
from harness.text.neighbours import POSTINGS


def pack(
    run: str | Path | Run,
    file: str | Path,
    *,
    with_backbone: bool = False,
    with_training_data: bool = False,
    backbone: str | Path | None = None,
    results: str | Path = "results",
    force: bool = False,
) -> Path:
    """Write a run's model as one zip file that `load_model` opens, as `harness pack` does.

    Parameters
    ----------
    run : str, Path or Run
        A run, or its folder, name or hash.
    file : str or Path
        Its name ends in .zip.
    with_backbone : bool
        Include the pretrained backbone, so that prediction downloads nothing.
    with_training_data : bool
        Pack a model from which training documents can be rebuilt, such as `knn`'s.
    backbone : str or Path, optional
        Where the run's backbone is now, if it has moved.
    results : str or Path
        The folder of runs.
    force : bool
        Replace the file if it exists.

    Returns
    -------
    Path

    Raises
    ------
    HarnessError
        If the run has no model, the model is damaged or holds training documents, or the file
        exists.
    """
    opened, file = run if isinstance(run, Run) else Run.open(run, results), Path(file)
    record = opened.require_model()
    require_stored(opened.folder / MODEL)
    if file.suffix.lower() != ".zip":
        raise HarnessError(f"The name of a pack must end in .zip, and {file.name} does not.")
    if file.exists() and not (force and file.is_file()):
        raise HarnessError(f"{file} exists already. Choose another name, or pass --force.")
    try:
        models = models_of(opened)
    except DAMAGED_ARRAYS as error:
        raise HarnessError(
            f"The model in {opened.folder} is damaged ({one_line(error)}). Repeat its run with "
            "--force."
        ) from error
    if not with_training_data and _holds_documents(opened.folder / MODEL, models):
        raise HarnessError(
            "This model keeps the words and labels of each training document, so whoever gets the "
            "pack can rebuild their texts. To pack it all the same, pass --with-training-data. "
            "label_tree and dual_encoder keep no documents."
        )
    needed = {own.backbone_revision: own.backbone for own in models if own.backbone}
    backbone_files = {}
    for revision, source in needed.items() if with_backbone else ():
        moved = backbone if len(needed) == 1 or revision == record.backbone_revision else None
        folder = same_backbone(str(moved or source), revision).folder
        extras = (folder / name for name in STYLE_FILES)
        for path in [*checkpoint_files(folder), *filter(Path.is_file, extras)]:
            backbone_files[f"{revision}/{path.relative_to(folder).as_posix()}"] = path
    if needed and not with_backbone:
        names = " and ".join(Path(source).name for source in needed.values())
        log.info("Prediction also needs the backbone %s. --with-backbone includes it.", names)
    if "+" in record.approach_version and not record.approach.startswith(ESTIMATOR_PREFIX):
        log.info("A pack holds no code. Prediction also needs the plugin %s.", record.approach)
    write_pack(file, opened, backbone_files)
    return file


def _is_known(approach: str) -> bool:
    return approach in approach_names() or is_given_class(approach)


def _holds_documents(folder: Path, models: list[ModelDescription]) -> bool:
    """An approach says so, or has saved a `DocumentIndex`. No file that a run names is imported."""
    names = {own.approach for own in models}
    picking = {name for name in filter(_is_known, names) if load_approach(name).info.picks_members}
    with_parts = (own for own in models if own.approach not in picking)
    names |= {name for own in with_parts for name, _ in nested_versions(own.config)}
    known = filter(_is_known, names)
    is_marked = any(folder.rglob(POSTINGS)) or any(folder.rglob(HOLDS_DOCUMENTS))
    return is_marked or any(load_approach(n).info.holds_documents for n in known)
