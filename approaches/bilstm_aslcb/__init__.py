"""A BiLSTM with attention over frozen sentence vectors, trained with the ASLCB loss."""

from approaches.bilstm_aslcb.approach import BilstmAslcb, BilstmConfig

__all__ = ["BilstmAslcb", "BilstmConfig"]
