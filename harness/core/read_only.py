"""Containers that an approach can read like any other, and cannot change."""

from __future__ import annotations

from typing import Any, NoReturn, TypeVar

from scipy import sparse

from harness.core.errors import HarnessError

K = TypeVar("K")
T = TypeVar("T")


def refuse_change(*_: Any, **__: Any) -> NoReturn:
    raise HarnessError(
        "The approach tried to change the documents or labels that it was given. Their order "
        "must match the rows and columns of the scores and the gold labels. Change a copy, such "
        "as list(documents) or sorted(documents, key=...), and return scores in the given order."
    )


class ReadOnlyList(list[T]):
    """A list and not a tuple, so that `+` and `==` work with other lists. Copies are plain."""

    append = clear = extend = insert = pop = remove = reverse = sort = refuse_change
    __setitem__ = __delitem__ = __iadd__ = __imul__ = refuse_change

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


class ReadOnlyDict(dict[K, T]):
    """Unlike a mapping proxy, it can be sent to a worker process. Copies are plain."""

    clear = pop = popitem = setdefault = update = refuse_change
    __setitem__ = __delitem__ = __ior__ = refuse_change

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def read_only_matrix(matrix: sparse.csr_array) -> sparse.csr_array:
    matrix.sum_duplicates()  # SciPy would otherwise do this later, in place.
    for array in (matrix.data, matrix.indices, matrix.indptr):
        array.flags.writeable = False
    return matrix
