import hashlib
import random
from pathlib import Path

import pytest

from harness import HarnessError
from harness.system.downloads import download

CONTENT = random.Random(0).randbytes(1_000_000)
CHECKSUM = f"sha256:{hashlib.sha256(CONTENT).hexdigest()}"


@pytest.fixture
def fetch(server):
    (server.folder / "file").write_bytes(CONTENT)
    return lambda: download(f"{server.url}/file", Path("target"), CHECKSUM).read_bytes()


def test_a_busy_server_is_asked_again_after_longer_and_longer_waits(server, fetch):
    server.faults["file"] = [503, 429, 500, 502]
    assert fetch() == CONTENT
    assert server.waits == [1, 7, 4, 8]  # The 429 asks for 7 seconds.


@pytest.mark.parametrize(("status", "requests"), [(404, 1), (403, 1), (503, 6)])
def test_a_lasting_error_is_reported_with_its_status(server, fetch, status, requests):
    server.faults["file"] = [status] * 9
    with pytest.raises(HarnessError, match=f"the server answered {status}"):
        fetch()
    assert len(server.requests) == requests
    assert not Path("target").exists()


def test_a_file_that_is_cut_again_and_again_goes_on_from_where_it_was(server, fetch):
    server.faults["file"] = ["cut"] * 9
    assert fetch() == CONTENT
    assert server.starts == [n * 65_536 for n in range(10)]


def test_a_server_that_ignores_ranges_sends_the_whole_file_again(server, fetch):
    server.ranges, server.faults["file"] = False, ["cut"] * 13
    with pytest.raises(HarnessError, match="cut short"):
        fetch()
    assert fetch() == CONTENT


@pytest.mark.parametrize(
    ("left_behind", "starts"),
    [(CONTENT[:99], [99]), (CONTENT, [len(CONTENT)]), (b"another file", [12, 0])],
    ids=["part", "whole", "stale"],
)
def test_the_next_command_continues_a_partial_file(server, fetch, left_behind, starts):
    Path(".target.partial").write_bytes(left_behind)
    assert fetch() == CONTENT
    assert server.starts == starts
    assert not Path(".target.partial").exists()
