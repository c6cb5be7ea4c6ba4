"""An approach that is a thin layer over a library in an environment of its own."""

from __future__ import annotations

import threading
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from harness.core.config import ConfigT
from harness.core.documents import Document, Split
from harness.core.errors import HarnessError
from harness.core.scores import NO_SCORE, Scores, checked_scores
from harness.plugins.approach import Approach
from harness.plugins.separate import channel
from harness.plugins.separate.environment import Environment
from harness.plugins.separate.process import Process

_LABELS, _MODEL = "trained_labels.npy", "library"


class _Script:
    """A script's `Model`, which stays in memory between calls."""

    def __init__(self, script: Path, environment: Environment) -> None:
        environment.install()
        self.process = Process(f"The process of {environment.name}")
        self._started = started = self.process.start(
            [environment.python, "-I", "-u", channel.__file__, script, self.process.scratch],
            # The harness fetches and checks backbones, and a library must not reach out itself.
            variables=environment.variables | {"HF_HUB_OFFLINE": "1"},
            with_pipes=True,
        )
        assert started.stdin and started.stdout
        self._channel = channel.Channel(started.stdout, started.stdin, self.process.scratch)
        self._lock = threading.RLock()  # The app's threads share a model.

    def call(self, method: str, /, **arguments: Any) -> Any:
        with self._lock:
            if not self.process.close.alive:
                raise HarnessError(f"{self.process.name} has ended. Load the model again.")
            try:
                return self._channel.call(method, **arguments)
            except channel.ClosedError:
                failure = self.process.failure(self._started.wait())
                self.process.close()
                raise failure from None
            except BaseException:  # After Ctrl-C, the next call would get this one's answer.
                self.process.close()
                raise


class LibraryApproach(Approach[ConfigT]):
    """An approach whose work is done by a script, in the environment that its `info` declares.

    A subclass sets `script` to the file's path, and writes `inputs`. The script cannot import the
    harness. It defines a class `Model(settings, seed, threads, device)`, with the methods
    `train(inputs, gold)`, `predict(inputs)`, `save(folder)` and `load(folder)`. Its working folder
    is a temporary one. `gold` and the scores that `predict` returns have a column for each label in
    `trained_labels`, which are by default those that have a training document.

    Parameters
    ----------
    config : Config
        The script gets it as the dict `settings`.
    context : Context
        The approach's context.
    """

    script: ClassVar[Path]

    @abstractmethod
    def inputs(self, documents: Sequence[Document]) -> Any:
        """What the script gets for these `documents`, such as their texts or their features."""

    def further_inputs(self, documents: Sequence[Document]) -> dict[str, Any]:
        """Further arguments for the script's `train` and `predict`, made from the `documents`."""
        return {}

    def training_arguments(self, train: Split, validation: Split) -> dict[str, Any]:
        """Further arguments for the script's `train`, made from `train` and `validation`."""
        return {}

    def labels_to_train(self, train: Split) -> np.ndarray:
        """The columns of the labels that the library learns from `train`, in rising order."""
        return np.flatnonzero(train.label_counts)

    def call(self, method: str, /, **arguments: Any) -> Any:
        """Call a method of the script's `Model`, which is made on first use.

        Parameters
        ----------
        method : str
            The method's name.
        **arguments
            Each is an array, a sparse matrix, a path, what JSON can hold, or a function that the
            script may call with such keyword arguments.

        Returns
        -------
        object
            The method's result, of one of the same types.

        Raises
        ------
        HarnessError
            With the end of the log, if the script fails.
        """
        return self._script.call(method, **arguments)

    @cached_property
    def _script(self) -> _Script:
        if self.info.environment is None:
            raise HarnessError(f"{type(self).__name__} needs an `environment` in its ApproachInfo.")
        script, context = _Script(self.script.resolve(), self.info.environment), self.context
        script.call(
            "create",
            settings=self.config.model_dump(mode="json"),
            seed=context.seed,
            threads=context.threads,
            device=context.device,
        )
        return script

    def fit(self, train: Split, validation: Split) -> None:
        """Have the library learn from `train`. It gets `validation` only if a subclass says so."""
        self.trained_labels = self.labels_to_train(train)
        with self._script.process.showing_log("the library's"):
            self.call(
                "train",
                inputs=self.inputs(train.documents),
                gold=train.gold[:, self.trained_labels].astype(np.float32),
                **self.further_inputs(train.documents),
                **self.training_arguments(train, validation),
            )

    def score(self, documents: Sequence[Document]) -> Scores:
        """The library's scores for the `documents`. Other labels than its own get none."""
        given = self.call(
            "predict", inputs=self.inputs(documents), **self.further_inputs(documents)
        )
        scores = checked_scores(given, (len(documents), len(self.trained_labels)), self.script.name)
        shape = (len(documents), len(self.labels))
        if isinstance(scores, np.ndarray):
            whole = np.full(shape, NO_SCORE, scores.dtype)
            whole[:, self.trained_labels] = scores
            return whole
        entries = scores.data, self.trained_labels[scores.indices], scores.indptr
        return sparse.csr_array(entries, shape=shape)

    def save(self, folder: Path) -> None:
        """Write the library's model into `folder`."""
        np.save(folder / _LABELS, self.trained_labels)
        (folder / _MODEL).mkdir()
        self.call("save", folder=folder / _MODEL)

    def load(self, folder: Path) -> None:
        """Read what `save` wrote into `folder`."""
        self.trained_labels = np.load(folder / _LABELS)
        self.call("load", folder=folder / _MODEL)
