"""A language model reorders another approach's candidates."""

from approaches.llm_rerank.approach import LlmRerank
from approaches.llm_rerank.config import LlmRerankConfig

__all__ = ["LlmRerank", "LlmRerankConfig"]
