"""The on-disk list."""

import pytest

from seqdemo.data.spooling import Spool


def test_failed_extend_appends_nothing():
    spool = Spool([1])
    with pytest.raises(ValueError, match="x"):
        spool.extend(map(int, ["2", "x"]))
    spool.append(3)
    assert (list(spool), spool[1]) == ([1, 3], 3)
