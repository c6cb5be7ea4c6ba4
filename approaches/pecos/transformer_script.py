"""Call XR-Transformer. This runs in its environment."""

import logging
import math
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pecos.utils import torch_util
from pecos.xmc.base import HierarchicalKMeans, Indexer
from pecos.xmc.xlinear.model import XLinearModel
from pecos.xmc.xtransformer.matcher import TransformerMatcher
from pecos.xmc.xtransformer.model import XTransformer
from pecos.xmc.xtransformer.module import MLProblemWithText
from pecos.xmc.xtransformer.network import ENCODER_CLASSES
from safetensors.torch import load_file, save_file
from scipy import sparse

_BACKBONE, _ENCODER, _RANKER = "backbone", "encoder.safetensors", "ranker"


def _per_level(values: list[Any], depth: int) -> list[Any]:
    """The last value is for the last level, and the first for all levels that are left over."""
    return ([values[0]] * depth + values)[-depth:]


def _level_sizes(label_count: int, tree: dict[str, Any]) -> list[int]:
    """PECOS wants settings for each level before it builds a tree. Features do not alter these."""
    points = np.random.default_rng(0).random((label_count, 2), np.float32)
    levels = Indexer.gen(points, train_params=HierarchicalKMeans.TrainParams.from_dict(tree))
    return [level.shape[0] for level in levels]


@dataclass
class Model:
    settings: dict[str, Any]
    seed: int
    threads: int
    device: str

    def __post_init__(self) -> None:
        logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
        tempfile.tempdir = str(Path.cwd())  # So that a stopped run leaves no checkpoints behind.
        torch.set_num_threads(self.threads)
        torch_util.set_seed(self.seed)
        # PECOS would take every GPU that it finds, and multiply the batch size by their number.
        torch_util.setup_device = lambda *_, **__: (torch.device(self.device), 0)

    def read_backbone(self, folder: Path, model_type: str) -> None:
        """Copy it, since PECOS reads no checkpoint that names no type, and takes a partial one."""
        kind = ENCODER_CLASSES[model_type]
        encoder, report = kind.model_class.from_pretrained(folder, output_loading_info=True)
        new_layers = ("pooler.", "sequence_summary.")
        if missing := [k for k in report["missing_keys"] if not any(n in k for n in new_layers)]:
            raise SystemExit(f"The backbone lacks {len(missing)} tensors, such as {missing[0]}.")
        encoder.save_pretrained(_BACKBONE)
        kind.tokenizer_class.from_pretrained(folder).save_pretrained(_BACKBONE)

    def train(self, inputs: sparse.csr_matrix, gold: sparse.csr_matrix, texts: list[str]) -> None:
        shared = {"seed": self.seed, "threads": self.threads}
        first, refined = (self.settings[f"{key}_tree"] | shared for key in ("first", "refined"))
        sizes = _level_sizes(gold.shape[1], first)
        largest = max(self.settings["matcher"]["max_match_clusters"], sizes[0])
        matcher = self._matcher_params(sum(size <= largest for size in sizes), len(texts))
        ranker = self._ranker_params(len(_level_sizes(gold.shape[1], refined)))
        inputs.sort_indices()
        trained = XTransformer.train(
            MLProblemWithText(texts, gold, X_feat=inputs),
            train_params={
                "preliminary_indexer_params": first,
                "refined_indexer_params": refined,
                "max_match_clusters": largest,
                "matcher_params_chain": matcher["train"],
                "ranker_params": ranker["train"],
            },
            pred_params={"matcher_params_chain": matcher["pred"], "ranker_params": ranker["pred"]},
            threads=self.threads,
        )
        # Its own `save` pickles the matcher's output layer, which only training needs.
        (folder := Path("model")).mkdir()
        save_file(trained.text_encoder.text_encoder.state_dict(), folder / _ENCODER)
        trained.concat_model.save(str(folder / _RANKER))
        del trained
        self.load(folder)  # Only a loaded ranker has the layout for fast prediction.

    def _matcher_params(self, depth: int, documents: int) -> dict[str, Any]:
        own = self.settings["matcher"]
        # PECOS counts its steps within an epoch, which must hold at least one.
        batches = min(own["gradient_accumulation_steps"], math.ceil(documents / own["batch_size"]))
        training = own | {
            "model_shortcut": _BACKBONE,
            "loss_function": "weighted-squared-hinge",
            "threshold": self.settings["ranker"]["threshold"],
            "gradient_accumulation_steps": batches,
            "batch_gen_workers": 1,  # The texts are tokens already, so a batch is little work.
        }
        predicting = {
            "only_topk": own["beam_size"],
            "post_processor": "l3-hinge",
            "ensemble_method": own["ensemble_method"],
            "truncate_length": self.settings["truncate_length"],
        }
        # It goes on from the last checkpoint, so the last step must write one.
        steps = [{"max_steps": n, "save_steps": n} for n in _per_level(own["max_steps"], depth)]
        return {"train": [training | level for level in steps], "pred": [predicting] * depth}

    def _ranker_params(self, depth: int) -> dict[str, Any]:
        own = self.settings["ranker"]
        solver = {key: own[key] for key in ("threshold", "max_iter", "eps")}
        solver["threads"] = self.threads
        models = [
            solver | {"Cp": own["cost_positive"] * factor, "Cn": own["cost_negative"] * factor}
            for factor in _per_level(own["cost_factor"], depth)
        ]
        kept = _per_level([*own["beam_size"], self.settings["top"]], depth)
        searches = [
            {"only_topk": count, "post_processor": name}
            for count, name in zip(kept, _per_level(own["post_processor"], depth), strict=True)
        ]
        negatives = _per_level(own["negative_sampling"], depth)
        levels = {"neg_mining_chain": negatives, "model_chain": models}
        return {
            "train": {"rel_mode": own["rel_mode"], "rel_norm": "l1", "hlm_args": levels},
            "pred": {"hlm_args": {"model_chain": searches}},
        }

    def predict(self, inputs: sparse.csr_matrix, texts: list[str]) -> sparse.csr_matrix:
        embeddings = self.encoder.predict(
            texts,
            pred_params={"truncate_length": self.settings["truncate_length"]},
            batch_size=self.settings["matcher"]["batch_size"],
            batch_gen_workers=0,
            only_embeddings=True,
        )[1]
        joined = TransformerMatcher.concat_features(inputs, embeddings)
        joined.sort_indices()
        top = min(self.settings["top"], self.ranker.nr_labels)
        return self.ranker.predict(joined, only_topk=top, threads=self.threads)

    def save(self, folder: Path) -> None:
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)

    def load(self, folder: Path) -> None:
        self.folder, self.encoder = folder, TransformerMatcher.download_model(_BACKBONE)
        self.encoder.text_encoder.load_state_dict(load_file(folder / _ENCODER))
        self.encoder.to_device(torch.device(self.device))
        self.ranker = XLinearModel.load(str(folder / _RANKER), is_predict_only=True)
