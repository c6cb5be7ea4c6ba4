"""Per-document statistics are packed without loss, and can share what describes the documents."""

import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

import harness
from benchmarks.synthetic_runs import synthetic_hits, write_run
from harness.evaluation.evaluations import EvaluationLog
from harness.store.folders import STATISTICS
from harness.store.statistics import (
    Statistics,
    copy_statistics,
    share_documents,
    write_statistics,
)
from tests.support import REPOSITORY, run_demo

RESULTS = Path("results")


def exactly(arrays):
    return {
        key: own.tolist() if key.endswith("ids") else (own.dtype, own.shape, own.tobytes())
        for key, own in arrays.items()
    }


def two_runs():
    rng = np.random.default_rng(0)
    return [write_run(RESULTS, f"m{n}", synthetic_hits(0.8 - n / 2, 40, rng)) for n in range(2)]


def test_a_runs_arrays_come_back_bit_for_bit_in_a_third_of_the_room(toys, monkeypatch):
    logs, add = [], EvaluationLog.add
    monkeypatch.setattr(EvaluationLog, "add", lambda s, *a, **k: (logs.append(s), add(s, *a, **k)))
    run = run_demo()
    arrays = logs[-1].statistics
    assert exactly(run.statistics()) == exactly(arrays)
    np.savez_compressed("plain.npz", **{k: v for k, v in arrays.items() if not k.endswith("ids")})
    assert 3 * (run.folder / STATISTICS).stat().st_size < Path("plain.npz").stat().st_size


def test_a_packed_file_of_format_2_still_gives_the_arrays_that_it_was_made_from():
    """A change to a code would read stored files wrongly, and still pass a round trip."""
    folder = REPOSITORY / "tests/stored/format-2/statistics"
    with np.load(folder / "plain.npz") as plain:
        expected = exactly(plain)
    assert exactly(Statistics(folder / "packed.npz")) == expected
    assert exactly(Statistics(folder / "plain.npz")) == expected


def test_arrays_that_fit_no_guess_lose_nothing():
    rng = np.random.default_rng(0)
    arrays = {
        "ids": np.array(["", "a\0", "é\n", "x" * 9000, "\udc80"], object),
        "open/gold": np.array([2, 0, 1, 0, 3]),
        "open/whole_ranks": np.array([7, 7, 2**31 - 1, -1, 0, 300], np.int32),
        "open/gold_weights": rng.random(4).astype(np.float32),
        "open/hits": rng.random((5, 100)) < 0.5,
        "open/few/hits": np.zeros((0, 100), bool),
        "open/correct": np.array([-(2**63), 2**63 - 1, 0, 255, 254]),
        "open/label-sets/selected": np.array([3, 1, 1]),
        "open/metric/own": np.array([[np.nan, -0.0], [np.inf, 1e-320]]),
    }
    write_statistics(Path("a.npz"), arrays)
    assert exactly(Statistics(Path("a.npz"))) == exactly(arrays)


def test_runs_share_their_documents_once_with_no_change_to_a_record_or_a_table(caplog):
    runs, before = two_runs(), harness.leaderboard()
    paths = [run.folder / STATISTICS for run in runs]
    whole = paths[0].read_bytes()
    (RESULTS / "documents").mkdir()
    (RESULTS / "documents/unused.bin").touch()
    for _ in range(2):
        share_documents(paths)
    (shared,) = (RESULTS / "documents").iterdir()
    assert zipfile.ZipFile(paths[0]).namelist() == ["run"]
    assert harness.leaderboard() == before
    assert [row["standing"] for row in before] == ["best", "lower"]
    copy_statistics(paths[0], Path("copy.npz"))
    assert Path("copy.npz").read_bytes() == whole

    shared.write_bytes(shared.read_bytes()[:-1])
    assert harness.leaderboard() == []
    assert "the part on their documents has changed" in caplog.text
    shared.unlink()
    assert [row["standing"] for row in harness.leaderboard()] == ["best", None]
    assert f"need documents/{shared.name}" in caplog.text


def test_another_runs_statistics_are_refused():
    one, other = two_runs()
    shutil.copy(other.folder / STATISTICS, one.folder)
    with pytest.raises(harness.HarnessError, match="has changed"):
        one.statistics()


def test_a_changed_byte_is_harmless_or_gives_one_message():
    run = two_runs()[0]
    whole, expected, refused = (run.folder / STATISTICS).read_bytes(), exactly(run.statistics()), 0
    for place in range(0, len(whole), 5):
        changed = whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :]
        (run.folder / STATISTICS).write_bytes(changed)
        try:
            assert exactly(harness.Run(run.folder, run.record).statistics()) == expected
        except harness.HarnessError:
            refused += 1
    assert refused > len(whole) / 10
