"""Multi-answer token classification: tag the answers in a subdomain's list of categories."""

from approaches.qa_multianswer.approach import QaMultianswer
from approaches.qa_multianswer.config import QaConfig

__all__ = ["QaConfig", "QaMultianswer"]
