import subprocess
import sys

import psutil
import pytest

from harness.system.meter import family_bytes

FORKING = """
import os, sys
shared = b"x" * 50_000_000
if os.fork() == 0:
    own = b"y" * 20_000_000
    print(flush=True)
sys.stdin.read()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux tells what is shared")
def test_what_a_fork_shares_counts_once():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-S", "-c", FORKING], **pipes) as process:
        process.stdout.readline()
        assert 70e6 < family_bytes(psutil.Process(process.pid)) < 100e6
