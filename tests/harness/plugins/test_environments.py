"""Making a separate environment, from a wheel that the test writes."""

import subprocess
import zipfile
from pathlib import Path

import pytest

import harness
from tests import forks

pytestmark = pytest.mark.slow
TOY = harness.Environment(name="toy", without_dependencies=("toylib==1.0",))


@pytest.fixture(autouse=True)
def wheel(monkeypatch, tmp_path):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    path, info = tmp_path / "toylib-1.0-py3-none-any.whl", "toylib-1.0.dist-info"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("toylib.py", "")
        about = "Metadata-Version: 2.1\nName: toylib\nVersion: 1.0\nRequires-Dist: absent\n"
        archive.writestr(f"{info}/METADATA", about)
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr(f"{info}/RECORD", "")
    return path


def can_import(module):
    command = [TOY.python, "-c", f"import {module}"]
    return subprocess.run(command, env=TOY.variables, capture_output=True).returncode == 0


def install_and_note():
    create = harness.Environment._create

    def noted(environment):
        with Path("created").open("a") as file:
            print("once", file=file)
        create(environment)

    harness.Environment._create = noted
    assert TOY.install() == {"toylib": "1.0"}
    assert can_import("toylib")


def test_two_processes_make_it_once_and_it_sees_none_of_our_packages(monkeypatch, cli):
    processes = [forks.start(install_and_note) for _ in range(2)]
    assert list(map(forks.exit_code, processes)) == [0, 0]
    assert Path("created").read_text() == "once\n"
    monkeypatch.setenv("PYTHONPATH", str(Path(pytest.__file__).parents[1]))
    assert not can_import("numpy")
    assert "environments" in cli("cache").out
    cli("cache", "clear", "environments")
    assert not TOY.folder.exists()


def test_a_failure_is_one_message_and_what_it_left_is_made_again(wheel, caplog):
    caplog.set_level("INFO", "harness")
    hidden = wheel.rename("hidden")
    with pytest.raises(harness.HarnessError, match=r"(?s)Cannot install toy.*network.*toylib==1.0"):
        TOY.install()
    hidden.rename(wheel)
    (TOY.folder / "lib").mkdir(parents=True)  # As a run that was killed would leave it.
    assert TOY.install() == TOY.install() == {"toylib": "1.0"}
    assert caplog.text.count("Installing toy") == 2
    assert "toylib==1.0" in caplog.text


def test_other_pins_are_another_environment_and_no_requirement_is_an_option():
    assert TOY.model_copy(update={"requirements": ("toylib==2",)}).folder != TOY.folder
    with pytest.raises(ValueError, match="requirements"):
        harness.Environment(name="toy", requirements=("--user",))
