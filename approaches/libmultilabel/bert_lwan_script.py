"""Train LibMultiLabel's BERTAttention with its Model."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
import transformers
from libmultilabel.nn import model as library_model
from libmultilabel.nn.networks import BERTAttention, bert_attention
from neural_script import EndEpoch, KeepBest, NeuralModel, trained_weights, unpadded
from safetensors.torch import load_file, save_file
from scipy import sparse
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import DataLoader


def load_encoder(folder: Path, **_dropout: float) -> Any:
    """Each backbone keeps its own dropout, since the library's names for it are BERT's alone."""
    # Checkpoints from before mid-2020 name no model type, and are BERT.
    typed = "model_type" in json.loads((folder / "config.json").read_bytes())
    kind = transformers.AutoModel if typed else transformers.BertModel
    encoder = kind.from_pretrained(folder, dtype=torch.float32, trust_remote_code=False)
    if hasattr(encoder, "pooler"):
        encoder.pooler = None
    return encoder


bert_attention.AutoModel = SimpleNamespace(from_pretrained=load_encoder)


class Network(BERTAttention):
    """The library's labels also attend to padding, so a score would depend on the batch."""

    is_frozen = False
    keeps_states = False  # While it trains, a frozen encoder's states are written to disk.

    def forward(self, batch: dict[str, Any]) -> dict[str, torch.Tensor]:
        texts = batch["text"]
        states = map(self._frozen_states, texts) if self.is_frozen else self._states(texts)
        attended = (self.attention(self.post_encoder_dropout(own[None]))[0] for own in states)
        return {"logits": torch.cat([self.output(own) for own in attended])}

    def _states(self, texts: Sequence[torch.Tensor]) -> list[torch.Tensor]:
        ids = pad_sequence(list(texts), True, self.lm.config.pad_token_id or 0)
        mask = pad_sequence([torch.ones_like(text) for text in texts], True)
        states = self.lm(input_ids=ids, attention_mask=mask).last_hidden_state
        return [own[: len(text)] for own, text in zip(states, texts, strict=True)]

    def _frozen_states(self, text: torch.Tensor) -> torch.Tensor:
        name = hashlib.sha256(text.cpu().numpy().tobytes()).hexdigest()
        if (path := Path(f"states-{name}.npy")).exists():
            return torch.from_numpy(np.load(path)).to(text.device).float()
        self.lm.eval()
        states = self._states([text])[0].half()  # Kept or not, they are rounded alike.
        if self.keeps_states:
            np.save(path, states.cpu().numpy())
        return states.float()


class Model(NeuralModel):
    def use_backbone(self, backbone: Path) -> None:
        self.backbone = backbone

    def _build(self, labels: int) -> None:
        self.network = Network(
            labels,
            post_encoder_dropout=self.settings["post_encoder_dropout"],
            lm_weight=self.backbone,
            attention_type="singlehead",
        )
        self.network.is_frozen = self.settings["freeze_encoder"]
        self.network.lm.requires_grad_(not self.network.is_frozen)

    def train(
        self, inputs: np.ndarray, gold: sparse.csr_matrix, backbone: Path, end_epoch: EndEpoch
    ) -> None:
        settings, texts = self.settings, unpadded(inputs)
        self.use_backbone(backbone)
        self._build(gold.shape[1])
        if settings["prior_bias"]:
            shares = torch.from_numpy(gold.getnnz(axis=0) / (gold.shape[0] + 1))
            self.network.output.output.bias.data.copy_(shares.logit())
        model = library_model.Model(
            classes=list(range(gold.shape[1])),
            network=self.network,
            optimizer="adamw",
            learning_rate=settings["learning_rate"],
            weight_decay=settings["weight_decay"],
        )

        def batch(rows: list[int]) -> dict[str, Any]:
            labels = torch.from_numpy(gold[rows].toarray())
            return {"text": [texts[row] for row in rows], "label": labels}

        rows: Any = range(len(texts))
        batches = DataLoader(rows, settings["batch_size"], shuffle=True, collate_fn=batch)
        self.network.keeps_states = True
        self.trainer([KeepBest(end_epoch, settings["patience"])]).fit(model, batches)
        self.network.keeps_states = False

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        self.network.to(self.device).eval()
        texts = [text.to(self.device) for text in unpadded(inputs)]
        size = 1 if self.device == "cpu" else self.settings["batch_size"]  # A CPU pays for padding.
        with torch.no_grad():
            parts = [texts[start : start + size] for start in range(0, len(texts), size)]
            logits = torch.cat([self.network({"text": part})["logits"].cpu() for part in parts])
        return logits.sigmoid().numpy()

    def save(self, folder: Path) -> None:
        save_file(trained_weights(self.network), folder / "network.safetensors")

    def load(self, folder: Path) -> None:
        weights = load_file(folder / "network.safetensors")
        self._build(len(weights["output.output.bias"]))
        frozen = {k: p for k, p in self.network.state_dict().items() if k.startswith("lm.")}
        self.network.load_state_dict(frozen | weights)
