"""What the approach and its training ask of an encoder."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn

from harness import Document, Split, TextField


class PairEncoder(nn.Module, ABC):
    """Gives vectors of length 1. `prepare` or `load` comes first."""

    @property
    @abstractmethod
    def fields(self) -> Sequence[TextField]: ...

    @abstractmethod
    def prepare(self, train: Split) -> None:
        """Make the weights, and the inputs of training."""

    @abstractmethod
    def forward(self, rows: np.ndarray, columns: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        """The vectors of these training documents and of these labels, with gradients."""

    @abstractmethod
    def training_vectors(self) -> Iterator[np.ndarray]:
        """The vectors of all training documents, batch by batch."""

    @abstractmethod
    def release_training_inputs(self) -> None: ...

    @abstractmethod
    def document_vectors(self, documents: Sequence[Document]) -> np.ndarray: ...

    @abstractmethod
    def label_vectors(self) -> np.ndarray:
        """For the labels of training. It works until the training inputs are released."""

    @abstractmethod
    def name_vectors(self, names: Sequence[str]) -> np.ndarray:
        """For labels that training did not know."""

    def able_to_read(self, names: Sequence[str]) -> PairEncoder:
        """An encoder that knows all the subwords of these new names. This one stays as it is."""
        return self

    @abstractmethod
    def save(self, folder: Path) -> None: ...

    @abstractmethod
    def load(self, folder: Path) -> None: ...
