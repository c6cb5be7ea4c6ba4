"""The app, in a real browser."""

import json
from pathlib import Path

from playwright.sync_api import expect

from harness.data.builtin.demo import demo_thesaurus
from tests import services
from tests.support import run_demo, write_xml_export

MARKUP = "<img src=x onerror=alert(1)> **bold** :red[x]"


def test_from_no_run_to_labels_heat_map_leaderboard_and_thesaurus(tiny_bert):
    expect.set_options(timeout=120_000)
    write_xml_export(Path("data/eurovoc"), demo_thesaurus())
    port = services.free_port()
    with services.python("-m", "harness", "app", "--port", port), services.browser_page() as page:
        services.wait_until(lambda: services.listens(port))
        addresses = []
        page.on("request", lambda request: addresses.append(request.url))
        page.goto(f"http://127.0.0.1:{port}")
        main = page.get_by_test_id("stMain")
        expect(main).to_contain_text("harness run --approach label_tree")

        record = run_demo("knn").folder / "result.json"
        record.write_text(json.dumps(json.loads(record.read_text()) | {"recipe": MARKUP}))
        run_demo(
            "trans_aslcb", recipe="cpu", backbone=tiny_bert, sample=20, overrides={"epochs": 1}
        )
        page.reload()
        page.get_by_label("Title").fill(f"Decision on wine {MARKUP}")
        page.get_by_role("button", name="Classify").click()
        expect(main.locator("mark").first).to_have_text("Decision")
        expect(main.locator("table")).to_have_count(3)
        expect(main.locator("table").first).to_contain_text("wine")
        for text in (f"knn {MARKUP}", " ms", "Ensemble"):
            expect(main).to_contain_text(text)
        expect(main.locator("p:has(mark)")).to_contain_text(MARKUP)
        assert main.locator("img, strong").count() == 0

        page.get_by_text("Pick a test document").click()
        expect(main).to_contain_text("Gold labels:")
        page.get_by_role("link", name="Leaderboard").click()
        expect(main.locator("table").first).to_contain_text("vs. best")
        expect(main.locator("table").first).to_contain_text(MARKUP)
        page.get_by_role("link", name="EuroVoc").click()
        page.get_by_label("Part of a name").fill("White SUG")
        page.keyboard.press("Enter")
        expect(main).to_contain_text("white sugar (16)")
    assert all(url.startswith((f"http://127.0.0.1:{port}/", "data:", "blob:")) for url in addresses)
