"""`per_document.npz`: a run's per-document statistics, packed without loss."""

from harness.store.statistics.file import (
    MissingStatisticsError,
    Statistics,
    check_statistics,
    copy_statistics,
    share_documents,
    statistics_digest,
    write_statistics,
)

__all__ = [
    "MissingStatisticsError",
    "Statistics",
    "check_statistics",
    "copy_statistics",
    "share_documents",
    "statistics_digest",
    "write_statistics",
]
