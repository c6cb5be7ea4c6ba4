"""Fit an approach again on train and validation together, with the choices of its first fit.

The second fit has no documents left to validate on. So it is given the settings that the first
chose, and the first's validation metrics of each epoch, which make it keep the same epoch.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from harness.core.documents import Split, protected
from harness.core.errors import HarnessError
from harness.metrics.names import Metrics
from harness.plugins.approach import Approach
from harness.plugins.choosing import ChoosingApproach
from harness.plugins.parts import nested_versions
from harness.plugins.protocols import RefitsItself
from harness.runs.plan import Plan
from harness.system import processes

# These can repeat what they took from the validation labels.
_KEEPING_CHOICES = (ChoosingApproach, RefitsItself)


def _needs_validation(name: str) -> HarnessError:
    return HarnessError(
        f"{name} uses the validation labels while it is fitted, so it cannot be fitted again with "
        "those documents in its training data. Leave out refit."
    )


def require_refittable(plan: Plan) -> None:
    """Refuse what is known not to work before anything is trained."""
    if not plan.fits_twice:
        return
    if processes.count() > 1:
        raise HarnessError("refit works in one process only. Run it without `accelerate launch`.")
    if plan.learns_from == "nothing":
        raise HarnessError(
            f"{plan.approach} learns nothing from training documents in this set-up, so a refit "
            "would change nothing. Leave out refit."
        )
    has_parts = any(nested_versions(plan.settings.config.model_dump(mode="json")))
    if plan.members or (has_parts and not issubclass(plan.code.kind, _KEEPING_CHOICES)):
        raise _needs_validation(plan.approach)


def for_choices_only(validation: Split, approach: Approach[Any], name: str) -> Split:
    """An approach that cannot repeat what it took from these labels is stopped."""
    if isinstance(approach, _KEEPING_CHOICES):
        return validation

    class Guarded(Split):
        def __getattribute__(self, attribute: str) -> Any:
            if attribute == "gold":
                raise _needs_validation(name)
            return super().__getattribute__(attribute)

    return Guarded(validation.documents, validation.gold, validation.days)


def refitted(first: Approach[Any], plan: Plan, history: Sequence[Metrics]) -> Approach[Any]:
    """`history` is the record of the epochs of the `first` fit."""
    validation = plan.split("validation")
    unlabelled = replace(validation, gold=sparse.csr_array(validation.gold.shape, dtype=np.float32))
    splits = protected(_joined(plan.split("train"), validation)), protected(unlabelled)
    if isinstance(first, RefitsItself):
        first.refit(*splits)
        return first
    epochs = iter(history)

    def on_epoch(_losses: Mapping[str, float], _validate: bool) -> Metrics:
        figures, prefix = next(epochs, {}), "validation/"
        return {key.removeprefix(prefix): v for key, v in figures.items() if key.startswith(prefix)}

    second = type(first)(first.config, replace(first.context, on_epoch=on_epoch, checkpoint=None))
    if isinstance(first, ChoosingApproach) and isinstance(second, ChoosingApproach):
        second.choices = first.choices  # Its model must save them.
    second.fit(*splits)
    return second


def _joined(train: Split, validation: Split) -> Split:
    days = None
    if train.days is not None and validation.days is not None:
        days = np.concatenate([train.days, validation.days])
    gold = sparse.vstack([train.gold, validation.gold], format="csr")
    return Split([*train.documents, *validation.documents], gold, days)
