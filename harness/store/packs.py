"""A pack: one zip file with a model, and with no scores or metrics."""

from __future__ import annotations

import json
import zipfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from harness.core.errors import HarnessError
from harness.core.limits import check_zip
from harness.core.strings import one_line
from harness.store.folders import MODEL, RECORD, Run
from harness.store.models import APPROACH, DESCRIPTION, ModelDescription, read_checked
from harness.store.versions import FORMAT_VERSION, format_of, sealed
from harness.system.files import DAMAGED_ARRAYS, atomic, flush, read_json, temporary_folder

ABOUT, BACKBONES = "pack.json", "backbones"
MEMBER = "member.mark"  # Beside a model that has no run of its own, inside another model.
# The folders of the packs that this process has opened.
_opened: dict[Path, None] = {}


def write_pack(file: Path, run: Run, backbone_files: Mapping[str, Path]) -> None:
    """The keys of `backbone_files` start with the revision of their backbone."""
    members = _model_members(run.folder)
    members |= {f"{BACKBONES}/{name}": path for name, path in backbone_files.items()}
    about = run.record.model_dump(include={"run", "approach", "dataset", "synthetic", "language"})
    members[ABOUT] = json.dumps(about | {"format_version": FORMAT_VERSION}, indent=1)
    # Weights hardly shrink, so the fastest level will do.
    options = {"compression": zipfile.ZIP_DEFLATED, "compresslevel": 1, "strict_timestamps": False}
    with atomic(file) as draft:
        with zipfile.ZipFile(draft, "w", **options) as archive:  # type: ignore[call-overload]
            for name, content in members.items():
                if isinstance(content, Path):
                    archive.write(content, name)
                else:
                    archive.writestr(name, content)
        flush(draft)


def _model_folders(model: Path) -> list[Path]:
    """The model itself, and that of each run or member inside it."""
    marks = (path for name in (RECORD, MEMBER) for path in model.rglob(name))
    inner = (path.with_name(MODEL) for path in marks)
    return [model, *sorted(folder for folder in inner if (folder / DESCRIPTION).is_file())]


def models_of(run: Run) -> list[ModelDescription]:
    """The run's own model, and those inside it. Raises if one is damaged."""
    return [read_checked(folder)[0] for folder in _model_folders(run.folder / MODEL)]


def _model_members(folder: Path) -> dict[str, Path | str]:
    """By name in the archive, a file or a text. Folders count, since `load` may expect them."""
    model = folder / MODEL
    descriptions = [own / DESCRIPTION for own in _model_folders(model)]
    # A blend holds its members' records, with their test metrics.
    records = {path.parent.with_name(RECORD) for path in descriptions}
    members: dict[Path, Path | str] = {p: p for p in sorted(model.rglob("*")) if p not in records}
    for path in descriptions:
        saved, inside = read_json(path), path.with_name(APPROACH)
        saved["files"] = {
            name: content
            for name, content in saved.get("files", {}).items()
            if inside / name not in {*records, *descriptions}
        }
        if saved["backbone"] and Path(saved["backbone"]).is_absolute():  # Its owner's folders.
            saved["backbone"] = f"./{Path(saved['backbone']).name}"
        members[path] = json.dumps(sealed(saved), indent=1)
    return {path.relative_to(folder).as_posix(): content for path, content in members.items()}


def is_pack(source: object) -> bool:
    """True also for a pack that the user has unzipped."""
    if not isinstance(source, str | Path):
        return False
    return Path(source).suffix.lower() == ".zip" or Path(source, ABOUT).is_file()


def unpacked(file: Path) -> Path:
    """A temporary folder with the pack's content. It lasts as long as this process."""
    if not file.exists():
        raise HarnessError(f"There is no file {file}.")
    file, state = file.resolve(), file.stat()
    folder = file if file.is_dir() else _unpack(file, state.st_mtime_ns, state.st_size)
    _opened[folder] = None
    return folder


@cache
def _unpack(file: Path, *_version: int) -> Path:
    folder = temporary_folder()
    try:
        check_zip(file)
        with zipfile.ZipFile(file) as archive:
            if ABOUT not in archive.namelist():
                raise HarnessError(f"{file} was not made by `harness pack`: it has no {ABOUT}.")
            format_of(json.loads(archive.read(ABOUT)), file)
            archive.extractall(folder)
    except DAMAGED_ARRAYS as error:
        if isinstance(error, OSError) and error.errno:  # Such as a full disk.
            raise
        raise HarnessError(
            f"{file} is damaged ({one_line(error)}). Copy or pack it again."
        ) from None
    return folder


def packed_backbone(revision: str) -> Path | None:
    """The folder of this backbone, if a pack that was opened has it."""
    folders = (pack / BACKBONES / revision for pack in reversed(_opened))
    return next(filter(Path.is_dir, folders), None)
