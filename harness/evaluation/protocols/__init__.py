"""The protocols that every approach is scored under, one module each.

A new one subclasses `EvaluationProtocol`, and is added to `PROTOCOLS` and to `ProtocolName`.
"""

from harness.evaluation.protocols.base import EvaluationProtocol
from harness.evaluation.protocols.gold_subdomains import GoldSubdomainsProtocol
from harness.evaluation.protocols.open import OpenProtocol
from harness.metrics.names import ProtocolName

__all__ = ["PROTOCOLS", "EvaluationProtocol", "GoldSubdomainsProtocol", "OpenProtocol"]

# In the order of records and leaderboards.
PROTOCOLS: dict[ProtocolName, type[EvaluationProtocol]] = {
    protocol.name: protocol for protocol in (OpenProtocol, GoldSubdomainsProtocol)
}
