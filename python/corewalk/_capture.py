"""A capture, and all that can be asked of it."""
import ctypes
from typing import Iterable, Iterator, NamedTuple, Sequence

import numpy as np
from numpy.typing import ArrayLike

from . import _batches, _symbols
from ._batches import Batches
from ._crash import Crash, crash
from ._decoder import Decoder
from ._diff import Diff, diff
from ._input import Bytes, Images, Input, Opened, Path, spell
from ._latency import Latency, calls_in_order, latency
from ._library import NO_SOURCE, ArgumentError, c, enum_names, to_integer
from ._profiles import Profiles
from ._symbols import Module
from ._tables import Columns, Rows, Table, table, take


class Info(NamedTuple):
    """`sources` has what each source gave. `losses` has a row for each source and reason for a gap."""
    sources: Table
    losses: Table
    findings: Table


class Capture(Profiles):
    """Trace, the sources that made it and the code that they ran. Any number of threads may use it at once."""

    def __init__(self, input: Input) -> None:
        super().__init__([input])

    def _inputs(self) -> Sequence[Input]:
        if not (inputs := self._parts):
            raise ArgumentError("the capture is closed")
        return inputs

    @property
    def _input(self) -> Input:
        return self._inputs()[0]

    @property
    def _capture(self) -> Opened:
        return self._input.capture

    def close(self) -> None:
        """Lets go of its files, as soon as no pass, selection or module needs them."""
        self._parts = []

    def __enter__(self) -> "Capture":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<corewalk.Capture {self._capture.name!r}>" if self._parts else "<corewalk.Capture, closed>"

    def select(self, **options: object) -> "Capture":
        """A part of this capture, chosen by the command's options: `select(filter="filter main", cpu=[0, 2])`."""
        return Capture(Input(self._capture, [*self._input.choices, *spell(options)]))

    def _sources(self) -> Columns:
        capture = self._capture
        sources = [c.cw_capture_source(capture, index)[0] for index in range(c.cw_capture_source_count(capture))]
        return {**Rows.of(c.cw_source, sources).columns(),
                **{name: np.array([source.registers[index] for source in sources], np.uint32)
                   for index, name in enumerate(enum_names("cw_register"))}}

    @property
    def sources(self) -> Table:
        """The trace units, with their registers. An event's `source` is an index into this."""
        return table(self._sources())

    @property
    def buffers(self) -> Table:
        """The stretches of trace that are each decoded from a reset."""
        capture = self._capture
        return Rows.of(c.cw_buffer, [c.cw_capture_buffer(capture, index)[0]
                                     for index in range(c.cw_capture_buffer_count(capture))]).table()

    @property
    def inferred(self) -> dict[str, list[str]]:
        """What was worked out from the bytes of a dump, as keyword arguments for `open`."""
        first = ctypes.POINTER(c.cw_setting)()
        count = c.cw_capture_inferred(self._capture, ctypes.byref(first))
        options: dict[str, list[str]] = {}
        for option, value in Rows.at(first, count).table().tolist():
            options.setdefault("images" if option == "image" else option.replace("-", "_"), []).append(value)
        return options

    @property
    def counts_nanoseconds(self) -> bool:
        """Whether timestamps are in nanoseconds of perf's clock, rather than the trace's ticks."""
        return bool(c.cw_capture_counts_nanoseconds(self._capture))

    @property
    def clock(self) -> int:
        """The rate of the timestamps in hertz, from the option `clock` or the recording; 0 if it is not known."""
        return int(c.cw_capture_clock(self._capture))

    @property
    def findings(self) -> Table:
        """Why the last complete pass was empty or partial, and what is wrong with the debug information read so far."""
        return np.concatenate([self._input.findings, self._capture.debug_findings().table()])

    def info(self) -> Info:
        """Decodes everything, and says what each source gave, what was lost, and why."""
        decoder = Decoder(self._input, c.CW_DECODE_COUNTS)
        for _ in decoder.read():
            pass
        totals, reasons = decoder.totals(), enum_names("cw_gap_reason")
        losses = Rows.of(c.cw_loss, [loss for each in totals for loss in each.losses[:len(reasons)]])
        columns = {"source": np.repeat(np.array([*range(len(totals) - 1), NO_SOURCE], np.uint16), len(reasons)),
                   "reason": np.array(reasons * len(totals), object), **losses.columns("first_reason")}
        return Info(table({**self._sources(), **Rows.of(c.cw_totals, totals[:-1]).columns()}),
                    table(take(columns, losses.raw("gaps") > 0)), self.findings)

    def ranges(self, *, timed: bool = False) -> Batches:
        """What ran, in order: start, end, instructions, isa, waypoint, last_size, flags, id, source, view, offset.

        With `timed`, each has the `time` at which it began in place of its offset."""
        return _batches.ranges(self._input, timed)

    def events(self, *types: str) -> Batches:
        """The events of these types, or of all, in order: `events("exception", "timestamp")`.

        The columns are type, id, source, view and offset, and then the fields of each type. An event has 0 in a field
        that its type lacks."""
        return _batches.events(self._input, types)

    def packets(self) -> Batches:
        """The packets, which need no code: offset, id, source, name, size, bytes."""
        return _batches.packets(self._input, by_field=False)

    def packet_fields(self) -> Batches:
        """A row for each field of each packet: offset, id, source, name, field, and its value or text."""
        return _batches.packets(self._input, by_field=True)

    def crash(self, *, history: int = 20) -> Crash:
        """Where each source faulted or else stopped, its stack there, and up to `history` lines that led there."""
        return crash(self._input, to_integer(history, 32, "a number of lines"))

    def latency(self, function: str | None = None, *, slowest: int = 0) -> Latency:
        """How long the calls of each function and exception took, or of one, and the `slowest` single calls."""
        return latency(self._input, function, to_integer(slowest, 32, "a number of calls"))

    def calls_in_order(self) -> Iterator[Table]:
        """Batches with a row for each call as it ends: function, call, depth, begin, end, and its thread."""
        return calls_in_order(self._input)

    def diff(self, other: "Capture") -> Diff:
        """The first branch at which this run and another part, and the functions whose counts differ."""
        return diff(self._input, other._input)

    def locate(self, addresses: ArrayLike, views: ArrayLike = 0, *, lines: bool = False) -> Table:
        """The function and module of each address, and with `lines` its file and line.

        An address means something only in the `view` of its event: `locate(batch["start"], batch["view"])`."""
        return _symbols.locate(self._capture, addresses, views, lines)

    def lines(self, address: int, view: int = 0) -> Table:
        """The source line of an address, and then the lines that it was inlined at: file, function, line."""
        return _symbols.lines(self._capture, *_place(address, view))

    def module(self, address: int, view: int = 0) -> Module | None:
        """The file of code that holds an address."""
        pointer = _symbols.location(self._capture, *_place(address, view)).module
        return Module(self._capture, pointer) if pointer else None

    def code(self, address: int, size: int, view: int = 0) -> bytes:
        """The code at an address. It is shorter than `size` where the images end."""
        address, view = _place(address, view)
        return _symbols.code(self._capture, address, to_integer(size, 64, "a size"), view)

    def threads(self, views: ArrayLike) -> Table:
        """The thread of each view: pid and tid, which are -1 if not known, and its name as `thread`."""
        return _symbols.threads(self._capture, views)


def _place(address: int, view: int) -> tuple[int, int]:
    return to_integer(address, 64, "an address"), to_integer(view, 32, "a view")


def open(input: Path | Bytes, images: Images = (), *, symbols: Images = (), threads: int | None = None,
         **options: object) -> Capture:
    """Opens any input that the command takes, or the bytes of one.

    An image is a path, "FILE@ADDRESS", or a pair of a path or bytes and an address. The options are the command's,
    with _ for -: `protocol="etm4"`, `id=[16, 18]`, `reg={"TRCCONFIGR": 0x1801}`, `swap_words=True`."""
    return Capture(Input(Opened(input, images, symbols, threads, options)))


def combine(captures: Iterable[Capture]) -> Profiles:
    """Several captures as one, for profiles, call trees, coverage and exports."""
    inputs = [capture._input for capture in captures]
    if not inputs:
        raise ArgumentError("there is no capture to combine")
    return Profiles(inputs)
