"""How much each token counted for a label, by three methods."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

from approaches.trans_aslcb.network import FusedNetwork, Segments
from harness import HarnessError


def _ids(network: FusedNetwork, segments: Segments) -> list[torch.Tensor]:
    return [torch.tensor(s.ids, device=network.head.bias.device)[None] for s in segments]


def _everything(states: torch.Tensor) -> torch.Tensor:
    return torch.ones(states.shape[:2], dtype=torch.long, device=states.device)


def _run_model(network: FusedNetwork, tokens: torch.Tensor, **options: bool) -> Any:
    """The backbone's output for one unpadded segment, given as token ids or as embeddings."""
    inputs = network.encoder.attention_inputs(_everything(tokens))
    inputs["inputs_embeds" if tokens.is_floating_point() else "input_ids"] = tokens
    return network.encoder.model(**inputs, **options)


@torch.no_grad()
def attention(network: FusedNetwork, segments: Segments, columns: list[int]) -> torch.Tensor:
    """The weights that the label's query puts on the final token states."""
    encoded = [_run_model(network, ids).last_hidden_state for ids in _ids(network, segments)]
    states = torch.cat(encoded, dim=1)
    return network.head.attention(states, _everything(states), columns)[0]


@torch.no_grad()
def rollout(network: FusedNetwork, segments: Segments, columns: list[int]) -> torch.Tensor:
    """Those weights, followed down through every layer (Abnar and Zuidema, ACL 2020)."""
    model = network.encoder.model
    final = attention(network, segments, columns).split([len(s.ids) for s in segments], dim=1)
    usual = model.config._attn_implementation
    model.set_attn_implementation("eager")  # The fused kernels do not give their weights.
    try:
        outputs = [_run_model(network, i, output_attentions=True) for i in _ids(network, segments)]
    finally:
        model.set_attn_implementation(usual)
    if "global_attentions" in outputs[0]:  # Longformer gives only a window for each token.
        raise HarnessError(
            "This backbone gives no full attention matrices. Use the method attention or saliency."
        )
    rolled = []
    for weights, output in zip(final, outputs, strict=True):
        for heads in reversed(output.attentions):
            # Half goes round the layer, by the residual connection.
            weights = (weights + weights @ heads[0].mean(0)) / 2
        rolled.append(weights)
    return torch.cat(rolled, dim=1)


@torch.enable_grad()
def saliency(network: FusedNetwork, segments: Segments, columns: list[int]) -> torch.Tensor:
    """The length of the gradient of the label's logit, at each token's input embedding."""
    model = network.encoder.model
    embed = model.get_input_embeddings()
    inputs = [embed(ids).detach().requires_grad_() for ids in _ids(network, segments)]
    states = torch.cat([_run_model(network, part).last_hidden_state for part in inputs], dim=1)
    logits = network.head(states, _everything(states), torch.tensor([columns]).to(states.device))
    gradients = (torch.autograd.grad(logit, inputs, retain_graph=True) for logit in logits[0])
    return torch.cat([torch.cat(parts, dim=1).norm(dim=-1) for parts in gradients])


# Each gives labels by tokens.
METHODS: dict[str, Callable[[FusedNetwork, Segments, list[int]], torch.Tensor]] = {
    "attention": attention,
    "rollout": rollout,
    "saliency": saliency,
}
