"""The comparisons that a busy host can spoil, which alone may be measured again."""

from contextlib import contextmanager


class ClockMiss(AssertionError):
    pass


@contextmanager
def by_the_clock():
    """Around an `assert` on a time, a rate or a verdict drawn from them, in a `retaken` test."""
    try:
        yield
    except AssertionError as miss:
        raise ClockMiss(*miss.args) from miss
