"""The summary, the filters, and the tables and figures for a paper."""

import json
import re
from pathlib import Path

import pytest

import harness
from harness.data.export import export_splits
from harness.reports.figures.styles import SeriesStyles
from harness.reports.tables.grouping import read_board
from harness.store.versions import sealed
from tests.services import compile_latex
from tests.support import REPOSITORY, run_demo

pytestmark = pytest.mark.usefixtures("toys")
COMMITTED = ("--results", REPOSITORY / "results")
MARKUP = r"[1] \input{x} 5% & $y^2$ ~# <a|b> \"é λ≥Ω"


def pose(run, **metrics):
    """Give a toy run another RP@5 on each named split."""
    content = json.loads((path := run.folder / "result.json").read_text())
    for evaluation in content["evaluations"]:
        if evaluation["protocol"] == "open" and evaluation["split"] in metrics:
            evaluation["metrics"]["RP@5"] = metrics[evaluation["split"]]
    path.write_text(json.dumps(sealed(content)))
    return run


@pytest.mark.slow
def test_the_mean_rank_covers_every_data_set_and_a_missing_cell_is_last(demo, cli):
    scores = {
        "one": {"names": 0.9, "epochs": 0.8, "gated": 0.8},
        "two": {"names": 0.1, "epochs": 0.2, "gated": 0.3},
        "three": {"names": 0.5, "epochs": 0.6},
    }
    for size, (name, by_approach) in enumerate(scores.items(), 20):
        export_splits(demo, size, Path(name))
        for approach, value in by_approach.items():
            pose(run_demo(approach, dataset=name), test=value)

    def ranks(*filters):
        rows = json.loads(cli("leaderboard", "--summary", "--format=json", *filters).out)
        return [(row["name"], row["mean_rank"]) for row in rows]

    assert ranks() == [("epochs", 5.5 / 3), ("names", 2), ("gated", 6.5 / 3)]
    assert "over all data sets. A cell without a value ranks last" in harness.summary().note
    assert "provisional, with 1 of 9 cells not run" in harness.summary().note
    assert "provisional" not in harness.summary(approaches="names,epochs").note
    assert ranks("--approach=names,epochs", "--name=epochs=E") == [("E", 4 / 3), ("names", 5 / 3)]
    assert ranks("--dataset=three") == [("epochs", 1), ("names", 2)]
    frame = harness.summary(
        datasets="one", metrics=["P@1", "PSP@5"], names={"one": "A"}
    ).to_pandas()
    assert list(frame.columns) == [("A", "P@1"), ("A", "PSP@5"), ("mean rank", "")]
    for option, hint in (
        ("--approach=nams", "names"),
        ("--dataset=on", "one"),
        ("--metrics=RP5", "RP@5"),
    ):
        assert f"Did you mean '{hint}'" in cli("leaderboard", option).err


def test_an_approach_is_shown_by_its_best_run_on_validation_and_not_on_test():
    first = pose(run_demo(overrides={"bonus": 3}), validation=0.5, test=0.9)
    chosen = pose(run_demo(overrides={"bonus": 2}), validation=0.6, test=0.4)
    summary = harness.summary()
    assert summary.to_json()[0]["cells"][0]["runs"] == [chosen.record.run]
    assert "The runs: names (bonus=2). Of an approach's several" in summary.note
    both = harness.summary(approaches=[first.record.hash, chosen.record.hash])
    assert list(both.to_pandas().index) == ["names (bonus=3)", "names (bonus=2)"]


@pytest.mark.slow
def test_the_sample_has_a_table_only_where_a_run_needs_it(cli):
    run_demo()
    assert "z95" not in cli("leaderboard").out
    assert {row["test_documents"] for row in harness.leaderboard()} == {150, 109}
    run_demo("epochs", sample="z95")
    assert "z95 sample of 109" in cli("leaderboard").out
    assert "z95" not in cli("leaderboard", "--approach=names").out
    assert {row["name"]: len(row["cells"]) for row in harness.summary(track="all").to_json()} == {
        "names": 2,
        "epochs": 1,
    }


@pytest.mark.parametrize(
    ("headline", "ranks_by"), [("RP@5", "zero/RP@5"), ("train-labels/P@3", "zero/P@3")]
)
def test_the_zero_shot_table_has_every_full_run(demo, headline, ranks_by):
    data = harness.Dataset("mine", "concepts", demo.labels, demo.splits, headline=headline)
    full = run_demo(dataset=data)
    sampled = run_demo(dataset=data, sample=30, overrides={"measure.zero_shot": True})
    rows = [
        r for r in harness.leaderboard() if (r["sample"], r["protocol"]) == ("zero-shot", "open")
    ]
    assert {row["headline"] for row in rows} == {ranks_by}
    assert {row["run"]: row["metrics"][ranks_by] for row in rows} == pytest.approx(
        {run.record.run: full.metrics[ranks_by] for run in (full, sampled)}
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        (),
        ("--summary",),
        (
            "--dataset=tib-sid",
            "--metrics=" + ",".join(f"{m}@{k}" for m in ("P", "R", "PSP") for k in (1, 3, 5)),
        ),
    ],
)
def test_the_committed_tables_fit_a_terminal_and_keep_their_numbers(options, cli):
    shown = cli("leaderboard", *COMMITTED, *options).out
    assert max(map(len, shown.splitlines())) <= 100
    wide = cli("leaderboard", *COMMITTED, *options, "--format=markdown").out
    first_cells = re.findall(r"^\|(?:[^|]*\|){1,3}? (\d+\.\d\d)", wide, re.MULTILINE)
    assert first_cells
    assert all(number in shown for number in first_cells)


@pytest.mark.slow
def test_latex_compiles_with_bold_daggers_spread_and_any_name(cli, monkeypatch):
    best = [pose(run_demo(seed=seed), test=0.97 + seed / 1000) for seed in range(3)]
    weak = run_demo("epochs", overrides={"bonus": 0})
    options = ("--format=latex", "--track=all", "--name", f"epochs={MARKUP}")
    tables = [cli("leaderboard", *options, *more).out for more in ((), ("--summary",))]
    for table in tables:
        assert r"names & \textbf{97.10} & $_{\pm 0.10}$" in table
        assert rf"{100 * weak.metrics['RP@5']:.2f} & $^{{\dagger}}$" in table
        assert best[0].record.hash not in table
        assert r"\textbackslash{}input\{x\} 5\% \& \$y" in table
    committed = [
        cli("leaderboard", *COMMITTED, "--format=latex", *more).out for more in ((), ("--summary",))
    ]
    assert "Overfull \\hbox" not in compile_latex("\\clearpage\n".join(tables + committed))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "file", "start"),
    [
        ("quality-time", "a.pdf", b"%PDF"),
        ("frequency", "b.PNG", b"\x89PNG"),
        ("curves", "new/c.svg", b"<?xml"),
    ],
)
def test_each_figure_is_written(kind, file, start, cli):
    run_demo("epochs")
    name = "A long name with $x^$ in it, which no legend may ever cut short"
    assert cli("plot", kind, "--output", file, "--name", f"epochs={name}").code == 0
    assert Path(file).read_bytes().startswith(start)
    if file.endswith("svg"):
        assert name in " ".join(re.findall(r">([^<>]+)</text>", Path(file).read_text("utf-8")))


def test_a_figure_with_nothing_to_draw_is_refused(cli):
    run_demo()
    assert "nothing to draw" in cli("plot", "curves", "--output=a.pdf").err
    assert "must end in" in cli("plot", "frequency", "--output=a.jpg").err
    assert not list(Path().glob("a.*"))


@pytest.mark.slow
def test_an_approach_has_one_colour_and_marker_everywhere():
    tables = read_board(REPOSITORY / "results").ranked
    styles = SeriesStyles(tables)
    pairs = {(row.record.approach, styles.of(row)[:2]) for rows in tables for row in rows}
    assert len(pairs) == len(dict(pairs)) == len(set(dict(pairs).values()))


@pytest.mark.slow
def test_a_value_that_could_not_be_tested_does_not_pass_for_a_tie():
    run_demo(), run_demo("epochs", overrides={"bonus": 0})
    assert "‡" not in harness.summary(track="all").to_markdown()
    summary = harness.summary(metrics="macro-F1-present", track="all")
    assert summary.to_table().rows[1][2].mark == "‡"
    assert "could not be tested" in summary.note
    compile_latex(summary.to_latex())


def test_a_stacked_row_names_the_helper_of_its_base_too():
    lines = harness.summary(
        REPOSITORY / "results", datasets="cve-libraries", track="free"
    ).to_json()
    statuses = {line["name"]: line["cells"][0]["status"] for line in lines}
    assert statuses["label_tree + label_match + qa_multianswer"] == "finished"
    assert statuses["qa_multianswer"] == "over budget"


def test_a_language_model_that_gave_no_usable_reply_is_marked():
    summary = harness.summary(REPOSITORY / "results", datasets="esco-tech", track="free")
    assert "no usable reply to 413 of 413 requests" in summary.to_markdown()
    assert "| dual_encoder + llm_rerank (no usable reply) |" in summary.to_markdown()
