"""An approach whose work is done by two commands, in any language."""

from __future__ import annotations

import json
import os
import shutil
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from harness.core.config import Config, read_yaml, validate
from harness.core.documents import Document, Split
from harness.core.errors import HarnessError
from harness.core.scores import Scores
from harness.plugins.approach import Approach
from harness.plugins.context import Context
from harness.plugins.separate.process import Process
from harness.runs.adapters import script_data as data
from harness.runs.adapters import script_file as names
from harness.runs.adapters.marks import HOLDS_DOCUMENTS
from harness.runs.adapters.script_file import ScriptFile
from harness.system.files import digest, digest_files, remove

# These lead to the corpora, to stored runs, or to the folder in which the user keeps both.
_HIDDEN_VARIABLES = ("HARNESS_", "MLFLOW_", "PWD", "OLDPWD")
_USUAL_SCORES_A_DOCUMENT = 1000


def load_script(path: Path) -> tuple[type[ScriptApproach], str]:
    """The class that a YAML file describes, and a hash of that description and its files."""
    description = validate(ScriptFile, read_yaml(path), str(path))
    folder = path.resolve().parent
    files = {file: digest_files([folder / file]) for file in description.own_files(folder)}
    members = {
        "description": description,
        "folder": folder,
        "files": files,
        "info": description.info(path),
        "config_type": description.config_type(),
    }
    hashes = {file.as_posix(): own for file, own in files.items()}
    content = description.model_dump(mode="json", exclude_defaults=True)
    return type(path.name, (ScriptApproach,), members), digest([content, hashes])


class ScriptApproach(Approach[Config]):
    """Each step runs in a new folder, on a copy of the script's files.

    So the script is told no path of the user's, and an edit cannot reach a run that has started.
    """

    description: ClassVar[ScriptFile]
    folder: ClassVar[Path]  # That of the YAML file.
    files: ClassVar[dict[Path, str]]  # From that folder, each with its hash.

    def __init__(self, config: Config, context: Context) -> None:
        super().__init__(config, context)
        self._name, self._process = type(self).__name__, Process(type(self).__name__)
        self._model = self._process.scratch / names.MODEL
        self._lock = threading.Lock()  # Threads that share a model would share its folders.

    def scores_per_document(self) -> int:
        return min(len(self.labels), _USUAL_SCORES_A_DOCUMENT)

    def fit(self, train: Split, validation: Split) -> None:
        self._model.mkdir(exist_ok=True)
        inputs = {
            names.TRAIN: data.labelled_rows(train, self.labels),
            names.VALIDATION: data.labelled_rows(validation, self.labels),
        }
        with self._process.showing_log("the script's"), self._step("train", inputs):
            pass

    def score(self, documents: Sequence[Document]) -> Scores:
        order = data.blind_order(documents)
        inputs = {names.DOCUMENTS: data.document_rows(documents[row] for row in order)}
        with self._step("predict", inputs) as work:
            source = f"The predict step of {self._name}"
            if not (work / names.PREDICTIONS).is_file():
                raise HarnessError(f"{source} wrote no {names.PREDICTIONS} in its working folder.")
            try:
                return data.read_scores(work / names.PREDICTIONS, order, self.labels)
            except HarnessError as error:  # The folder is about to go.
                fault = str(error).replace(f"{work}{os.sep}", "")
                raise HarnessError(f"{source} wrote a bad file. {fault}") from None

    def save(self, folder: Path) -> None:
        try:
            shutil.copytree(self._model, folder / names.MODEL)
        except shutil.Error as error:
            path, _, reason = error.args[0][0]
            raise HarnessError(f"Cannot save {Path(path).name} of the model: {reason}.") from None
        if self.info.holds_documents:
            (folder / HOLDS_DOCUMENTS).touch()

    def load(self, folder: Path) -> None:
        """A copy, since the script may write there. A pack keeps no empty folder."""
        self._model.mkdir(exist_ok=True)
        if (folder / names.MODEL).is_dir():
            shutil.copytree(folder / names.MODEL, self._model, dirs_exist_ok=True)

    @cached_property
    def _home(self) -> Path:
        """Where the YAML file would be among the copies. It lies deep enough for any "../"."""
        depth = max((file.parts.count("..") for file in self.files), default=0)
        return Path(*["script"] * depth)

    @cached_property
    def _template(self) -> Path:
        """What the folder of every step starts with."""
        home = (template := self._process.scratch / "template") / self._home
        home.mkdir(parents=True, exist_ok=True)
        for file, expected in self.files.items():
            if not file.is_absolute():
                (home / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(self.folder / file, home / file)
            if digest_files([home / file]) != expected:
                raise HarnessError(f"{file} has changed since {self._name} was read. Start again.")
        data.write_lines(home / names.LABELS, data.label_rows(self.labels))
        data.write_lines(home / names.SETTINGS, [self._settings])
        return template

    @property
    def _settings(self) -> dict[str, Any]:
        given = {name: getattr(self.context, name) for name in ("seed", "threads", "device")}
        return self.config.model_dump(mode="json") | given

    @contextmanager
    def _step(self, step: str, inputs: Mapping[str, Iterable[Mapping[str, Any]]]) -> Iterator[Path]:
        """Run a command, and give its folder. Only the model outlasts that."""
        work = (root := self._process.scratch / "step") / self._home
        with self._lock:
            try:
                shutil.copytree(self._template, root)
                for name, rows in inputs.items():
                    data.write_lines(work / name, rows)
                self._model.rename(work / names.MODEL)
                self._run(step, work)
                yield work
            finally:
                if (work / names.MODEL).is_dir():
                    (work / names.MODEL).rename(self._model)
                self._model.mkdir(exist_ok=True)
                remove(root)

    def _run(self, step: str, work: Path) -> None:
        program, *arguments = getattr(self.description, step)
        if environment := self.info.environment:
            environment.install()
        if program in ("python", "python3"):
            program = environment.python if environment else sys.executable
        elif Path(program) in self.files:
            program = work / program
        inherited = environment.variables if environment else os.environ
        variables = {k: v for k, v in inherited.items() if not k.startswith(_HIDDEN_VARIABLES)}
        variables |= {"PYTHONHASHSEED": str(self.context.seed), "PYTHONUNBUFFERED": "1"}
        for name, value in self._settings.items():
            text = value if isinstance(value, str) else json.dumps(value)
            variables[f"SETTING_{name.upper().replace('-', '_')}"] = text
        self._process.name = f"The {step} step of {self._name}"
        self._process.run([program, *arguments], variables=variables, folder=work)
