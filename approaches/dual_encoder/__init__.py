"""Documents and label names in one vector space."""

from approaches.dual_encoder.approach import DualEncoder
from approaches.dual_encoder.config import DualEncoderConfig

__all__ = ["DualEncoder", "DualEncoderConfig"]
