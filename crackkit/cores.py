"""How many cores this process may use."""

import os

_shares_the_machine = False


def core_count() -> int:
    """Those that the system grants it, or one after `keep_to_one_core`."""
    if _shares_the_machine:
        return 1
    if hasattr(os, "sched_getaffinity"):  # not on Windows or macOS
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def keep_to_one_core() -> None:
    """For a helper process, beside which the other cores have work of their own."""
    global _shares_the_machine
    _shares_the_machine = True
