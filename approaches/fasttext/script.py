"""Call fastText. This runs in its environment."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import fasttext
import numpy as np
from scipy import sparse, special

# No word of a text starts with it, since each punctuation mark is a word of its own.
LABEL_PREFIX = "#:"
# Each thread draws a tenth of the first weights. With fewer than its command's default of 12,
# fastText leaves the others as whatever the memory held, and may end in NaN.
FEWEST_THREADS = 12


@dataclass
class Model:
    settings: dict[str, Any]
    seed: int
    threads: int
    device: str

    def train(
        self, inputs: list[str], gold: sparse.csr_matrix, lower_rate: Callable[..., float]
    ) -> None:
        with (data := Path("train.txt")).open("w", encoding="utf-8") as file:
            # fastText reads the lines in order, and a corpus is often sorted.
            for row in np.random.default_rng(self.seed).permutation(len(inputs)):
                labels = gold.indices[slice(*gold.indptr[row : row + 2])]
                print(*(f"{LABEL_PREFIX}{label}" for label in labels), inputs[row], file=file)
        own = {key: value for key, value in self.settings.items() if key != "fields"}
        while (trained := self._trained(data, own)) is None:
            own["lr"] = lower_rate(rate=own["lr"])
        data.unlink()
        self._use(trained)

    def _trained(self, data: Path, own: dict[str, Any]) -> Any | None:
        """None if the training diverges."""
        threads = max(self.threads, FEWEST_THREADS)
        try:
            return fasttext.train_supervised(
                str(data), loss="ova", label=LABEL_PREFIX, seed=self.seed, thread=threads, **own
            )
        except RuntimeError as error:
            if "Encountered NaN" not in str(error):
                raise
            return None

    def _use(self, model: Any) -> None:
        numbers = [int(label.removeprefix(LABEL_PREFIX)) for label in model.get_labels()]
        self.model, self.label_vectors = model, model.get_output_matrix()[np.argsort(numbers)]

    def predict(self, inputs: list[str]) -> np.ndarray:
        """Its own `predict` takes the sigmoid from a table of 512 values, so many labels tie."""
        vectors = np.array([self.model.get_sentence_vector(text) for text in inputs], np.float64)
        return special.expit(vectors @ self.label_vectors.T)

    def save(self, folder: Path) -> None:
        self.model.save_model(str(folder / "model.bin"))

    def load(self, folder: Path) -> None:
        self._use(fasttext.load_model(str(folder / "model.bin")))
