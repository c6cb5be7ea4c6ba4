"""Call LibMultiLabel's PLTTrainer. Its checkpoints are pickles, so they stay in the scratch."""

import json
import math
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from attention_xml_networks import ClusterNetwork, LabelNetwork
from libmultilabel.common_utils import AttributeDict
from libmultilabel.nn import attentionxml, networks
from lightning.pytorch.callbacks import EarlyStopping, ModelCheckpoint
from neural_script import EndEpoch, KeepBest, MeanLoss, NeuralModel, unpadded
from safetensors.torch import load_file, save_file
from scipy import sparse
from torch import nn
from torch.nn.utils.rnn import pad_sequence

networks.AttentionXML_0, networks.AttentionXML_1 = ClusterNetwork, LabelNetwork
_build_label_tree = attentionxml.build_label_tree
_NETWORK = ("rnn_dim", "linear_size", "freeze_embed_training")
_DROPOUT = ("embed_dropout", "post_encoder_dropout")
# The trainer reads these, and our Lightning trainers make them pointless.
_UNUSED = """
    momentum lr_scheduler scheduler_config limit_train_batches limit_val_batches limit_test_batches
    early_stopping_metric log_path predict_out_path save_k_predictions
"""


class TreeTrainer(attentionxml.PLTTrainer):
    def reformat_text(self, dataset: list[dict[str, Any]]) -> torch.Tensor:
        return pad_sequence([document["ids"] for document in dataset], batch_first=True)


class ClusterEpochs(MeanLoss):
    """Reports the epochs of the upper level, and takes the best network as it is put to use."""

    def __init__(self, levels: nn.ModuleList, end_epoch: EndEpoch) -> None:
        self._levels, self._end_epoch = levels, end_epoch

    def on_train_epoch_end(self, *_: Any) -> None:
        self._end_epoch(validate=False, cluster_loss=self.loss)

    def on_predict_start(self, _trainer: Any, model: Any) -> None:
        if not self._levels:
            self._levels.append(model.network)


class LabelEpochs(KeepBest):
    def __init__(self, levels: nn.ModuleList, end_epoch: EndEpoch, patience: int) -> None:
        super().__init__(end_epoch, patience)
        self._levels = levels

    def on_fit_start(self, _trainer: Any, model: Any) -> None:
        self._levels.append(model.network)


def as_dataset(inputs: np.ndarray, gold: sparse.csr_matrix) -> list[dict[str, Any]]:
    pairs = zip(unpadded(inputs), gold.tolil().rows, strict=True)
    return [{"ids": ids, "label": labels, "text": []} for ids, labels in pairs]


def as_objects(clusters: Any) -> np.ndarray:
    """One entry for each cluster, even where all have one size. The library fails on those."""
    return np.fromiter((np.array(cluster, int) for cluster in clusters), object)


class Model(NeuralModel):
    @property
    def _network_config(self) -> dict[str, Any]:
        return {key: self.settings[key] for key in (*_NETWORK, *_DROPOUT)}

    def _build_label_tree(self, output_dir: Path, **arguments: Any) -> None:
        _build_label_tree(output_dir=output_dir, **arguments)
        path = output_dir / "label_clusters.npy"
        self.clusters = as_objects(np.load(path, allow_pickle=True))  # Written a moment ago.
        np.save(path, self.clusters)

    def train(
        self,
        inputs: np.ndarray,
        gold: sparse.csr_matrix,
        validation_inputs: np.ndarray,
        validation_gold: sparse.csr_matrix,
        vectors: np.ndarray,
        end_epoch: EndEpoch,
    ) -> None:
        settings, labels, folder = self.settings, gold.shape[1], Path(tempfile.mkdtemp(dir="."))
        # With a single cluster, the first network would learn to ignore the text.
        cluster_size = min(settings["cluster_size"], math.ceil(labels / 2))
        clusters = 2 ** math.ceil(math.log2(labels / cluster_size))
        metric, mode = ("nDCG@5", "max") if clusters > 5 else ("Loss", "min")
        self.levels = nn.ModuleList()
        upper = [
            ClusterEpochs(self.levels, end_epoch),
            EarlyStopping(metric, patience=settings["patience"], mode=mode),
            ModelCheckpoint(folder, monitor=metric, mode=mode, save_weights_only=True),
        ]
        lower = LabelEpochs(self.levels, end_epoch, settings["patience"])
        unused = ModelCheckpoint(folder, save_top_k=0)  # The trainer gives it a name.
        trainers = iter([self.trainer(upper, validates=True), self.trainer([lower, unused])])
        attentionxml.init_trainer = lambda *_, **__: next(trainers)
        attentionxml.build_label_tree = self._build_label_tree
        config = dict.fromkeys(_UNUSED.split()) | settings
        config |= {
            "cluster_size": cluster_size,
            "beam_width": min(settings["beam_width"], clusters),
            "network_config": self._network_config,
            "loss_function": "binary_cross_entropy_with_logits",
            "optimizer": "adam",
            "val_metric": metric,
            "monitor_metrics": [metric],
            "metric_threshold": 0.5,
            "multiclass": False,
            "shuffle": True,
            "eval_batch_size": settings["batch_size"],
            "data_workers": 0,
            "cpu": self.device == "cpu",
            "checkpoint_dir": folder,
            "silent": True,
        }
        train = as_dataset(inputs, gold)
        # The labels are clustered by these texts. Validation has none, so it shapes no cluster.
        words = [f"w{number}" for number in range(len(vectors) + 2)]
        for document in train:
            document["text"] = [words[number] for number in document["ids"].tolist()]
        padding, unknown = torch.zeros(1, vectors.shape[1]), torch.randn(1, vectors.shape[1])
        table = torch.cat([padding, unknown, torch.from_numpy(vectors)])
        trainer = TreeTrainer(AttributeDict(config), list(range(labels)), table)
        trainer.fit({"train": train, "val": as_dataset(validation_inputs, validation_gold)})

    def predict(self, inputs: np.ndarray) -> sparse.csr_matrix:
        """As the trainer's `test`, which gives its scores only as rounded text."""
        upper, lower = self.levels.to(self.device).eval()
        members = [torch.from_numpy(cluster) for cluster in self.clusters]
        labels = sum(map(len, members))
        # Shorter clusters are filled up with a label that does not exist.
        table = pad_sequence(members, True, labels).to(self.device)
        beam, size = min(self.settings["beam_width"], len(table)), self.settings["batch_size"]
        texts, columns, scores = unpadded(inputs), [], []
        for start in range(0, len(texts), size):
            batch = {"text": pad_sequence(texts[start : start + size], True).to(self.device)}
            with torch.no_grad():
                best = upper(batch)["logits"].topk(beam)
                batch["labels_selected"] = table[best.indices].flatten(1)
                of_clusters = best.values.sigmoid().repeat_interleave(table.shape[1], dim=1)
                scores.append((lower(batch)["logits"].sigmoid() * of_clusters).cpu())
            columns.append(batch["labels_selected"].cpu())
        starts = np.arange(len(texts) + 1) * beam * table.shape[1]
        entries = torch.cat(scores).numpy().ravel(), torch.cat(columns).numpy().ravel(), starts
        return sparse.csr_matrix(entries, shape=(len(texts), labels + 1))[:, :labels]

    def save(self, folder: Path) -> None:
        weights = {name: own.to("cpu", copy=True) for name, own in self.levels.state_dict().items()}
        if self.settings["freeze_embed_training"]:  # Both levels have the same table.
            del weights["1.embedding.embedding.weight"]
        save_file(weights, folder / "networks.safetensors")
        (folder / "clusters.json").write_text(json.dumps([own.tolist() for own in self.clusters]))

    def load(self, folder: Path) -> None:
        self.clusters = as_objects(json.loads((folder / "clusters.json").read_bytes()))
        weights = load_file(folder / "networks.safetensors")
        table = weights["0.embedding.embedding.weight"]
        weights.setdefault("1.embedding.embedding.weight", table)
        outputs = {ClusterNetwork: len(self.clusters), LabelNetwork: sum(map(len, self.clusters))}
        self.levels = nn.ModuleList(
            kind(table.clone(), count, **self._network_config) for kind, count in outputs.items()
        )
        self.levels.load_state_dict(weights)
