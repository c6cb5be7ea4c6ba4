import pytest

from harness.system.prefetching import prefetched


def test_items_keep_their_order_and_an_error_comes_in_its_turn():
    assert list(prefetched([0, None, []])) == [0, None, []]
    items = prefetched(6 // n for n in (2, 3, 0))
    assert [next(items), next(items)] == [3, 2]
    with pytest.raises(ZeroDivisionError):
        next(items)
