"""One zip file with all that prediction needs: no scores, metrics or documents."""

from __future__ import annotations

import atexit
import json
import shutil
import tempfile
import zipfile
from functools import cache
from pathlib import Path

from harness.backbones.checkpoint import checkpoint_files
from harness.backbones.embedding_style import POOLING_FILE, PROMPTS_FILE
from harness.backbones.resolve import same_backbone
from harness.core.errors import HarnessError
from harness.core.limits import check_zip
from harness.core.strings import one_line
from harness.runs.record import FORMAT_VERSION, MODEL, RECORD, Run, check_format
from harness.system.files import DAMAGED_ARRAYS, atomic, check_digests, read_json
from harness.system.progress import log

DESCRIPTION, BACKBONES = "pack.json", "backbones"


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
    opened.require_model()
    if file.suffix.lower() != ".zip":
        raise HarnessError(f"The name of a pack must end in .zip, and {file.name} does not.")
    if file.exists() and not (force and file.is_file()):
        raise HarnessError(f"{file} exists already. Choose another name, or pass --force.")
    try:
        members = _model_members(opened.folder)
    except DAMAGED_ARRAYS as error:
        raise HarnessError(
            f"The model in {opened.folder} is damaged ({one_line(error)}). Repeat its run with "
            "--force."
        ) from error
    needed = _backbones(opened.folder / MODEL)
    for revision, source in needed.items() if with_backbone else ():
        moved = (
            backbone if len(needed) == 1 or revision == opened.record.backbone_revision else None
        )
        folder = same_backbone(str(moved or source), revision).folder
        extras = (folder / name for name in (POOLING_FILE, PROMPTS_FILE))
        for path in [*checkpoint_files(folder), *filter(Path.is_file, extras)]:
            members[f"{BACKBONES}/{revision}/{path.relative_to(folder).as_posix()}"] = path
    if needed and not with_backbone:
        names = " and ".join(Path(source).name for source in needed.values())
        log.info("Prediction also needs the backbone %s. --with-backbone includes it.", names)
    if "+" in opened.record.approach_version:
        log.info(
            "A pack holds no code. Prediction also needs the plugin %s.", opened.record.approach
        )
    about = opened.record.model_dump(
        include={"run", "approach", "dataset", "synthetic", "language"}
    )
    members[DESCRIPTION] = json.dumps(about | {"format_version": FORMAT_VERSION}, indent=1)
    # Weights hardly shrink, so the fastest level will do.
    options = {"compression": zipfile.ZIP_DEFLATED, "compresslevel": 1, "strict_timestamps": False}
    with atomic(file) as draft, zipfile.ZipFile(draft, "w", **options) as archive:  # type: ignore[call-overload]
        for name, content in members.items():
            if isinstance(content, Path):
                archive.write(content, name)
            else:
                archive.writestr(name, content)
    return file


def _descriptions(model: Path) -> list[Path]:
    """The model's own, and that of each run inside it."""
    inner = (path.with_name(MODEL) / "model.json" for path in model.rglob(RECORD))
    return [model / "model.json", *sorted(filter(Path.is_file, inner))]


def _backbones(model: Path) -> dict[str, str]:
    saved = map(read_json, _descriptions(model))
    return {own["backbone_revision"]: own["backbone"] for own in saved if own["backbone"]}


def _model_members(folder: Path) -> dict[str, Path | str]:
    """By name in the archive, a file or a text. Folders count, since `load` may expect them."""
    model = folder / MODEL
    check_digests(model / "approach", read_json(model / "model.json").get("files", {}))
    descriptions = _descriptions(model)
    # A blend holds its members' records, with their test metrics.
    records = {path.parent.with_name(RECORD) for path in descriptions}
    members: dict[Path, Path | str] = {p: p for p in sorted(model.rglob("*")) if p not in records}
    for path in descriptions:
        saved, inside = read_json(path), path.with_name("approach")
        saved["files"] = {
            name: content
            for name, content in saved.get("files", {}).items()
            if inside / name not in {*records, *descriptions}
        }
        members[path] = json.dumps(saved, indent=1)
    return {path.relative_to(folder).as_posix(): content for path, content in members.items()}


def is_pack(source: object) -> bool:
    """True also for a pack that the user has unzipped."""
    if not isinstance(source, str | Path):
        return False
    return Path(source).suffix.lower() == ".zip" or Path(source, DESCRIPTION).is_file()


def unpacked(file: Path) -> Path:
    """A temporary folder with the pack's content. It lasts as long as this process."""
    if file.is_dir():
        return file
    if not file.is_file():
        raise HarnessError(f"There is no file {file}.")
    return _unpack(file.resolve(), file.stat().st_mtime_ns, file.stat().st_size)


@cache
def _unpack(file: Path, *_version: int) -> Path:
    folder = Path(tempfile.mkdtemp(prefix="harness-pack-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    try:
        check_zip(file)
        with zipfile.ZipFile(file) as archive:
            if DESCRIPTION not in archive.namelist():
                raise HarnessError(
                    f"{file} was not made by `harness pack`: it has no {DESCRIPTION}."
                )
            check_format(json.loads(archive.read(DESCRIPTION)), file)
            archive.extractall(folder)
    except DAMAGED_ARRAYS as error:
        if isinstance(error, OSError) and error.errno:  # Such as a full disk.
            raise
        raise HarnessError(
            f"{file} is damaged ({one_line(error)}). Copy or pack it again."
        ) from None
    return folder


def packed_backbone(model: Path, revision: str) -> Path | None:
    """The folder of this backbone, if the model lies in a pack that has it."""
    root = next((folder for folder in model.parents if (folder / DESCRIPTION).is_file()), None)
    return root / BACKBONES / revision if root and (root / BACKBONES / revision).is_dir() else None
