"""Write the committed pages and figures, and the README's table, from the run records.

Usage: python benchmarks/publish.py
"""

import re
from dataclasses import replace
from pathlib import Path

from harness.experiments.suites import read_suite
from harness.reports.figures.plots import chart_svg, plot
from harness.reports.figures.styles import SeriesStyles
from harness.reports.formats.markdown import markdown
from harness.reports.leaderboard import leaderboard_markdown
from harness.reports.papers import report_markdown
from harness.reports.site.page import leaderboard_html
from harness.reports.summary import Summary, summary
from harness.reports.tables.grouping import read_board
from harness.reports.tables.selection import Selection
from harness.reports.tables.tracks import tracks_in
from harness.store.folders import STATISTICS
from harness.store.statistics import share_documents

REPOSITORY = Path(__file__).parents[1]
_README_FIGURE = "![The mean ranks, with bars over methods that do not differ](results/ranks.svg)"
_TIME_FIGURE = (
    "## Quality and time\n\nThe default recipes on the first data set.\n\n"
    "![The headline metric against minutes of compute](quality-time.svg)\n"
)
_README_TABLE = re.compile(r"(?<=<!-- results -->\n).*?(?=<!-- /results -->)", re.DOTALL)


def summaries(results: Path, selection: Selection) -> dict[str, Summary]:
    selections = {t: replace(selection, track=t) for t in tracks_in(read_board(results))}
    return {track: Summary(read_board(results, own), own) for track, own in selections.items()}


def summary_page(by_track: dict[str, Summary]) -> str:
    made_by = "Made by `make leaderboard`."
    tables = (replace(own.to_table(), title=f"Track {track}") for track, own in by_track.items())
    return "\n".join([f"# Summary\n\n{made_by}\n", *map(markdown, tables), _TIME_FIGURE])


def benchmark_defaults() -> Selection:
    """The approaches and data sets that the suite `benchmark` compares in the track `defaults`."""
    wanted = [own.request for own in read_suite("benchmark", entries=("small", "large"))]
    datasets, approaches = [own.dataset for own in wanted], [own.approach for own in wanted]
    return Selection.of(datasets, approaches, track="defaults")


def readme_block(defaults: Summary) -> str:
    """The table and its figure. The long note on marks, tests and sources is folded away."""
    table = defaults.to_table()
    grid, note = markdown(replace(table, title="")).rsplit("\n\n", 1)
    return (
        f"{grid}\n\n<details><summary>Marks, tests and the sources of published figures</summary>"
        f"\n\n{note}\n</details>\n\n{_README_FIGURE}\n"
    )


def texts(results: Path) -> dict[str, str]:
    """By path in the repository, the text of each page that is checked against the records."""
    datasets = benchmark_defaults().datasets
    # Otherwise a cell that was not run ranks last, which favours the methods that were run most.
    selection = Selection(ranked_datasets=datasets)
    for_readme = replace(selection, datasets=datasets, track="defaults")
    block = readme_block(Summary(read_board(results, for_readme), for_readme))
    readme = _README_TABLE.sub(lambda _: block, (REPOSITORY / "README.md").read_text("utf-8"))
    reports = ("aslcb-report", "multi-answer-paper")
    return {
        "README.md": readme,
        "results/SUMMARY.md": summary_page(summaries(results, selection)),
        "results/LEADERBOARD.md": leaderboard_markdown(results),
        "results/leaderboard.html": leaderboard_html(results, selection),
        **{f"results/{name}.md": report_markdown(name, results) for name in reports},
    }


def main() -> None:
    results = REPOSITORY / "results"
    share_documents(sorted(results.glob(f"[!.]*/{STATISTICS}")))
    own, figure = benchmark_defaults(), results / "ranks.svg"
    plot(
        "ranks", figure, results, datasets=own.datasets, approaches=own.approaches, track=own.track
    )
    rows = list(summary(results, track="defaults").columns[0].rows.values())
    picture = chart_svg("quality-time", rows, SeriesStyles(read_board(results).tables))
    for path, text in (texts(results) | {"results/quality-time.svg": picture or ""}).items():
        (REPOSITORY / path).write_text(text, "utf-8")


if __name__ == "__main__":
    main()
