"""The name under which a study is kept in Optuna's storage."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from harness.store.format_1.records import hash_in_format_1
from harness.store.records import Identity
from harness.system.files import digest


def study_name(
    title: str, identity: Identity, metric: str, space: Mapping[str, str], stored: Collection[str]
) -> str:
    """One of the `stored` names if that study searches the same, and otherwise a new one."""
    hashes = [identity.identity_digest]
    if not identity.members:  # Format 1 did not know which results a blend was built on.
        hashes.append(hash_in_format_1(identity.model_dump(mode="json")))
    ends = [digest([own, metric, space])[:10] for own in hashes]
    same = (name for end in ends for name in sorted(stored) if name.endswith(f"-{end}"))
    return next(same, f"{title}-{ends[0]}")
