"""Polling of a condition that another thread or process makes true."""

import time

TIMEOUT_SECONDS = 120
POLL_INTERVAL_SECONDS = 0.02


def wait_until(condition):
    """Poll `condition` until it is true. The test fails after `TIMEOUT_SECONDS`."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "The condition did not become true."
        time.sleep(POLL_INTERVAL_SECONDS)
