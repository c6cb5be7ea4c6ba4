"""Call Omikuji. This runs in its environment."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import omikuji
from scipy import sparse


def write_data(path: Path, features: sparse.csr_matrix, gold: sparse.csr_matrix) -> None:
    """Omikuji trains only from a file, in the format of the Extreme Classification Repository."""
    with path.open("w") as file:
        print(*features.shape, gold.shape[1], file=file)
        for row in range(features.shape[0]):
            own = slice(*features.indptr[row : row + 2])
            pairs = np.column_stack([features.indices[own], features.data[own]]).ravel().tolist()
            labels = ",".join(map(str, gold.indices[slice(*gold.indptr[row : row + 2])]))
            print(labels + " %d:%.7g" * (len(pairs) // 2) % tuple(pairs), file=file)


@dataclass
class Model:
    settings: dict[str, Any]
    seed: int
    threads: int
    device: str

    def train(self, inputs: sparse.csr_matrix, gold: sparse.csr_matrix) -> None:
        parameters = omikuji.Model.default_hyper_param()
        loss = omikuji.LossType[self.settings["linear_loss_type"].upper()].value
        for name, value in (self.settings | {"linear_loss_type": loss}).items():
            if name not in ("features", "beam_size", "top"):
                setattr(parameters, name, value)
        # Omikuji aborts if it has to divide a node into more clusters than the node has labels.
        parameters.min_branch_size = max(parameters.min_branch_size, parameters.cluster_k)
        write_data(data := Path("train.txt"), inputs, gold)
        trained = omikuji.Model.train_on_data(str(data), parameters, self.threads)
        data.unlink()
        Path("model").mkdir()
        trained.save("model/trees")  # Before its weights are made dense, and so larger.
        Path("model/label_count.txt").write_text(str(gold.shape[1]))
        self._use(trained, Path("model"))

    def _use(self, model: omikuji.Model, folder: Path) -> None:
        self.model, self.folder = model, folder
        self.label_count = int((folder / "label_count.txt").read_text())
        model.init_prediction_thread_pool(self.threads)
        model.densify_weights()  # As its own command does before it predicts.

    def predict(self, inputs: sparse.csr_matrix) -> sparse.csr_matrix:
        top = min(self.settings["top"], self.label_count)

        def ranking(row: int) -> np.ndarray:
            own = slice(*inputs.indptr[row : row + 2])
            pairs = zip(inputs.indices[own].tolist(), inputs.data[own].tolist(), strict=True)
            return np.reshape(self.model.predict(pairs, self.settings["beam_size"], top), (-1, 2))

        with ThreadPoolExecutor(self.threads) as pool:
            rankings = list(pool.map(ranking, range(inputs.shape[0])))
        labels, scores = np.concatenate(rankings).T
        entries = scores.astype(np.float32), labels.astype(int), np.cumsum([0, *map(len, rankings)])
        return sparse.csr_matrix(entries, shape=(len(rankings), self.label_count))

    def save(self, folder: Path) -> None:
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)

    def load(self, folder: Path) -> None:
        self._use(omikuji.Model.load(str(folder / "trees")), folder)
