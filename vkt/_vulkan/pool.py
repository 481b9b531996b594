"""Sub-allocation: many spans from few blocks, reused in stream order without a wait."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections import defaultdict, deque
from collections.abc import Callable
from functools import partial

from .._errors import LimitError, OutOfMemoryError
from .leaks import unreferenced
from .memory import Block, Span
from .stream import Stream

# No device needs a buffer's offset aligned to more.
ALIGNMENT = 256
# From this size on a span has a block to itself, so that a small tensor never pins a large block.
_DEDICATED_BYTES = 16 << 20
# Shared blocks double from the first size to the last, so that small programs stay small.
_FIRST_BLOCK, _LARGEST_BLOCK = 2 << 20, 64 << 20
_MAX_RECENT = 4096


class Pool:
    """Spans of one kind of memory. All methods need the stream's lock.

    A freed storage appends its span to `span.free_list`, that of its size class, with no lock.
    The free lists are merged back into gaps only when no gap fits a request.
    """

    def __init__(
        self,
        grow: Callable[[int, int], Block],
        retry: Callable[[int, Callable[[], Span]], Span],
        stream: Stream,
        alignment: int,
        largest: int,
    ) -> None:
        """`grow` takes the bytes needed and those wanted; `retry` makes room and tries again."""
        self._grow, self._retry, self._stream = grow, retry, stream
        self._alignment = max(alignment, ALIGNMENT)
        self._largest = largest
        self._free_lists: defaultdict[int, deque[Span]] = defaultdict(deque)
        self._recent: dict[int, tuple[int, deque[Span]]] = {}  # each request's size and free list
        self._spans: set[Span] = set()  # those handed out, with those in free lists
        self._shared: set[Block] = set()
        # The rest follows from those two, and is worked out again if a Ctrl-C cuts a change short.
        self._is_changing = False
        self._handed_out = self._dedicated_bytes = 0
        # Each gap is here three times: by size for best fit, and by either end for merging.
        self._gaps: list[tuple[int, int, Span]] = []
        self._starts: dict[tuple[Block, int], Span] = {}
        self._ends: dict[tuple[Block, int], Span] = {}

    @property
    def in_use(self) -> int:
        self._repair()
        return self._handed_out - sum(size * len(free) for size, free in self._free_lists.items())

    @property
    def held(self) -> int:
        """The bytes of its blocks."""
        self._repair()
        return self._dedicated_bytes + self._shared_bytes()

    def _shared_bytes(self) -> int:
        return sum(block.size for block in self._shared)

    def take(self, nbytes: int, idle_in: Stream | None = None) -> Span:
        """Return a span; for the host to write, preferably one that is `idle_in` the stream."""
        size, free = self._recent.get(nbytes) or self._classify(nbytes)
        if free:
            if idle_in is None or size >= _DEDICATED_BYTES:
                return free.pop()
            if free[0].used <= idle_in.completed or idle_in.finished(free[0].used):
                return free.popleft()
        try:
            return self._allocate(size, spare=True)
        except OutOfMemoryError:
            pass
        return self._retry(size, partial(self._allocate, size, spare=False))

    def check_size(self, nbytes: int) -> None:
        if nbytes > self._largest:
            raise LimitError(
                f"{nbytes:,} bytes are past the device's max_allocation_size of "
                f"{self._largest:,}; split the tensor or use a smaller dtype"
            )

    def _classify(self, nbytes: int) -> tuple[int, deque[Span]]:
        self.check_size(nbytes)
        # Sixteen size classes to each doubling waste at most 1/16.
        step = max(self._alignment, 1 << nbytes.bit_length() >> 5)
        size = nbytes + -nbytes % step or step
        if size >= self._largest:
            size = min(nbytes + -nbytes % 16, self._largest)  # whole 16-byte accesses, no more
        if len(self._recent) >= _MAX_RECENT:
            self._recent.clear()
        self._recent[nbytes] = size, self._free_lists[size]
        return self._recent[nbytes]

    def _allocate(self, size: int, *, spare: bool) -> Span:
        """Return a new span. If it takes a new shared block, that may have room to `spare`."""
        self._repair()
        if size >= _DEDICATED_BYTES:
            gap = Span(self._grow(size, size), 0, size)
            self._is_changing = True
            self._dedicated_bytes += size
        else:
            gap = self._gap_for(size, spare)
            self._is_changing = True
            self._remove_gap(gap)
            if gap.size > size:
                self._add_gap(Span(gap.block, gap.offset + size, gap.size - size, gap.used))
        span = Span(gap.block, gap.offset, size, gap.used)
        span.free_list = self._free_lists[size]
        self._spans.add(span)
        self._handed_out += size
        self._is_changing = False
        return span

    def _gap_for(self, size: int, spare: bool) -> Span:
        if not self._gaps or self._gaps[-1][0] < size:
            self._merge_free_lists()
        if not self._gaps or self._gaps[-1][0] < size:
            wanted = min(max(self._shared_bytes(), _FIRST_BLOCK), _LARGEST_BLOCK) if spare else size
            block = self._grow(size, wanted + -wanted % self._alignment)
            self._is_changing = True
            self._shared.add(block)
            self._add_gap(Span(block, 0, block.size))
        return self._gaps[bisect_left(self._gaps, (size,))][2]

    def _merge_free_lists(self) -> None:
        self._is_changing = True
        for size, free in self._free_lists.items():
            while free and size < _DEDICATED_BYTES:
                span = free.pop()
                self._spans.remove(span)
                self._handed_out -= size
                block, start, end, used = span.block, span.offset, span.offset + size, span.used
                for gap in self._ends.get((block, start)), self._starts.get((block, end)):
                    if gap is not None:
                        self._remove_gap(gap)
                        start, end = min(start, gap.offset), max(end, gap.offset + gap.size)
                        used = max(used, gap.used)
                self._add_gap(Span(block, start, end - start, used))
        self._is_changing = False

    def _add_gap(self, gap: Span) -> None:
        self._starts[gap.block, gap.offset] = self._ends[gap.block, gap.offset + gap.size] = gap
        insort(self._gaps, (gap.size, id(gap), gap))

    def _remove_gap(self, gap: Span) -> None:
        del self._starts[gap.block, gap.offset], self._ends[gap.block, gap.offset + gap.size]
        del self._gaps[bisect_left(self._gaps, (gap.size, id(gap)))]

    def _repair(self) -> None:
        if not self._is_changing:
            return
        self._gaps, self._starts, self._ends = [], {}, {}
        self._handed_out = sum(span.size for span in self._spans)
        self._dedicated_bytes = sum(
            span.size for span in self._spans if span.size >= _DEDICATED_BYTES
        )
        taken = {block: [(block.size, 0)] for block in self._shared}
        for span in self._spans:
            taken.get(span.block, []).append((span.offset, span.size))
        for block, ranges in taken.items():
            end = 0
            for start, size in sorted(ranges):
                if start > end:
                    self._add_gap(Span(block, end, start - end, self._stream.newest))
                end = start + size
        self._is_changing = False

    def recover(self) -> None:
        """Take back the spans that have no owner and are in no free list."""
        for span in unreferenced(self._spans):
            span.free_list.append(span)

    def unused_blocks(self) -> list[Span]:
        """Return a span over each block that no tensor has a part of."""
        self._repair()
        self._merge_free_lists()
        own = [
            span
            for size, q in self._free_lists.items()
            if size >= _DEDICATED_BYTES
            for span in q.copy()
        ]
        return own + [gap for size, _, gap in self._gaps if size == gap.block.size]

    def forget(self, span: Span) -> None:
        """Give up one of `unused_blocks`."""
        self._is_changing = True
        if span.block in self._shared:
            self._shared.remove(span.block)
            self._remove_gap(span)
        else:
            # `remove` would fail if a finaliser on another thread appended meanwhile.
            while (oldest := span.free_list.popleft()) is not span:
                span.free_list.append(oldest)
            self._spans.remove(span)
            self._handed_out -= span.size
            self._dedicated_bytes -= span.size
        self._is_changing = False
