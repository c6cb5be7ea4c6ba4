"""Real servers and a real browser, all on loopback and all started by the tests themselves."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from tests.support import REPOSITORY


def needs(program):
    """Skip without the program, except in CI, which installs it."""
    debian = map(str, Path("/usr/lib/postgresql").glob("*/bin"))
    found = shutil.which(program, path=os.pathsep.join([os.environ["PATH"], *debian]))
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
    return found


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.05)
    return found


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def kill_family(process):
    with suppress(psutil.NoSuchProcess):
        head = psutil.Process(process.pid)
        for member in [head, *head.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()


@contextmanager
def python(*arguments, **options):
    """A Python process that sees the tests' plugins, and that ends with the block."""
    paths = os.pathsep.join([str(REPOSITORY), *sys.path])
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": paths}, **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                kill_family(process)


@contextmanager
def postgres():
    programs, port = Path(needs("initdb")).resolve().parent, free_port()
    with tempfile.TemporaryDirectory() as folder:
        user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        if user:
            shutil.chown(folder, user)

        def call(program, *arguments):
            command = [programs / program, "-D", "data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        call("initdb", "--username=tests", "--auth=trust", "--no-sync")
        call("pg_ctl", "start", "--wait", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F")
        try:
            yield f"postgresql+psycopg://tests@127.0.0.1:{port}/postgres"
        finally:
            call("pg_ctl", "stop", "--mode=immediate")


@contextmanager
def browser_page():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=needs("chromium"), args=["--disable-gpu"]
        )
        # Further pages of this context find the scripts in its cache.
        context = browser.new_context(viewport={"width": 1500, "height": 1000})
        yield context.new_page()
        browser.close()


def compile_latex(tables):
    preamble = "\\documentclass{article}\\usepackage{booktabs,graphicx}\\begin{document}\n"
    return compile_paper(f"{preamble}{tables}\\end{{document}}\n")


def compile_paper(source):
    """The log of pdflatex. Any error fails the test."""
    Path("paper.tex").write_text(source, "utf-8")
    command = [needs("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    log = subprocess.run(command, capture_output=True).stdout.decode(errors="replace")
    assert "Output written on paper.pdf" in log, log[-2000:]
    return log
