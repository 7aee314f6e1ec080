import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sst.cascade.flow import Break
from sst.cascade.outage import Backlog


@given(st.lists(st.integers(-900, 2000)), st.integers(1, 3000))
def test_a_backlog_is_bounded_and_every_sample_keeps_its_time(sizes, kept):
    """A negative size is audio that did not arrive. Each sample holds its own place."""
    backlog, clock = Backlog(), 0
    for size in sizes:
        audio = np.arange(clock, clock + size, dtype=np.float32)
        backlog.add(Break("interrupted", lost=-size) if size < 0 else audio)
        clock += abs(size)
        backlog.skip_to(kept)
    assert backlog.samples == min(kept, sum(size for size in sizes if size > 0))
    heard = 0
    while backlog:
        item = backlog.take()
        if isinstance(item, Break):
            heard += item.lost + item.skipped
        else:
            assert item.tolist() == list(range(heard, heard + len(item)))
            heard += len(item)
    assert (heard, backlog.samples) == (clock, 0)
