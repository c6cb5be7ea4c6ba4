import inspect
import re
from pathlib import Path

import pytest

import eurovoc
import harness
import harness.neural
import harness.text
from tests.support import REPOSITORY, run_demo


def python_blocks(page):
    text = (REPOSITORY / "docs" / page).read_text("utf-8")
    return re.findall(r"```python\n(.*?)```", text, re.DOTALL)


def test_the_example_plugin_is_short_and_works(install):
    (source,) = python_blocks("plugins.md")
    (install("centroid", centroid="centroid:Centroid") / "centroid.py").write_text(source)
    run = run_demo("centroid")
    assert len(source.splitlines()) <= 40
    assert run.metrics["RP@5"] > 0.8
    (found,) = harness.load_model(run).predict([harness.Document("1", "Decision on wine")])
    assert found.labels[0].name == "wine"


def test_the_examples_of_the_python_api_run(capsys):
    *scripts, _plugin = python_blocks("python-api.md")
    for script in [*scripts, *python_blocks("runs.md")]:
        exec(script, {"__name__": __name__})
    printed = capsys.readouterr().out
    assert "['wine']" in printed
    assert "(100, 48)" in printed


def test_the_neural_example_plugin_keeps_the_contract_and_learns(tiny_bert):
    Path("name_start.py").write_text(python_blocks("python-api.md")[-1])
    options = {"backbone": tiny_bert, "overrides": {"epochs": 1}}
    checks = harness.check_approach("name_start.py:NameStart", **options)
    assert [check.fault for check in checks] == [None] * 6
    options["overrides"] = {"epochs": 4, "learning_rate": 0.005, "batch_size": 16}
    run = run_demo("name_start.py:NameStart", **options)
    assert run.metrics["RP@5"] > 0.5  # The most frequent labels alone give a third.


def documented_callables(module):
    for name in module.__all__:
        value = getattr(module, name)
        if inspect.isfunction(value) or inspect.isclass(value):
            yield name, value
        for member in vars(value) if inspect.isclass(value) else ():
            method = getattr(value, member, None)
            is_method = inspect.isfunction(method) or inspect.ismethod(method)
            if is_method and not member.startswith(("_", "model_")):
                yield f"{name}.{member}", method


@pytest.mark.parametrize("module", [harness, harness.text, harness.neural, eurovoc])
def test_every_public_name_documents_its_parameters(module):
    missing = []
    for name, value in documented_callables(module):
        assert value.__doc__, name
        is_class = inspect.isclass(value)
        if is_class and (issubclass(value, Exception) or getattr(value, "_is_protocol", False)):
            continue
        text = " ".join(c.__doc__ or "" for c in (value.__mro__ if is_class else [value]))
        parameters = set(inspect.signature(value).parameters) - {"self"}
        missing += [
            (name, p) for p in parameters if p[0] != "_" and not re.search(rf"\b{p}\b", text)
        ]
    assert missing == []


def test_links_between_pages_lead_somewhere():
    for page in [REPOSITORY / "README.md", *REPOSITORY.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
            linked = page.parent / (target or page.name)
            assert linked.exists(), f"{page.name} links to {target}"
            if anchor:
                headings = re.findall(r"^#+ (.+)", linked.read_text("utf-8"), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
                assert anchor in anchors, f"{page.name} links to {target}#{anchor}"
