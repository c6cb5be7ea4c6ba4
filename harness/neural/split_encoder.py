"""A backbone with frozen lower layers, whose output can be cached, and trainable upper layers."""

from __future__ import annotations

import copy
import inspect
from typing import Any, Self

import torch
from torch import nn

from harness.backbones import Backbone
from harness.core.errors import HarnessError
from harness.neural.encoder import Encoder
from harness.neural.loading import load_encoder
from harness.system.progress import log

# Long enough to reach past the local attention of ModernBERT (64 a side) and Longformer (256).
_PROBE_TOKENS = 300
_LARGEST_RELATIVE_ERROR = 2e-4


class _GivenStates(nn.Module):
    """Replaces the embeddings, so that the upper layers start from given states."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self._width = width

    def forward(self, input_ids: Any = None, inputs_embeds: Any = None, *_: Any, **__: Any) -> Any:
        if inputs_embeds is None:  # Longformer embeds padding of its own, which it then masks.
            return torch.zeros(*input_ids.shape, self._width, device=input_ids.device)
        return inputs_embeds


class SplitEncoder(Encoder):
    """An encoder of which only the last layers are trained. The frozen part has no dropout.

    Call `frozen`, or `FrozenStates.get`, and pass the result to this module.

    The model is split in two if the halves give the whole model's output on a long, padded input.
    If not, `frozen` only passes the tokens on, and the whole model runs each time, with no cache.

    Parameters
    ----------
    backbone : Backbone
        Usually `context.backbone`.
    trainable_layers : int or None
        How many of the last layers are trained. None trains all. The embeddings stay frozen.

    Raises
    ------
    HarnessError
        If the backbone has fewer layers.
    """

    def __init__(self, backbone: Backbone, trainable_layers: int | None) -> None:
        super().__init__(backbone)
        depth = self.frozen_layers
        self.trainable_layers = trainable_layers = trainable_layers or depth
        if trainable_layers > depth:
            raise HarnessError(f"{backbone.name} has {depth} layers, not {trainable_layers}.")
        self.frozen_layers = depth - trainable_layers
        # Frozen layers that must be computed again at every step.
        self.uncached_layers = 0
        self._trained_modules: list[nn.Module] = []
        parameters = inspect.signature(self.model.forward).parameters
        self._has_global_attention = "global_attention_mask" in parameters
        if not self._split_exactly():
            self._use_whole_model(backbone)

    def _attention_inputs(self, mask: torch.Tensor) -> dict[str, torch.Tensor]:
        inputs = super()._attention_inputs(mask)
        if self._has_global_attention:
            # As in Longformer's own classifier, the first token sees and is seen by all.
            inputs["global_attention_mask"] = torch.zeros_like(mask)
            inputs["global_attention_mask"][:, 0] = 1
        return inputs

    def _split_exactly(self) -> bool:
        length = min(_PROBE_TOKENS, self.max_positions)
        real = length - length // 16
        positions = torch.arange(length)[None]
        ids = 5 + positions * 7 % (self.model.config.vocab_size - 5)
        segments, mask = (positions > real // 2).long(), (positions < real).long()
        expected = self.frozen(ids, segments, mask)[:, :real]
        try:
            self._split()
            # As in a run: states are cached without padding, and padded with zeros for a batch.
            states = self.frozen(ids[:, :real], segments[:, :real], mask[:, :real])
            with torch.no_grad():
                actual = self(nn.functional.pad(states, (0, 0, 0, length - real)), mask)[:, :real]
            return bool((actual - expected).norm() <= _LARGEST_RELATIVE_ERROR * expected.norm())
        except Exception:  # A model that is not made for this can fail in any way.
            return False

    def _split(self) -> None:
        """Both halves stay transformers models, so masks and attention remain the library's."""
        (path,) = _layer_lists(self.model)
        self.upper = copy.deepcopy(self.model).requires_grad_(True)
        del self.model.get_submodule(path)[self.frozen_layers :]
        del self.upper.get_submodule(path)[: self.frozen_layers]
        self.upper.embeddings = _GivenStates(self.width)
        # Each of these modules lies outside the list of layers, and belongs to one half only.
        if hasattr(self.model, "final_norm"):  # ModernBERT
            self.model.final_norm = nn.Identity()
        if hasattr(self.upper, "embeddings_project"):  # ELECTRA-small
            self.upper.embeddings_project = nn.Identity()
        if self.frozen_layers and hasattr(getattr(self.upper, "encoder", None), "conv"):
            self.upper.encoder.conv = None  # DeBERTa v2 has it beside its first layer.

    def _use_whole_model(self, backbone: Backbone) -> None:
        if hasattr(self, "upper"):
            del self.upper
            self.model = load_encoder(backbone).requires_grad_(False)
        if paths := _layer_lists(self.model):
            self._trained_modules = list(self.model.get_submodule(paths[0]))[self.frozen_layers :]
            self.uncached_layers, reason = self.frozen_layers, "cannot be split exactly"
        else:  # ALBERT
            children = self.model.named_children()
            self._trained_modules = [module for name, module in children if name != "embeddings"]
            self.trainable_layers += self.frozen_layers
            reason = "shares one set of weights among its layers, and so all layers are trained"
        if self.frozen_layers:
            log.warning(
                "%s %s. The whole model runs at each step, with no cache of frozen states.",
                backbone.name,
                reason,
            )
        for module in self._trained_modules:
            module.requires_grad_(True)
        self.gives_states, self.frozen_layers = False, 0

    def train(self, mode: bool = True) -> Self:
        """Set the training `mode` of the trainable layers only."""
        super().train(mode)
        self.model.eval()
        for module in self._trained_modules:
            module.train(mode)
        return self

    def speed_up_for(self, dtype: torch.dtype, device: str) -> None:
        """Also round the frozen weights to `dtype`, as autocast on `device` would each time."""
        super().speed_up_for(dtype, device)
        for module in self.model.modules():
            if isinstance(module, nn.Linear) and not module.weight.requires_grad:
                module.to(dtype)

    def frozen(self, ids: torch.Tensor, segments: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """The input of `forward` for these `ids`, `segments` and `mask`."""
        if self.gives_states:
            return super().frozen(ids, segments, mask)
        return torch.stack([ids, segments], dim=-1).float()

    def forward(self, states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """The final token states, from the padded `states` of `frozen` and their `mask`."""
        if self.gives_states:
            return self.upper(
                inputs_embeds=states, **self._attention_inputs(mask)
            ).last_hidden_state
        ids, segments = states.long().unbind(-1)
        return self.encode(ids, segments, mask)


def _layer_lists(model: Any) -> list[str]:
    """The paths of the module lists that have one entry for each layer."""
    return [
        path
        for path, module in model.named_modules()
        if isinstance(module, nn.ModuleList) and len(module) == model.config.num_hidden_layers
    ]
