"""Named events and stages, flops and bytes, for programs that instr measures.

    import instr

    with instr.Stage("Solve"), instr.Event("MatMult"):
        y = a @ x
        instr.log_flops(2 * a.size)

Unless the program runs under `instr run`, all of this does nothing. Events and stages
nest on each thread, so none may be open at a `yield` or an `await`.
"""

from __future__ import annotations

import ctypes
from contextlib import ContextDecorator
from typing import Any, Callable

__all__ = [
    "Event",
    "Stage",
    "log_bytes",
    "log_flops",
    "recording_off",
    "recording_on",
]

# Unlike CDLL it keeps the GIL, which can take 5 ms to get back.
_process = ctypes.PyDLL(None)


def _nothing(*_arguments: object) -> None:
    pass


def _function(name: str, result: Any, *parameters: Any) -> Callable[..., Any]:
    function = getattr(_process, "instr_" + name, None)
    if function is None:
        return _nothing
    function.restype = result
    function.argtypes = parameters
    return function  # type: ignore[no-any-return]


_event_register = _function("event_register", ctypes.c_void_p, ctypes.c_char_p)
_event_begin = _function("event_begin", None, ctypes.c_void_p)
_event_end = _function("event_end", None, ctypes.c_void_p)
_stage_register = _function("stage_register", ctypes.c_void_p, ctypes.c_char_p)
_stage_push = _function("stage_push", None, ctypes.c_void_p)
_stage_pop = _function("stage_pop", None)
_log_flops = _function("log_flops", None, ctypes.c_double)
_log_bytes = _function("log_bytes", None, ctypes.c_double)
_recording_off = _function("recording_off", None)
_recording_on = _function("recording_on", None)


class _Named(ContextDecorator):
    def __init__(self, name: str, register: Callable[[bytes], object]) -> None:
        if not isinstance(name, str):
            raise TypeError(f"the name must be a str, not {type(name).__name__}")
        self.name = name
        self._handle = register(name.encode(errors="backslashreplace"))

    def __reduce__(self) -> tuple[type, tuple[str]]:
        # The handle is an address, which means nothing in another process.
        return type(self), (self.name,)


class Event(_Named):
    """A named operation. Use it in `with`, or as a function's decorator.

    Equal names are the same event. Making one takes microseconds, so keep it.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name, _event_register)

    def begin(self) -> None:
        _event_begin(self._handle)

    def end(self) -> None:
        _event_end(self._handle)

    def __enter__(self) -> Event:
        _event_begin(self._handle)
        return self

    def __exit__(self, *_exception: object) -> None:
        _event_end(self._handle)


class Stage(_Named):
    """A phase of the run, used as an event is. The summary has a table for each."""

    def __init__(self, name: str) -> None:
        super().__init__(name, _stage_register)

    def push(self) -> None:
        _stage_push(self._handle)

    @staticmethod
    def pop() -> None:
        """Ends the thread's innermost stage."""
        _stage_pop()

    def __enter__(self) -> Stage:
        _stage_push(self._handle)
        return self

    def __exit__(self, *_exception: object) -> None:
        _stage_pop()


def log_flops(count: float) -> None:
    """Adds to the flops of the innermost event or stage."""
    _log_flops(float(count))


def log_bytes(count: float) -> None:
    """Adds to the memory traffic of the innermost event or stage."""
    _log_bytes(float(count))


def recording_off() -> None:
    """Until recording_on(), no thread records new events or stages."""
    _recording_off()


def recording_on() -> None:
    _recording_on()
