import functools
import gc
import logging
import os
import sys
import threading
from collections import Counter
from contextlib import suppress
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

# Libraries read these once, so they are set before any import. On tiny inputs more threads only
# wait for each other, and a process that has started a pool of them cannot fork safely.
os.environ.update(OMP_NUM_THREADS="1", OMP_WAIT_POLICY="passive", TOKENIZERS_PARALLELISM="false")
os.environ["HF_HUB_OFFLINE"] = "1"

import pytest

import harness
from harness.cli.main import main
from tests.language_model import chat_endpoint
from tests.support import REAL_DATA, TOY_PLUGINS, build_tiny_bert

ADDRESSES = ("HARNESS_EURLEX57K_URL", "HARNESS_EUROVOC_URL", "HARNESS_ARCHIVE_URL")
# A test that uses one of these is slow, whether or not it says so.
SLOW_FIXTURES = {"real", "real_folder"}
# With torch and transformers loaded, a full collection takes most of a second.
gc.set_threshold(50_000, 20, 20)


@pytest.hookimpl(tryfirst=True)  # Before `-m` reads the markers.
def pytest_collection_modifyitems(items):
    """The files with the most slow tests go first, so that the two processes end together."""
    slow_tests = Counter()
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames) or item.get_closest_marker("library"):
            item.add_marker(pytest.mark.slow)
        if item.get_closest_marker("slow"):
            slow_tests[item.path] += 1
    items.sort(key=lambda item: -slow_tests[item.path])


def pytest_collection_finish():
    gc.freeze()  # The imported libraries hold no garbage, so no collection need look at them.


@pytest.fixture(scope="session", autouse=True)
def _session_folders(tmp_path_factory):
    """No test reads or writes the user's own folders."""
    with pytest.MonkeyPatch.context() as patch:
        for variable in ("HARNESS_DATA", "HARNESS_CACHE", "HF_MODULES_CACHE", "HF_METRICS_CACHE"):
            patch.setenv(variable, str(tmp_path_factory.mktemp("session")))
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        yield


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("HARNESS_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("HARNESS_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def environments(_own_folders, pytestconfig):
    """Keep the libraries' environments from one test, and one test run, to the next."""
    Path("cache").mkdir(exist_ok=True)
    Path("cache/environments").symlink_to(pytestconfig.cache.mkdir("environments"))


@pytest.fixture(scope="session")
def demo():
    return harness.load_dataset("demo")


@pytest.fixture(scope="session")
def real_cache(tmp_path_factory, request):
    """One cache of parsed corpora for all processes of this test run."""
    own = tmp_path_factory.getbasetemp()
    return (own.parent if hasattr(request.config, "workerinput") else own) / "real-cache"


@pytest.fixture(scope="session")
def real(real_cache):
    if not (REAL_DATA / "eurlex57k").is_dir():
        pytest.skip("HARNESS_DATA does not hold EURLEX57K")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HARNESS_DATA", str(REAL_DATA))
        patch.setenv("HARNESS_CACHE", str(real_cache))
        return harness.load_dataset("eurlex57k")


@pytest.fixture
def real_folder(monkeypatch, real_cache):
    """Point at the real data, or skip the test."""

    def real_folder(name):
        if not (REAL_DATA / name).is_dir():
            pytest.skip(f"HARNESS_DATA does not hold {name}")
        monkeypatch.setenv("HARNESS_DATA", str(REAL_DATA))
        monkeypatch.setenv("HARNESS_CACHE", str(real_cache))

    return real_folder


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    return build_tiny_bert(tmp_path_factory.mktemp("backbones") / "tiny-bert")


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A loopback server for every download address.

    `faults` holds, by file name, what happens to the next requests: a status code, or "cut" to
    stop after 70 kB or half of the file. With `ranges` off, it ignores a Range header.
    """
    state = SimpleNamespace(folder=tmp_path / "served", requests=[], starts=[], faults={})
    state.ranges, state.waits = True, []
    state.folder.mkdir()
    monkeypatch.setattr("tenacity.nap.time", SimpleNamespace(sleep=state.waits.append))

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            path = Path(self.translate_path(self.path))
            fault = (state.faults.get(path.name) or [None]).pop(0)
            asked = self.headers.get("Range", "bytes=0-") if state.ranges else "bytes=0-"
            start = int(asked.removeprefix("bytes=").removesuffix("-"))
            state.requests.append(self.path)
            state.starts.append(start)
            body = path.read_bytes()[start:] if path.is_file() else b""
            status = (206 if body else 416) if start else (200 if path.is_file() else 404)
            self.send_response(fault if isinstance(fault, int) else status)
            self.send_header("Content-Length", str(len(body)))
            if fault == 429:
                self.send_header("Retry-After", "7")
            self.end_headers()
            with suppress(ConnectionError):
                self.wfile.write(body[: min(70_000, len(body) // 2)] if fault == "cut" else body)

        def log_message(self, *_):
            pass

    handler = functools.partial(Handler, directory=state.folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as http:
        state.url = f"http://127.0.0.1:{http.server_port}"
        for variable, path in zip(ADDRESSES, ("/dataset.zip", "/eurovoc.zip", ""), strict=True):
            monkeypatch.setenv(variable, state.url + path)
        monkeypatch.delenv("HF_HUB_OFFLINE")
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield state
        http.shutdown()


@pytest.fixture
def chat(monkeypatch):
    """A scripted language model, which saved models are pointed at too."""
    with chat_endpoint() as endpoint:
        monkeypatch.setenv("HARNESS_LLM_ENDPOINT", endpoint.url)
        monkeypatch.delenv("HARNESS_LLM_API_KEY", raising=False)
        yield endpoint


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lay out a plugin distribution as pip would, with the given entry points."""

    def install(distribution, group="harness.approaches", **entry_points):
        info = tmp_path / "site" / f"{distribution}-1.0.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text(f"Name: {distribution}\nVersion: 1.0\n")
        lines = [f"{name} = {target}" for name, target in entry_points.items()]
        (info / "entry_points.txt").write_text("\n".join([f"[{group}]", *lines]))
        monkeypatch.syspath_prepend(info.parent)
        return info.parent

    return install


@pytest.fixture
def toys(install):
    install("toys", **TOY_PLUGINS)


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the command in this process. An exception that would be a traceback fails the test."""

    def cli(*arguments):
        monkeypatch.setattr(sys, "argv", ["harness", *map(str, arguments)])
        log = logging.getLogger("harness")
        before, level = (log.handlers, log.propagate), log.level
        with pytest.raises(SystemExit) as stop:
            main()
        log.handlers, log.propagate = before
        log.setLevel(level)
        out, err = capsys.readouterr()
        code = stop.value.code
        failed = isinstance(code, str)
        return SimpleNamespace(
            code=1 if failed else code, out=out, err=err + code if failed else err
        )

    return cli
