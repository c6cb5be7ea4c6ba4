"""Write the committed pages, and the README's table and picture, from the run records.

Usage: python benchmarks/publish.py
"""

import re
from pathlib import Path

from harness.reports.entries import Row
from harness.reports.layout import leaderboard_markdown, measured
from harness.reports.leaderboard import ranked_tables
from harness.reports.pages import leaderboard_html
from harness.reports.papers import report_markdown
from harness.reports.plots import quality_against_time
from harness.reports.tables import Table, markdown

REPOSITORY = Path(__file__).parents[1]
COLUMNS = ("Approach", "Recipe", "RP@5", "micro-F1", "Time")
_README_TABLE = re.compile(r"(?<=<!-- results -->\n).*?(?=<!-- /results -->)", re.DOTALL)


def texts(results: Path) -> dict[str, str]:
    """By path in the repository, the text of each page that is checked against the records."""
    best_of_each: dict[str, Row] = {}
    for row in ranked_tables(results)[0]:
        best_of_each.setdefault(row.record.approach, row)
    whole = measured(list(best_of_each.values()))
    shown = [whole.header.index(name) for name in COLUMNS]
    table = markdown(Table(COLUMNS, [[row[place] for place in shown] for row in whole.rows]))
    readme = (REPOSITORY / "README.md").read_text("utf-8")
    reports = ("aslcb-report", "multi-answer-paper")
    return {
        "README.md": _README_TABLE.sub(lambda _: table, readme),
        "results/LEADERBOARD.md": leaderboard_markdown(results),
        **{f"results/{name}.md": report_markdown(name, results) for name in reports},
    }


def main() -> None:
    results = REPOSITORY / "results"
    pictured = {
        "results/leaderboard.html": leaderboard_html(results),
        "results/quality-time.svg": quality_against_time(ranked_tables(results)[0]),
    }
    for path, text in (texts(results) | pictured).items():
        (REPOSITORY / path).write_text(text, "utf-8")


if __name__ == "__main__":
    main()
