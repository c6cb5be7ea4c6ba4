"""How much each token counted for a label, by three methods."""

from __future__ import annotations

from collections.abc import Callable
from threading import Lock

import torch

from approaches.trans_aslcb.network import FusedNetwork, Segments
from harness import HarnessError

# One thread must not switch a shared model back while another still needs the weights.
_SWITCHING_ATTENTION = Lock()


def _ids(network: FusedNetwork, segments: Segments) -> list[torch.Tensor]:
    return [torch.tensor(s.ids, device=network.head.bias.device)[None] for s in segments]


def _everything(states: torch.Tensor) -> torch.Tensor:
    return torch.ones(states.shape[:2], device=states.device)


@torch.no_grad()
def attention(network: FusedNetwork, segments: Segments, columns: list[int]) -> torch.Tensor:
    """The weights that the label's query puts on the final token states."""
    encoded = [network.encoder.model(ids).last_hidden_state for ids in _ids(network, segments)]
    states = torch.cat(encoded, dim=1)
    return network.head.attention(states, _everything(states), columns)[0]


@torch.no_grad()
def rollout(network: FusedNetwork, segments: Segments, columns: list[int]) -> torch.Tensor:
    """Those weights, followed down through every layer (Abnar and Zuidema, ACL 2020)."""
    model = network.encoder.model
    if hasattr(model.config, "attention_window"):  # Longformer gives only a window for each token.
        raise HarnessError(
            "This backbone gives no full attention matrices. Use the method attention or saliency."
        )
    final = attention(network, segments, columns).split([len(s.ids) for s in segments], dim=1)
    with _SWITCHING_ATTENTION:
        usual = model.config._attn_implementation
        model.set_attn_implementation("eager")  # The fused kernels do not give their weights.
        try:
            inputs = _ids(network, segments)
            layers = [model(ids, output_attentions=True).attentions for ids in inputs]
        finally:
            model.set_attn_implementation(usual)
    rolled = []
    for weights, attentions in zip(final, layers, strict=True):
        for heads in reversed(attentions):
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
    states = torch.cat([model(inputs_embeds=part).last_hidden_state for part in inputs], dim=1)
    logits = network.head(states, _everything(states), torch.tensor([columns]).to(states.device))
    gradients = (torch.autograd.grad(logit, inputs, retain_graph=True) for logit in logits[0])
    return torch.cat([torch.cat(parts, dim=1).norm(dim=-1) for parts in gradients])


# Each gives labels by tokens.
METHODS: dict[str, Callable[[FusedNetwork, Segments, list[int]], torch.Tensor]] = {
    "attention": attention,
    "rollout": rollout,
    "saliency": saliency,
}
