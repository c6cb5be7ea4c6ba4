"""What macOS, a read-only installation and a second device need. All of it runs on Linux."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import harness
from approaches.dual_encoder.config import IndexConfig
from approaches.dual_encoder.search import LabelIndex
from harness.system import isolation
from tests import services
from tests.support import REPOSITORY, run_demo

RERANK_AS_ON_MACOS = """
import sys, numpy as np, harness, harness.system.isolation as isolation
from approaches.rerank.boosting import Examples, train_trees
from approaches.rerank.config import Boosting
from approaches.rerank.pairs import Pairs

isolation.RUNTIMES_CLASH = True
rows = np.arange(100)
pairs = Pairs(rows=rows, columns=rows, features=rows[:, None].astype("f"), names=["row"])
examples = Examples(pairs, rows > 50, np.ones(100))
context = harness.Context(harness.load_dataset("demo").labels)
sizes = dict(trees=5, learning_rate=0.06, leaves=127, feature_share=0.4, patience=50)
arguments = (examples, examples, Boosting(**sizes, random_thresholds=False), context)
apart = train_trees(*arguments).logits(pairs.features, [5], context)[0]
assert "lightgbm" not in sys.modules
isolation.RUNTIMES_CLASH = False
assert (apart == train_trees(*arguments).logits(pairs.features, [5], context)[0]).all()
assert apart[0] < apart[-1]
"""


@pytest.mark.slow
def test_lightgbm_gives_the_same_trees_from_another_process():
    with services.python("-c", RERANK_AS_ON_MACOS) as process:
        assert process.wait() == 0


@pytest.mark.slow
def test_faiss_finds_the_same_labels_from_a_process_without_torch(demo, monkeypatch):
    vectors = np.random.default_rng(0).normal(size=(1001, 7)).astype("f")
    settings = (np.zeros(1001, "f"), np.arange(1001), IndexConfig(exact_up_to=1000))
    here, apart = (LabelIndex(vectors, *settings, harness.Context(demo.labels)) for _ in range(2))
    expected = here.search(vectors, 5)
    monkeypatch.setattr(isolation, "RUNTIMES_CLASH", True)
    np.testing.assert_array_equal(apart.search(vectors, 5), expected)
    process = apart._faiss_index._process
    if sys.platform == "linux":
        loaded = Path(f"/proc/{process.pid}/maps").read_text()
        assert ("faiss" in loaded, "libtorch" in loaded) == (True, False)
    del apart
    assert process.returncode is not None


def noisy_list():
    print("A library's remark")
    return [3]


def test_an_isolated_object_reports_its_errors_and_its_death(monkeypatch):
    monkeypatch.setattr(isolation, "RUNTIMES_CLASH", True)
    numbers = harness.isolated(noisy_list)
    with pytest.raises(RuntimeError, match="ValueError"):
        numbers.index(4)
    assert numbers.index(3) == 0
    numbers._process.kill()
    with pytest.raises(harness.HarnessError, match="ended by SIGKILL"):
        numbers.pop()


@pytest.mark.slow
@pytest.mark.parametrize(("cache", "first"), [("cache", "harness"), ("file/cache", "numba")])
def test_compiled_code_imports_where_neither_package_nor_home_can_be_written(cache, first):
    # A file in place of each folder stops root too, which may write in a read-only one.
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(REPOSITORY / "harness", "harness", ignore=ignored)
    for blocked in ("file", "harness/__pycache__", "harness/core/__pycache__"):
        Path(blocked).touch()
    variables = {"HOME": str(Path("file").resolve()), "HARNESS_CACHE": cache}
    code = f"import {first}, harness.core.selection as s; print(s.rank_rows.stats.cache_path)"
    found = subprocess.check_output([sys.executable, "-c", code], env=variables, text=True)
    assert found.startswith(f"{Path('cache/numba').resolve()}{os.sep}") == (cache == "cache")


@pytest.mark.slow
def test_the_members_of_an_ensemble_use_the_device_that_was_asked_for(monkeypatch):
    members = [run_demo(name, sample=60).record.run for name in ("knn", "label_match")]
    blend = run_demo("ensemble", sample=60, overrides={"runs": members})
    monkeypatch.setattr("harness.runs.saved_models.resolve_device", lambda asked, **_: f"{asked}!")
    for device in ("cpu", "cuda:1", "auto"):
        models = harness.load_model(blend, device=device).approach.models
        assert {model.approach.context.device for model in models} == {f"{device}!"}
