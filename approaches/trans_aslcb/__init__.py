"""Label-wise attention over two encoded segments, trained with the ASLCB loss."""

from approaches.trans_aslcb.approach import TransAslcb
from approaches.trans_aslcb.config import TransConfig

__all__ = ["TransAslcb", "TransConfig"]
