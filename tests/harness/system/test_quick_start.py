import subprocess
import sys

import pytest

from tests.support import run_demo

PREDICT = """
import sys
from harness.cli.main import app
app(["predict", sys.argv[1], "--title", "wine"], standalone_mode=False)
print([name for name in ("pandas", "scipy.special", "sklearn", "torch") if name in sys.modules])
"""


@pytest.mark.slow
def test_predict_imports_no_large_library_that_it_does_not_need():
    command = [sys.executable, "-c", PREDICT, run_demo("label_tree", sample=30).folder]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert (lines[0], lines[-1]) == ("Document 1", "[]")
