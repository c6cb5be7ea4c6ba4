"""Pure functions of scores and gold labels. `docs/metrics.md` defines every metric."""

from pathlib import Path

# For `evaluate.load(SPAN_MODULE)`, which then needs no network.
SPAN_MODULE = str(Path(__file__).parent / "category_spans.py")
