"""The earlier address of `harness.system.files`, which `tests/stored` imports."""

from harness.system.files import *  # noqa: F403
