"""The earlier address of `harness.plugins.recipes`, which `tests/stored` imports."""

from harness.plugins.recipes import *  # noqa: F403
