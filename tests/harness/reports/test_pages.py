"""The leaderboard as HTML and LaTeX."""

import base64
import json
import re
import shlex
from pathlib import Path

import pytest

import harness
from harness.reports.tables import Table, latex
from tests.services import browser_page
from tests.support import run_demo

pytestmark = pytest.mark.usefixtures("toys")
MARKUP = "<img src=x onerror=alert(1)> $x^$"


def test_the_page_needs_nothing_else_sorts_and_keeps_markup_as_text(cli):
    marked = run_demo("gated", overrides={"fault": MARKUP, "bonus": 0.02})
    run_demo("epochs"), run_demo(overrides={"bonus": 0})
    path = marked.folder / "result.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"seconds": 600}))
    html = cli("leaderboard", "--format", "html").out
    Path("page.html").write_text(html, "utf-8")
    pictures = [base64.b64decode(found).decode() for found in re.findall(r'base64,([^"]+)', html)]
    assert "gated default fault=&quot;&lt;img" in pictures[0].replace('"&lt;', "&quot;&lt;")
    with browser_page() as page:
        events = []
        for kind in ("dialog", "pageerror", "request"):
            page.on(kind, lambda event: events.append(getattr(event, "url", "fault")))
        page.goto(Path("page.html").resolve().as_uri())
        table = page.locator("table").first

        def order():
            return table.locator("td:first-child").all_inner_texts()

        assert order() == ["epochs", "gated", "names"]
        for _ in range(2):
            table.get_by_role("button", name=re.compile("^RP@5")).click()
        assert order() == ["names", "gated", "epochs"]
        table.get_by_role("button", name="Time").click()
        assert order()[0] == "gated"
        assert MARKUP in table.inner_text()
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        captions = page.locator("section").first.locator("figcaption").all_inner_texts()
    assert [url for url in events if not url.startswith("data:")] == [
        Path("page.html").resolve().as_uri()
    ]
    assert captions == [
        "Quality against compute time",
        "F1 against label frequency",
        "Learning curves",
    ]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sample": 30, "seed": 4, "task": "domains"},
        {"overrides": {"sample.train": 40, "fault": "it's: [x]", "bonus": 1e-5}},
        {"config": "mine.yaml"},
    ],
)
def test_each_rows_command_names_the_same_run(options, cli):
    Path("mine.yaml").write_text("bonus: 3\nsample: z95")
    run = run_demo("gated", **options)
    again = cli(*shlex.split(harness.leaderboard()[0]["command"])[1:], "--no-mlflow")
    assert f"{run.record.run} is already done" in again.err


def test_latex_has_booktabs_rules_and_keeps_markup_as_text(cli):
    text = latex(Table(["a_b"], [[r"[1] \input{x} 5% & $y^2$ ~#"]], "T"))
    assert (
        r"{[}1{]} \textbackslash{}input\{x\} 5\% \& \$y\textasciicircum{}2\$ \textasciitilde{}\# \\"
    ) in text
    assert "\\toprule\na\\_b \\\\\n\\midrule" in text
    assert f"{100 * run_demo().metrics['RP@5']:.2f}" in cli("leaderboard", "--format=latex").out
