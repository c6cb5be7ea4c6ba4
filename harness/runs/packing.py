"""`harness pack`: hand a model over as one file."""

from __future__ import annotations

from pathlib import Path

from harness.backbones.checkpoint import checkpoint_files
from harness.backbones.embedding_style import STYLE_FILES
from harness.backbones.resolve import same_backbone
from harness.core.errors import HarnessError
from harness.core.strings import one_line
from harness.store.folders import Run
from harness.store.packs import needed_backbones, write_pack
from harness.system.files import DAMAGED_ARRAYS
from harness.system.progress import log


def pack(
    run: str | Path | Run,
    file: str | Path,
    *,
    with_backbone: bool = False,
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
        If the run has no model, the model is damaged, or the file exists.
    """
    opened, file = run if isinstance(run, Run) else Run.open(run, results), Path(file)
    record = opened.require_model()
    if file.suffix.lower() != ".zip":
        raise HarnessError(f"The name of a pack must end in .zip, and {file.name} does not.")
    if file.exists() and not (force and file.is_file()):
        raise HarnessError(f"{file} exists already. Choose another name, or pass --force.")
    try:
        needed = needed_backbones(opened)
    except DAMAGED_ARRAYS as error:
        raise HarnessError(
            f"The model in {opened.folder} is damaged ({one_line(error)}). Repeat its run with "
            "--force."
        ) from error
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
    if "+" in record.approach_version:
        log.info("A pack holds no code. Prediction also needs the plugin %s.", record.approach)
    write_pack(file, opened, backbone_files)
    return file
