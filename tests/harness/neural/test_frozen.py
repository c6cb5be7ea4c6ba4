from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

from harness import Context
from harness.backbones import resolve_backbone
from harness.neural import (
    FrozenStates,
    SplitEncoder,
    TokenSequence,
    length_sorted_batches,
    load_encoder,
    pad,
)
from tests.support import build_tiny_bert

SEQUENCES = [TokenSequence(np.arange(5, 5 + n), np.arange(n) // 7 % 2) for n in (9, 20, 4)]


def frozen_states(demo, folder, layers=1, stored_as="float32"):
    encoder = SplitEncoder(resolve_backbone(str(folder)), layers)
    context = Context(demo.labels, cache=Path("cache"))
    return encoder, FrozenStates(encoder, context, stored_as, mixed=False), context


@pytest.mark.parametrize("layers", [1, 2])
def test_cached_and_uncached_forward_passes_agree(demo, tiny_bert, layers):
    encoder, states, _ = frozen_states(demo, tiny_bert, layers)
    encoder.train()  # Dropout must not reach the cache.
    states.prepare(SEQUENCES)
    encoder, states, context = frozen_states(demo, tiny_bert, layers)
    del encoder.model  # So these states can only come from the disk.
    cached = encoder(*pad(states.get(SEQUENCES), "cpu"))
    whole = load_encoder(resolve_backbone(str(tiny_bert)))
    for found, (ids, segments) in zip(cached, SEQUENCES, strict=True):
        expected = whole(torch.tensor(ids)[None], token_type_ids=torch.tensor(segments)[None])
        torch.testing.assert_close(found[: len(ids)], expected[0][0], atol=1e-5, rtol=1e-4)
    assert [seconds > 0 for seconds in context.notes.cached_seconds.values()] == [True] * 3


def test_no_stale_entry_is_reused(demo, tiny_bert, tmp_path):
    _, states, context = frozen_states(demo, tiny_bert)
    states.prepare(SEQUENCES[:1])
    states.get(SEQUENCES[:1])
    assert list(context.notes.cached_seconds.values()) == [0]  # It is in the run's own time.
    ids, segments = SEQUENCES[0]
    changed = [(ids + 1, segments), (ids, 1 - segments), (ids[:-1], segments[:-1])]
    assert len(states.missing([SEQUENCES[0], *(TokenSequence(*c) for c in changed)])) == 3
    other = build_tiny_bert(tmp_path / "tiny-bert", seed=1)
    for options in ((other,), (tiny_bert, 2), (tiny_bert, 1, "float16")):
        assert len(frozen_states(demo, *options)[1].missing(SEQUENCES[:1])) == 1


def test_time_from_other_hardware_is_not_counted_but_marked(demo, tiny_bert, monkeypatch):
    frozen_states(demo, tiny_bert)[1].prepare(SEQUENCES)
    monkeypatch.setattr("harness.system.hardware.name", lambda _: "a faster one")
    _, states, context = frozen_states(demo, tiny_bert)
    states.get(SEQUENCES)
    assert (context.notes.warm_cache, context.notes.cached_seconds) == (True, {})


@pytest.mark.parametrize("damage", [lambda b: b[:200], lambda b: b[:-60] + bytes(8) + b[-52:]])
def test_a_damaged_entry_is_computed_again(demo, tiny_bert, damage, caplog):
    _, states, _ = frozen_states(demo, tiny_bert)
    (expected,) = states.get(SEQUENCES[:1])
    (path,) = Path("cache").rglob("*.safetensors")
    path.write_bytes(damage(path.read_bytes()))
    np.testing.assert_array_equal(states.get(SEQUENCES[:1])[0], expected)
    np.testing.assert_array_equal(load_file(path)["states"], expected)
    assert "are damaged" in caplog.text


def test_batches_hold_everything_once_and_waste_little():
    lengths = np.random.default_rng(0).integers(20, 512, 500)
    batches = length_sorted_batches(lengths.tolist(), "cpu")
    assert sorted(position for batch in batches for position in batch) == list(range(500))
    assert sum(lengths[batch].max() * len(batch) for batch in batches) <= 1.02 * lengths.sum()
    assert len(batches) < 200


def test_a_cpu_gets_bfloat16_only_when_asked_and_keeps_those_states_apart(demo, tiny_bert):
    found = {}
    for mixed in (False, "always", True):
        encoder = SplitEncoder(resolve_backbone(str(tiny_bert)), 1)
        states = FrozenStates(encoder, Context(demo.labels, cache=Path("cache")), "float32", mixed)
        assert len(states.missing(SEQUENCES)) == (0 if mixed is True else len(SEQUENCES))
        found[mixed] = np.concatenate(states.get(SEQUENCES))
    assert np.array_equal(found[True], found[False])
    assert 0 < np.abs(found["always"] - found[False]).max() < 0.05
