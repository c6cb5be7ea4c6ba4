"""The leaderboard page, in a real browser."""

import json
import re
import shlex
from pathlib import Path

import pytest
from playwright.sync_api import expect

import harness
from harness.data.analysis import Analysis
from harness.reports.corpus import corpus_html
from harness.store.versions import sealed
from tests.services import browser_page
from tests.support import REPOSITORY, run_demo

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("toys")]
MARKUP = "<img src=x onerror=alert(1)> \"'$x^$"
COMMITTED = (REPOSITORY / "results/leaderboard.html").as_uri()


@pytest.fixture(scope="module")
def browser():
    with browser_page() as page:
        yield page.context.browser


@pytest.fixture
def page(browser):
    """A page that may load nothing but its own file, and raise no error."""
    page, events = browser.new_page(viewport={"width": 1280, "height": 900}), []
    for kind in ("dialog", "pageerror", "request"):
        page.on(kind, lambda event: events.append(getattr(event, "url", str(event))))
    yield page
    page.close()
    assert [event for event in events if not re.match(r"data:|file:.*\.html", event)] == []


def open_leaderboard(page, cli, dataset="demo"):
    Path("page.html").write_text(cli("leaderboard", "--format", "html").out, "utf-8")
    page.goto(f"{Path('page.html').resolve().as_uri()}#{dataset}")
    return page.locator("table:visible").first


def edit_record(run, **changes):
    path = run.folder / "result.json"
    path.write_text(json.dumps(sealed(json.loads(path.read_text()) | changes)))


def is_in_sight(locator):
    box, width = locator.bounding_box(), locator.page.viewport_size["width"]
    return box["x"] >= 0 and box["x"] + box["width"] <= width


def test_it_opens_on_the_summary_and_shows_one_data_set_at_a_time(page):
    page.goto(COMMITTED)
    expect(page.locator("table:visible")).to_have_count(1)
    expect(page.locator("table:visible thead")).to_contain_text("Mean rank")
    assert page.locator("table:visible").bounding_box()["y"] < 250
    page.locator("table:visible").get_by_role("button", name="tib-sid").click()
    expect(page.locator("h2:visible")).to_have_text("tib-sid")
    page.get_by_role("navigation").get_by_role("button", name="eurlex57k", exact=True).click()
    page.locator("select:visible").select_option(
        label="Rank all labels, the 89 zero-shot test documents"
    )
    page.reload()
    best = page.locator("table:visible td").first
    assert float(best.inner_text().split()[0]) >= 58.43
    expect(page.locator("table:visible").first).to_contain_text("25.84")
    page.go_back()
    expect(page.locator("select:visible")).to_have_value("0")


@pytest.mark.parametrize("width", [390, 1280, 1920])
def test_every_table_shows_names_and_a_figure_and_no_text_is_tiny(width, page):
    page.set_viewport_size({"width": width, "height": 900})
    page.goto(COMMITTED)
    for tab in page.get_by_role("navigation").get_by_role("button").all():
        tab.click()
        select = page.locator("select:visible")
        for number in range(select.locator("option").count() or 1):
            if number:
                select.select_option(str(number))
            table = page.locator("table:visible").first
            assert page.evaluate("document.documentElement.scrollWidth") == width
            assert is_in_sight(table.locator("td").nth(int(tab.inner_text() == "Summary")))
            if width > 390:
                assert is_in_sight(table.locator("thead th:visible").last)
            heights = page.locator(".plot text:visible, .legend span:visible").evaluate_all(
                "texts => texts.map(text => text.getBoundingClientRect().height)"
            )
            assert min(heights, default=12) >= 12
            table.locator("..").evaluate("box => { box.scrollLeft = 9999; }")
            assert is_in_sight(table.locator("tbody th").first)
            table.locator("button.open").first.click()
            command, about = (
                table.locator(".details:visible " + s).first for s in ("code", ".note")
            )
            assert is_in_sight(command)
            if table.locator(".details:visible .command").count():
                box = command.bounding_box()
                assert box["y"] + box["height"] <= about.bounding_box()["y"]


def test_every_heading_and_badge_is_explained_and_the_theme_can_be_dark(page):
    page.goto(f"{COMMITTED}#eurlex57k")
    headings = page.locator(".ranking thead th")
    meanings = headings.evaluate_all("all => all.map(th => th.querySelector('.help').title)")
    assert min(map(len, meanings)) > 30
    page.locator("table:visible").get_by_label("What is PSP@5?").first.click()
    expect(page.get_by_role("tooltip")).to_contain_text("the rarer it is")
    page.keyboard.press("Escape")
    page.locator("table:visible").get_by_role("button", name="3 seeds").click()
    expect(page.get_by_role("tooltip")).to_contain_text("standard deviation")
    expect(page.locator(".details:visible")).to_have_count(0)
    body = page.locator("body")
    expect(body).to_have_css("background-color", "rgb(255, 255, 255)")
    page.emulate_media(color_scheme="dark")
    expect(body).to_have_css("background-color", "rgb(17, 21, 28)")
    page.get_by_role("button", name="Theme").click()
    expect(body).to_have_css("background-color", "rgb(255, 255, 255)")


def test_columns_can_be_chosen_and_sorted_and_markup_stays_text(page, cli):
    marked, epochs = (
        run_demo("gated", overrides={"fault": MARKUP, "bonus": 0.02}),
        run_demo("epochs"),
    )
    run_demo(overrides={"bonus": 0})
    hardware = marked.record.hardware.model_dump()
    edit_record(marked, seconds=600, hardware=hardware | {"processor": "zzz"})
    edit_record(epochs, hardware=hardware | {"processor": "zz"}, backbone="some-bert")
    table = open_leaderboard(page, cli)

    def order(heading):
        table.locator("button.sort").filter(has_text=re.compile(f"^{heading}$")).click()
        return table.locator("button.open").all_inner_texts()

    assert order("RP@5") == ["names", "gated", "epochs"]
    assert order("RP@5") == ["epochs", "gated", "names"]
    assert order("Time")[-1] == "gated"
    view = page.locator(".view:visible")
    view.get_by_text("Choose columns").click()
    view.get_by_role("checkbox", name="Hardware").check()
    view.get_by_role("checkbox", name="Time").uncheck()
    assert "10 min" not in table.inner_text()
    assert order("Hardware") == ["names", "epochs", "gated"]
    assert json.dumps(MARKUP) in table.inner_text()
    figures = view.locator("figure")
    expect(figures).to_have_count(3)
    expect(figures.first).to_contain_text("[b] 2 cores, zzz".replace("2", str(hardware["cores"])))
    expect(figures.first.locator(".legend")).to_contain_text(json.dumps(MARKUP))
    markers = view.locator(".legend li", has_text="epochs (some-bert)").locator("use")
    assert markers.count() == 3
    assert len(set(markers.evaluate_all("all => all.map(use => use.href.baseVal)"))) == 1


def test_a_command_copied_from_the_page_gives_that_rows_hash_and_figures(page, cli):
    run_demo("label_tree", seed=4, overrides={"cost": 0.5, "sample.train": 200})
    table = open_leaderboard(page, cli)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    table.locator("td").first.click()
    table.get_by_role("button", name="Copy").click()
    expect(table.get_by_role("button", name="Copied")).to_be_visible()
    _, *arguments = shlex.split(page.evaluate("navigator.clipboard.readText()"))
    assert cli(*arguments, "--results", "again", "--no-mlflow").code == 0
    row, *_ = harness.leaderboard("again")
    expect(table.locator(".details")).to_contain_text(f"Run {row['run'][-10:]}, at commit")
    shown = [text.split()[0] for text in table.locator("td").all_inner_texts()[:4]]
    names = ("RP@5", "nDCG@5", "P@1", "micro-F1")
    assert shown == [f"{100 * row['metrics'][name]:.2f}" for name in names]


def test_the_corpus_page_cuts_no_name_and_keeps_its_pictures_legible_on_a_phone(page, demo):
    name = "common organisation of markets in agriculture"
    labels = harness.LabelSpace(f"{name} {id_}" for id_ in demo.labels.ids)
    data = harness.Dataset("long", "concepts", labels, demo.splits)
    Path("corpus.html").write_text(corpus_html(Analysis(data)), "utf-8")
    page.set_viewport_size({"width": 390, "height": 900})
    page.goto(Path("corpus.html").resolve().as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    heat_map = page.get_by_role("img", name="Co-occurrence")
    assert heat_map.bounding_box()["width"] >= 576
    assert name in heat_map.evaluate("image => atob(image.src.split(',')[1])")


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
