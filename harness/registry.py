"""The earlier address of `harness.plugins.registry`, which `tests/stored` imports."""

from harness.plugins.registry import *  # noqa: F403
