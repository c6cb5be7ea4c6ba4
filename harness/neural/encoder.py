"""Load a backbone, and cut it into frozen lower and trainable upper layers."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self, cast

import torch
import transformers
from torch import nn

from harness.backbones import Backbone
from harness.core.errors import HarnessError
from harness.core.strings import one_line
from harness.system.files import read_json


@contextmanager
def _loading(backbone: Backbone) -> Iterator[None]:
    # Its report of unused pre-training heads is noise; `load_encoder` checks what matters.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    except Exception as error:  # Each weight and vocabulary format has errors of its own.
        reason = one_line(error)[:300]
        raise HarnessError(f"Cannot load the backbone in {backbone.folder}: {reason}") from error


def _config(backbone: Backbone) -> Any:
    # Checkpoints from before mid-2020 name no model type, and are BERT.
    typed = "model_type" in read_json(backbone.folder / "config.json")
    kind = transformers.AutoConfig if typed else transformers.BertConfig
    return kind.from_pretrained(backbone.folder, trust_remote_code=False)


def load_tokenizer(backbone: Backbone) -> Any:
    with _loading(backbone):
        return transformers.AutoTokenizer.from_pretrained(
            backbone.folder, config=_config(backbone), trust_remote_code=False
        )


def _load(backbone: Backbone) -> tuple[Any, Any]:
    with _loading(backbone):
        return transformers.AutoModel.from_pretrained(
            backbone.folder,
            config=_config(backbone),
            dtype=torch.float32,
            output_loading_info=True,
            trust_remote_code=False,
        )


def load_pooler(backbone: Backbone) -> nn.Module:
    """The layer over [CLS]: pre-trained where the backbone has one, and else new."""
    model, _ = _load(backbone)
    width, dense = model.config.hidden_size, getattr(getattr(model, "pooler", None), "dense", None)
    return nn.Sequential(dense or nn.Linear(width, width), nn.Tanh())


def load_encoder(backbone: Backbone) -> Any:
    """The encoder in float32, without its pooler. Missing weights are an error, never random."""
    model, report = _load(backbone)
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise HarnessError(
            f"The weights in {backbone.folder} lack {len(missing)} tensors, such as {missing[0]}."
        )
    if hasattr(model, "pooler"):
        model.pooler = None
    return model.eval()


class Encoder(nn.Module):
    """A whole backbone. It is frozen, and has no dropout, until its weights ask for gradients."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.model = load_encoder(backbone).requires_grad_(False)
        self.width: int = self.model.config.hidden_size
        self.max_positions: int = self.model.config.max_position_embeddings
        self.frozen_layers: int = self.model.config.num_hidden_layers
        self.revision = backbone.revision
        self._has_segments = getattr(self.model.config, "type_vocab_size", 0) > 1

    def require_positions(self, tokens: int, setting: str) -> None:
        if tokens > self.max_positions:
            raise HarnessError(
                f"This backbone reads {self.max_positions} tokens at most. Lower {setting}."
            )

    def speed_up_for(self, dtype: torch.dtype, device: str) -> None:
        """On a CPU, torch's fused attention is slower in bfloat16 than plain matrix products."""
        if dtype == torch.bfloat16 and device == "cpu":
            for half in self.children():
                cast(Any, half).set_attn_implementation("eager")

    @property
    def is_frozen(self) -> bool:
        return not any(weights.requires_grad for weights in self.model.parameters())

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.model.train(mode and not self.is_frozen)
        return self

    def encode(self, ids: torch.Tensor, segments: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        extra = {"token_type_ids": segments} if self._has_segments else {}
        return self.model(input_ids=ids, attention_mask=mask, **extra).last_hidden_state

    @torch.no_grad()
    def frozen(self, ids: torch.Tensor, segments: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return self.encode(ids, segments, mask)


class _GivenStates(nn.Module):
    """Stands where the embeddings were, so that the upper layers start from given states."""

    def forward(self, *_: Any, inputs_embeds: torch.Tensor, **__: Any) -> torch.Tensor:
        return inputs_embeds


class SplitEncoder(Encoder):
    """A BERT-like encoder whose embeddings and lower layers are frozen and never drop out.

    Both halves stay transformers models, so masks and attention kernels remain the library's.
    """

    def __init__(self, backbone: Backbone, trainable_layers: int | None) -> None:
        """With None, all layers are trained."""
        super().__init__(backbone)
        depth = self.frozen_layers
        self.trainable_layers = trainable_layers = trainable_layers or depth
        if trainable_layers > depth:
            raise HarnessError(f"{backbone.name} has {depth} layers, not {trainable_layers}.")
        self.frozen_layers = depth - trainable_layers
        self.upper = copy.deepcopy(self.model).requires_grad_(True)
        try:
            self._cut(depth)
        except (AssertionError, AttributeError, RuntimeError, TypeError, ValueError) as error:
            raise HarnessError(
                f"{backbone.name} cannot be cut between its layers. Use a BERT-like encoder."
            ) from error

    def _cut(self, depth: int) -> None:
        ids = torch.arange(5, 10)[None]
        segments, mask = torch.zeros_like(ids), torch.ones_like(ids)
        whole = self.frozen(ids, segments, mask)
        (path,) = (
            name
            for name, module in self.model.named_modules()
            if isinstance(module, nn.ModuleList) and len(module) == depth
        )
        del self.model.get_submodule(path)[self.frozen_layers :]
        del self.upper.get_submodule(path)[: self.frozen_layers]
        self.upper.embeddings = _GivenStates()
        halves = self(self.frozen(ids, segments, mask), mask)
        torch.testing.assert_close(halves, whole, rtol=1e-3, atol=1e-4)

    def speed_up_for(self, dtype: torch.dtype, device: str) -> None:
        """Also round the weights that are never trained, as autocast would for every batch."""
        super().speed_up_for(dtype, device)
        for module in self.model.modules():
            if isinstance(module, nn.Linear):
                module.to(dtype)

    def forward(self, states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """The final token states, from the output of `frozen`."""
        return self.upper(inputs_embeds=states, attention_mask=mask).last_hidden_state
