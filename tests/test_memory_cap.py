import numpy as np
import pyarrow
import pytest

from tests.memory_cap import MEGABYTE, memory_cap


@pytest.mark.parametrize(
    "take", [lambda size: np.ones(size, np.int8), lambda size: pyarrow.repeat(1, size // 8)]
)
def test_a_peak_past_the_cap_fails_even_once_it_is_freed(take):
    with pytest.raises(pytest.fail.Exception, match="cap is 20 MB"), memory_cap(megabytes=20):
        take(40 * MEGABYTE)
    with memory_cap(megabytes=20):
        take(MEGABYTE)


def test_gigabytes_are_refused_even_if_they_are_never_touched():
    with pytest.raises(MemoryError), memory_cap(megabytes=20):
        np.empty(3000 * MEGABYTE, np.int8)
