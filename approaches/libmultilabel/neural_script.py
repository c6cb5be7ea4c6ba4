"""The base of the two neural scripts. This runs in LibMultiLabel's environment."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import lightning
import numpy as np
import torch
from libmultilabel.nn.nn_utils import set_seed
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.plugins.environments import LightningEnvironment
from torch import nn

EndEpoch = Callable[..., float | None]


def unpadded(inputs: np.ndarray) -> list[torch.Tensor]:
    return [torch.from_numpy(row[row >= 0]).long() for row in inputs]


def trained_weights(network: nn.Module) -> dict[str, torch.Tensor]:
    named = network.named_parameters()
    return {name: p.detach().to("cpu", copy=True) for name, p in named if p.requires_grad}


class MeanLoss(lightning.Callback):
    """Keeps the losses of the present epoch."""

    def on_train_epoch_start(self, *_: Any) -> None:
        self._losses: list[torch.Tensor] = []

    def on_train_batch_end(self, _trainer: Any, _model: Any, outputs: Any, *_: Any) -> None:
        self._losses.append(outputs["loss"].detach())

    @property
    def loss(self) -> float:
        return torch.stack(self._losses).mean().item()


class KeepBest(MeanLoss):
    """The library's early stopping and best checkpoint, by the headline that the harness gives."""

    def __init__(self, end_epoch: EndEpoch, patience: int) -> None:
        self._end_epoch, self._patience = end_epoch, patience
        self._headline, self._epoch = -math.inf, 0
        self._weights: dict[str, torch.Tensor] = {}

    def on_train_epoch_start(self, *arguments: Any) -> None:
        super().on_train_epoch_start()
        _, model = arguments
        model.train()  # A backbone is loaded in evaluation mode, and predicting leaves it so.

    def on_train_epoch_end(self, trainer: Any, model: Any) -> None:
        if (headline := self._end_epoch(train_loss=self.loss)) is None:
            return
        if headline > self._headline:
            self._headline, self._epoch = headline, trainer.current_epoch
            self._weights = trained_weights(model)
        trainer.should_stop = trainer.current_epoch - self._epoch >= self._patience

    def on_train_end(self, _trainer: Any, model: Any) -> None:
        model.load_state_dict(self._weights, strict=False)


@dataclass
class NeuralModel:
    settings: dict[str, Any]
    seed: int
    threads: int
    device: str

    def __post_init__(self) -> None:
        torch.set_num_threads(self.threads)
        torch.set_flush_denormal(True)  # Tiny attention weights would slow a processor down.
        set_seed(self.seed)

    def trainer(self, callbacks: list[Any], *, validates: bool = False) -> Any:
        """As the library's `init_trainer`, which can name neither a device nor a callback."""
        device = torch.device(self.device)
        return lightning.Trainer(
            accelerator=device.type,
            devices=1 if device.index is None or device.type == "cpu" else [device.index],
            plugins=[LightningEnvironment()],  # One process, even inside a job of Slurm or MPI.
            max_epochs=self.settings["epochs"],
            deterministic="warn",
            gradient_clip_val=0.5,
            gradient_clip_algorithm="value",
            callbacks=callbacks,
            enable_checkpointing=any(isinstance(own, ModelCheckpoint) for own in callbacks),
            limit_val_batches=None if validates else 0,
            num_sanity_val_steps=0,
            logger=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
