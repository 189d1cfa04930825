"""One pass over an input, which gives the library's own structs."""
import ctypes
import os
from typing import Any, Iterator

import numpy as np
from numpy.typing import NDArray

from ._input import Input, warn, warn_of
from ._library import NO_ADDRESS, NO_SOURCE, ArgumentError, Handle, c, check, to_text
from ._tables import Rows, opaque

EVERY_TYPE = 2**64 - 1

# Large enough to hide Python's time for each batch, and small enough to stay in the processor's cache.
EVENTS_IN_BATCH = 16384
PACKETS_IN_BATCH = 4096

_raise = ctypes.PYFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)(("PyErr_Restore", ctypes.pythonapi))


class Decoder(Handle):
    """One thread at a time may call it."""

    def __init__(self, input: Input, mode: int) -> None:
        self.input, self.capture = input, input.capture
        self._reader = c.py_reader(is_live=c.cw_capture_is_live(self.capture))
        if self._reader.is_live and self.capture.has_been_read:
            raise ArgumentError(f"{self.capture.name} is a stream, which can be read only once; save it in a file")
        self._lists_packets = mode == c.CW_DECODE_PACKETS
        self._count = ctypes.c_size_t()
        options = c.cw_decoder_options(
            mode=mode, threads=self.capture.threads, selection=input.selection and input.selection._as_parameter_,
            pulse=ctypes.cast(c.py_check_signals, ctypes.c_void_p), pulse_self=ctypes.addressof(self._reader))
        pointer = ctypes.POINTER(c.cw_decoder)()
        status = c.cw_decoder_new(self.capture, ctypes.byref(options), ctypes.byref(pointer))
        if pointer:
            super().__init__(pointer, self.capture, input.selection, self._reader)
        self._check(status, "it is a branch list, which has counts but no order, threads or times"
                    if c.cw_capture_is_branch_list(self.capture) else "a stream cannot be selected from in this way")
        self._reader.decoder = pointer
        self.capture.has_been_read = True

    def _check(self, status: int, misuse: str = "") -> None:
        reader = self._reader
        if reader.type:
            raised, reader.type = reader.type, None
            _raise(raised, reader.value, reader.traceback)
        if status == c.CW_ERROR_FORMAT:
            self.capture.check(status)
        if status != c.CW_OK:
            causes = {c.CW_ERROR_IO: os.strerror(ctypes.get_errno()), c.CW_ERROR_ARGUMENT: misuse}
            cause = causes.get(status) or to_text(c.cw_status_name(status))
            check(status, lambda: f"cannot read {self.capture.name}: {cause}")

    def read(self, types: int = EVERY_TYPE) -> Iterator[NDArray[np.void]]:
        """Gives a new array each time, to the end of the trace. `types` has a bit for each type of event to keep."""
        struct, capacity = (c.cw_packet, PACKETS_IN_BATCH) if self._lists_packets else (c.cw_event, EVENTS_IN_BATCH)
        dtype, first, count = opaque(struct), struct.from_buffer, self._count
        while True:
            batch = np.empty(capacity, dtype)
            status = (c.cw_decoder_read_packets(self, first(batch), capacity, count) if self._lists_packets else
                      c.py_read_events(self._reader, types, first(batch), capacity, count))
            # The read goes on after a signal whose handler raised nothing.
            is_interrupted = status == c.CW_ERROR_INTERRUPTED
            self._check(c.CW_OK if is_interrupted else status)
            if count.value:
                yield batch[:count.value] if count.value > capacity // 2 else batch[:count.value].copy()
            elif not is_interrupted:
                return self._conclude()

    def _conclude(self) -> None:
        if image := c.cw_capture_changed_image(self.capture):
            check(c.CW_ERROR_CHANGED, lambda: b"cannot read %s: %s" % (image, c.cw_status_name(c.CW_ERROR_CHANGED)))
        self.input.findings = findings = Rows.ask(c.cw_finding, c.cw_decoder_findings, self).table()
        warn_of(findings)
        if not len(findings) and not any(totals.packets for totals in self.totals()):
            warn(f"no packet could be read from {self.capture.name}")

    def seek(self, source: int, offset: int, direction: int) -> int | None:
        sync = ctypes.c_uint64()
        self._check(c.cw_decoder_seek(self, source, offset, direction, sync),
                    "seeking needs a file, one of its sources, and no selection that depends on earlier trace")
        return None if sync.value == NO_ADDRESS else sync.value

    def totals(self) -> list[Any]:
        """Of each source, and last of the framing."""
        sources = [*range(c.cw_capture_source_count(self.capture)), NO_SOURCE]
        totals = [c.cw_totals() for _ in sources]
        for source, each in zip(sources, totals):
            c.cw_decoder_totals(self, source, each)
        return totals


def events_of(input: Input, mode: int) -> Iterator[tuple[Any, int]]:
    """Gives each batch as the arguments for a function that adds events."""
    for batch in Decoder(input, mode).read():
        yield c.cw_event.from_buffer(batch), len(batch)
