"""Zero-shot: match each label's names in the text."""

from approaches.label_match.approach import LabelMatch
from approaches.label_match.config import LabelMatchConfig

__all__ = ["LabelMatch", "LabelMatchConfig"]
