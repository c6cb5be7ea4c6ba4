import logging
from pathlib import Path

import numpy as np
import pytest
import torch

import harness
from harness.neural import Phase, TrainingConfig, train_epochs
from harness.plugins.checkpoint import Checkpoint
from tests import forks
from tests.killing import run_and_die_in_checkpoint
from tests.support import run_demo

INPUTS = torch.randn(22, 3, generator=torch.Generator().manual_seed(0))


def train_line(demo, on_epoch=None, phases=None, **settings):
    torch.manual_seed(0)
    model = torch.nn.Linear(3, 1)

    def batch_losses(batch):
        yield (model(INPUTS[batch]) - 1).square().mean()

    context = harness.Context(demo.labels, on_epoch=on_epoch and (lambda *a: on_epoch(model, *a)))
    config = TrainingConfig(**{"epochs": 3, "learning_rate": 0.05} | settings)
    train_epochs(model, len(INPUTS), batch_losses, config, context, phases and phases(model))
    return model, context


def test_accumulated_batches_make_the_update_of_one_large_batch(demo):
    large, small, accumulated = (
        train_line(demo, batch_size=size, accumulation_steps=steps)[0].weight
        for size, steps in ((8, 1), (4, 1), (4, 2))
    )
    torch.testing.assert_close(accumulated, large)
    assert not torch.allclose(small, large)


@pytest.mark.parametrize(
    ("settings", "kept"),
    [({}, 3), ({"keep": "best"}, 2), ({"keep": "best", "best_by": "P@1"}, 1)],
)
def test_the_recipe_says_which_epoch_counts(demo, settings, kept):
    seen = []

    def on_epoch(model, *_):
        seen.append(model.weight.clone())
        return {"RP@5": [0.1, 0.3, 0.3][len(seen) - 1], "P@1": 1 / len(seen)}

    model, context = train_line(demo, on_epoch, **settings)
    assert [torch.equal(model.weight, found) for found in seen] == [n == kept for n in (1, 2, 3)]
    assert context.notes.metrics == ({"best_epoch": kept} if settings else {})


def test_a_metric_without_a_value_cannot_pick_the_best_epoch(demo):
    with pytest.raises(harness.HarnessError, match="macro-F1 is n/a"):
        train_line(demo, lambda *_: {"macro-F1": None}, keep="best", best_by="macro-F1")


def test_some_epochs_can_go_unvalidated_but_never_the_last(demo):
    asked = []
    train_line(demo, lambda _, __, due: asked.append(due) or {}, epochs=5, validate_every=2)
    assert asked == [False, True, False, True, True]


def test_each_phase_has_its_own_weights_and_rates(demo):
    seen = []

    def phases(model):
        seen.append(torch.cat([model.weight[0], model.bias]).detach())
        return [
            Phase(1, [([model.bias], 0.1)]),
            Phase(1, [([model.bias], 0.01), ([model.weight], 0.001)]),
        ]

    def on_epoch(model, *_):
        seen.append(torch.cat([model.weight[0], model.bias]).detach())
        return {}

    train_line(demo, on_epoch, phases, batch_size=22, weight_decay=0)
    # Adam's first step is as long as its learning rate.
    steps = torch.stack(seen).diff(dim=0).abs()
    expected = torch.tensor([[0, 0, 0, 0.1], [0.001, 0.001, 0.001, 0.01]])
    torch.testing.assert_close(steps, expected)


def options(tiny_bert):
    changes = {"epochs": 4, "frozen_epochs": 2, "backbone_learning_rate": 1e-3, "keep": "best"}
    changes |= {"validate_every": 1, "batch_size": 8, "sampling": {"listed": 6, "random": 4}}
    return {"recipe": "cpu", "backbone": str(tiny_bert), "sample": 20, "overrides": changes}


def stop_after(epoch, tiny_bert, monkeypatch):
    save = Checkpoint.save

    def save_and_stop(self, write):
        save(self, write)
        if len(self.history) == epoch:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Checkpoint, "save", save_and_stop)
        run_demo("trans_aslcb", **options(tiny_bert))


def outcome(run):
    weights = (run.folder / "model/approach/network.safetensors").read_bytes()
    return weights, run.record.history, run.record.evaluations, run.record.approach_metrics


@pytest.fixture(scope="module")
def unbroken(tiny_bert, tmp_path_factory):
    results = tmp_path_factory.mktemp("unbroken")
    return outcome(run_demo("trans_aslcb", results=results, **options(tiny_bert)))


@pytest.mark.slow
@pytest.mark.parametrize("epoch", [1, 2, 4])
def test_a_stopped_run_goes_on_to_the_same_result(epoch, unbroken, tiny_bert, monkeypatch, caplog):
    stop_after(epoch, tiny_bert, monkeypatch)
    caplog.clear()
    with caplog.at_level(logging.INFO, "harness"):
        resumed = run_demo("trans_aslcb", **options(tiny_bert))
    assert f"Resuming after epoch {epoch}" in caplog.text
    assert f"Epoch {epoch}:" not in caplog.text
    assert outcome(resumed) == unbroken
    assert "cached_states" not in resumed.record.stage_seconds  # They are in its own time.
    assert not list(Path("results").glob(".checkpoint-*"))


@pytest.mark.slow
def test_a_process_killed_while_it_writes_a_checkpoint_loses_one_epoch(unbroken, tiny_bert, caplog):
    assert (
        forks.exit_code(
            forks.start(run_and_die_in_checkpoint, "trans_aslcb", 4, options(tiny_bert))
        )
        == 9
    )
    with caplog.at_level(logging.INFO, "harness"):
        assert outcome(run_demo("trans_aslcb", **options(tiny_bert))) == unbroken
    assert "Resuming after epoch 3" in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize("force", [False, True])
def test_a_damaged_or_refused_checkpoint_is_not_used(
    force, unbroken, tiny_bert, monkeypatch, caplog
):
    stop_after(1, tiny_bert, monkeypatch)
    (path,) = Path("results").glob(".checkpoint-*/*/state")
    if not force:
        content = np.fromfile(path, np.uint8)
        content[len(content) // 2] ^= 1
        content.tofile(path)
    with caplog.at_level(logging.INFO, "harness"):
        assert outcome(run_demo("trans_aslcb", force=force, **options(tiny_bert))) == unbroken
    assert "Resuming" not in caplog.text
    assert ("is damaged" in caplog.text) != force
