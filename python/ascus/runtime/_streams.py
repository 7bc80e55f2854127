"""Streams and events. On the CPU an op has finished when it returns, so there is nothing to wait for."""

from __future__ import annotations

import itertools
import threading
import time
from typing import Any

from ascus import _arguments, _core, _devices, context

_numbers = itertools.count(1)
_chosen = threading.local()


class Stream:
    """Work that the device does in order, and that may overlap with other streams'.

    A lower `priority` is more urgent. A result of one stream is safe on another only after `wait_stream` or
    `wait_event`.
    """

    def __init__(self, priority: int = 0, **kwargs: Any) -> None:
        self._priority = _arguments.integer("Stream", "priority", priority)
        if kwargs:
            raise TypeError(f"Stream: unexpected keyword arguments {list(kwargs)}")
        self.id = next(_numbers)
        self._made: _core.GpuStream | None = None

    @property
    def device_name(self) -> str:
        """The kind of device that computes."""
        return context.get_current_device()[0]

    @property
    def device_id(self) -> int:
        """That device's number."""
        return context.get_current_device()[1]

    @property
    def _queue(self) -> _core.GpuStream | None:
        if self._made is None and (gpu := _devices.active_gpu()):
            _devices.has_streams = True
            priority = min(max(self._priority, -100), 100)
            self._made = gpu.make_stream(priority) if self.id else gpu.default_stream()
        return self._made

    def query(self) -> bool:
        """Whether all its work is done."""
        return self._queue is None or self._queue.is_done()

    def synchronize(self) -> None:
        """Waits until all its work is done."""
        if self._queue is not None:
            self._queue.finish()

    def record_event(self, event: Event | None = None) -> Event:
        """Records `event`, or a new one, after its work so far."""
        event = _arguments.of_type("Stream.record_event", "event", event, Event, type(None)) or Event()
        event.record(self)
        return event

    def wait_event(self, event: Event) -> None:
        """Has its later work wait for `event`."""
        _arguments.of_type("Stream.wait_event", "event", event, Event).wait(self)

    def wait_stream(self, stream: Stream) -> None:
        """Has its later work wait for what `stream` has been given so far."""
        self.wait_event(_arguments.of_type("Stream.wait_stream", "stream", stream, Stream).record_event())

    def __repr__(self) -> str:
        return f"Stream(device_name={self.device_name}, device_id:{self.device_id}, stream id:{self.id})"


_DEFAULT, _COMMUNICATION = Stream(), Stream()
_DEFAULT.id = 0


def _or_current(owner: str, stream: Stream | None) -> Stream:
    return _arguments.of_type(owner, "stream", stream, Stream, type(None)) or current_stream()


class Event:
    """A point in a stream's work. With `blocking`, `wait` also holds up the caller."""

    def __init__(self, enable_timing: bool = False, blocking: bool = False) -> None:
        self._is_timed = _arguments.flag("Event", "enable_timing", enable_timing)
        self._is_blocking = _arguments.flag("Event", "blocking", blocking)
        # On the CPU, the time at which it was recorded.
        self._mark: _core.GpuEvent | float | None = None

    def record(self, stream: Stream | None = None) -> None:
        """Moves it to the end of the work of `stream`, by default the current one."""
        queue = _or_current("Event.record", stream)._queue
        self._mark = queue.mark(self._is_timed) if queue and _devices.is_gpu_active else time.perf_counter()

    def wait(self, stream: Stream | None = None) -> None:
        """Has the later work of `stream`, by default the current one, wait for it."""
        queue = _or_current("Event.wait", stream)._queue
        if queue is not None and isinstance(self._mark, _core.GpuEvent):
            queue.wait_for(self._mark)
        if self._is_blocking:
            self.synchronize()

    def query(self) -> bool:
        """Whether the work before it is done."""
        return not isinstance(self._mark, _core.GpuEvent) or self._mark.is_done()

    def synchronize(self) -> None:
        """Waits until the work before it is done."""
        if isinstance(self._mark, _core.GpuEvent):
            self._mark.wait()

    def elapsed_time(self, end_event: Event) -> float:
        """The milliseconds from this event to `end_event`, once both have been reached."""
        owner = "Event.elapsed_time"
        for event in (self, _arguments.of_type(owner, "end_event", end_event, Event)):
            if not event._is_timed or event._mark is None:
                raise RuntimeError(
                    f"{owner}: both events must have enable_timing=True, and have been recorded"
                )
            event.synchronize()
        start, end = self._mark, end_event._mark
        if isinstance(start, float) and isinstance(end, float):
            return 1000 * (end - start)
        if isinstance(start, _core.GpuEvent) and isinstance(end, _core.GpuEvent):
            return end.milliseconds_since(start)
        raise RuntimeError(f"{owner}: the events were recorded on different devices")

    def __repr__(self) -> str:
        return f"Event(enable_timing={self._is_timed}, blocking={self._is_blocking})"


class StreamCtx:
    """A context in which this thread's work goes to `ctx_stream`. With None, nothing changes."""

    def __init__(self, ctx_stream: Stream | None) -> None:
        self._stream = _arguments.of_type("StreamCtx", "ctx_stream", ctx_stream, Stream, type(None))
        self._outer: list[Stream] = []

    def __enter__(self) -> None:
        self._outer.append(current_stream())
        set_cur_stream(self._stream)

    def __exit__(self, *error: object) -> None:
        set_cur_stream(self._outer.pop())


def current_stream() -> Stream:
    """The stream to which this thread's work goes."""
    return getattr(_chosen, "stream", _DEFAULT)


def default_stream() -> Stream:
    """The stream with which every thread starts."""
    return _DEFAULT


def communication_stream() -> Stream:
    """The stream that is kept for collectives."""
    return _COMMUNICATION


def set_cur_stream(stream: Stream | None) -> None:
    """Sends this thread's work to `stream` from now on. With None, nothing changes."""
    _chosen.stream = _or_current("set_cur_stream", stream)
    if _devices.gpu is not None and (queue := _chosen.stream._queue) is not None:
        _devices.gpu.set_current_stream(queue)
