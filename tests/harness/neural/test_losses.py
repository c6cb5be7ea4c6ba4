import math

import numpy as np
import pytest
import torch

from harness.neural import LossConfig, MultiLabelLoss
from harness.neural.losses import class_balanced_weights

ASLCB = {"beta": 0.5, "gamma_positive": 0.5, "gamma_negative": 2, "margin": 0.05}


def losses(probabilities, gold, counts, **settings):
    logits = torch.logit(torch.tensor([probabilities]))
    return MultiLabelLoss(LossConfig(**settings), np.array(counts))(logits, torch.tensor([gold]))[0]


def test_the_weights_run_from_1_to_the_reports_largest():
    weights = class_balanced_weights(np.array([3645, 1, 0, 1000]), 0.999)
    # (1 - 0.999 ** 3645) / (1 - 0.999 ** n), where 0.999 ** 1000 is 0.367695.
    assert weights == pytest.approx([1, 973.9262, 973.9262, 1.5403], abs=5e-5)


def test_the_real_training_split_gives_that_weight(real):
    weights = class_balanced_weights(real.splits["train"].label_counts, 0.999)
    assert (weights.min(), round(weights.max(), 4)) == (1, 973.9262)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        # -ln 0.64, -ln 0.45 and -ln 0.96.
        ({}, [0.446287, 0.798508, 0.040822]),
        # Counts of 2, 1 and 2 at beta 0.5 weigh 1, 1.5 and 1.
        ({"beta": 0.5}, [0.446287, 1.197762, 0.040822]),
        # 0.6 * -ln 0.64; 0.5 ** 2 * -ln 0.5; and 0.04 is within the margin.
        (ASLCB | {"beta": 0}, [0.267772, 0.173287, 0]),
        (ASLCB, [0.267772, 0.259930, 0]),
        # With no margin: 0.55 ** 2 * -ln 0.45 and 0.04 ** 2 * -ln 0.96.
        ({"gamma_negative": 2}, [0.446287, 0.241549, 0.000065]),
    ],
)
def test_values_worked_out_on_paper(settings, expected):
    found = losses([0.64, 0.55, 0.04], [1, 0, 0], [2, 1, 2], **settings)
    assert found.tolist() == pytest.approx(expected, abs=1e-6)


def test_sampled_labels_keep_their_own_weights():
    loss = MultiLabelLoss(LossConfig(beta=0.5), np.array([2, 1, 2]))
    found = loss(torch.zeros(1, 2), torch.tensor([[0, 1]]), torch.tensor([[1, 2]]))
    assert found[0].tolist() == pytest.approx([1.5 * math.log(2), math.log(2)])


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32])
@pytest.mark.parametrize(
    "settings", [{}, ASLCB, {"gamma_negative": 0.5}, {"gamma_negative": 0.5, "margin": 1e-9}]
)
def test_extreme_logits_give_finite_losses_and_gradients(settings, dtype):
    logits = torch.tensor([[80, -80, 80, -80, 0]], dtype=dtype, requires_grad=True)
    gold = torch.tensor([[1.0, 1, 0, 0, 0]])
    found = MultiLabelLoss(LossConfig(**settings), np.arange(5))(logits, gold)
    found.sum().backward()
    assert found.isfinite().all()
    assert logits.grad.isfinite().all()
    assert logits.grad[0, 1] < -0.99  # A gold label that was missed by far still pulls.
    if not settings:
        bce = torch.nn.BCEWithLogitsLoss(reduction="none")
        torch.testing.assert_close(found, bce(logits.float(), gold))
