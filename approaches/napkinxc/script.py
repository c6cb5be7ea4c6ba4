"""Call napkinXC. This runs in its environment."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from napkinxc.models import PLT
from scipy import sparse


@dataclass
class Model:
    settings: dict[str, Any]
    seed: int
    threads: int
    device: str

    def _tree(self, folder: Path) -> PLT:
        own = {k: v for k, v in self.settings.items() if k not in ("features", "top")}
        return PLT(str(folder / "tree"), seed=self.seed, threads=self.threads, verbose=True, **own)

    def train(self, inputs: sparse.csr_matrix, gold: sparse.csr_matrix) -> None:
        (folder := Path("model")).mkdir()
        self._tree(folder).fit(inputs, gold)
        (folder / "label_count.txt").write_text(str(gold.shape[1]))
        self.load(folder)

    def predict(self, inputs: sparse.csr_matrix) -> sparse.csr_matrix:
        top = min(self.settings["top"], self.label_count)
        rankings = self.model.predict_proba(inputs, top_k=top)
        labels, scores = np.concatenate([np.reshape(own, (-1, 2)) for own in rankings]).T
        entries = scores.astype(np.float32), labels.astype(int), np.cumsum([0, *map(len, rankings)])
        return sparse.csr_matrix(entries, shape=(len(rankings), self.label_count))

    def save(self, folder: Path) -> None:
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)

    def load(self, folder: Path) -> None:
        self.folder, self.model = folder, self._tree(folder)
        self.label_count = int((folder / "label_count.txt").read_text())
        self.model.load()
