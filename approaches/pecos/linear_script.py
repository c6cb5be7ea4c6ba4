"""Call XR-Linear. This runs in PECOS's environment."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pecos.xmc import Indexer, LabelEmbeddingFactory
from pecos.xmc.xlinear.model import XLinearModel
from scipy import sparse


@dataclass
class Model:
    settings: dict[str, Any]
    seed: int
    threads: int
    device: str

    def train(self, inputs: sparse.csr_matrix, gold: sparse.csr_matrix) -> None:
        settings = self.settings
        tree = Indexer.gen(
            LabelEmbeddingFactory.create(gold, inputs, method="pifa", threads=self.threads),
            **{key: settings[key] for key in ("nr_splits", "max_leaf_size", "kmeans_max_iter")},
            seed=self.seed,
            threads=self.threads,
        )
        trained = XLinearModel.train(
            inputs,
            gold,
            C=tree,
            Cp=settings["cost"],
            Cn=settings["cost"],
            negative_sampling_scheme=settings["negative_sampling"],
            **{key: settings[key] for key in ("nr_splits", "bias", "threshold", "max_iter", "eps")},
            **{key: settings[key] for key in ("beam_size", "post_processor")},
            threads=self.threads,
        )
        trained.save("model")
        self.load(Path("model"))  # Only a loaded model has the layout for fast prediction.

    def predict(self, inputs: sparse.csr_matrix) -> sparse.csr_matrix:
        inputs.sort_indices()
        top = min(self.settings["top"], self.model.nr_labels)
        return self.model.predict(inputs, only_topk=top, threads=self.threads)

    def save(self, folder: Path) -> None:
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)

    def load(self, folder: Path) -> None:
        self.folder, self.model = folder, XLinearModel.load(str(folder), is_predict_only=True)
