"""Call LIBLINEAR through LibMultiLabel, which converts the documents once for many labels."""

from pathlib import Path

import numpy as np
from liblinear_script import LinearModel
from libmultilabel.linear import FlatModel, train_1vsrest
from scipy import sparse

_DENSE_WEIGHTS = 100_000_000  # The library holds every weight until its call returns.


class Model(LinearModel):
    def train(self, inputs: sparse.csr_matrix, gold: sparse.csr_matrix) -> None:
        step, parts = max(self.threads, _DENSE_WEIGHTS // inputs.shape[1]), []
        for start in range(0, gold.shape[1], step):
            print(f"{start:,} of {gold.shape[1]:,} labels are trained.")
            labels = gold[:, start : start + step]
            weights = train_1vsrest(labels, inputs, options=self.options, verbose=False).weights
            by_label = np.asarray(weights.T, np.float32)
            by_label[np.abs(by_label) < self.settings["smallest_weight"]] = 0
            parts.append(sparse.csr_matrix(by_label))
        self._use(sparse.vstack(parts).T.tocsr())

    def _use(self, weights: sparse.csr_matrix) -> None:
        self.model = FlatModel("1vsrest", weights, self.settings["bias"], 0, multiclass=False)

    def predict(self, inputs: sparse.csr_matrix) -> np.ndarray:
        return self.model.predict_values(inputs).astype(np.float32)

    def save(self, folder: Path) -> None:
        sparse.save_npz(folder / "weights.npz", self.model.weights, compressed=False)

    def load(self, folder: Path) -> None:
        self._use(sparse.load_npz(folder / "weights.npz"))
