"""Events and packets as flat arrays of numbers, and the names that those numbers stand for."""
import ctypes
import functools
import threading
from typing import Any, Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ._decoder import EVERY_TYPE, Decoder
from ._input import Input
from ._library import NO_ADDRESS, ArgumentError, c, declarations, enum_names, enum_value, to_integer
from ._tables import Columns, Field, Table, array_member, each_once, fields, opaque, table, take, text_at

Convert = Callable[[NDArray[np.void]], Table]

# The enumeration of each column that has one. To save room, events hold most of them in plain bytes.
ENUMS = {"type": "cw_event_type", "isa": "cw_isa", "waypoint": "cw_waypoint", "reason": "cw_gap_reason",
         "security": "cw_security_state", "step": "cw_exception_step", "state": "cw_sample_state",
         "trace_on": "cw_trace_on_reason", "transaction": "cw_transaction_step"}
STRING_COLUMNS = ("name", "detail", "field", "text")
STRING_CODE = np.dtype(np.uint32)

_strings: list[str | None] = [None]
_codes: dict[str | None, int] = {}
_strings_lock = threading.Lock()


def code(string: str | None) -> int:
    """The number that stands for a string in this process's batches: `batch["name"] == code("atom")`."""
    with _strings_lock:
        if string is not None and string not in _codes:
            _codes[string] = len(_strings)
            _strings.append(string)
        return _codes.get(string, 0)


def _coded(pointers: NDArray[Any]) -> NDArray[Any]:
    return each_once(pointers, lambda at: code(text_at(at)), 0, STRING_CODE.type)


_EVENT = fields(c.cw_event)
_COMMON = [_EVENT[name] for name in ("type", "id", "source", "view", "offset")]
_COUNTS = {"range-count", "branch-count"}  # only the counting modes give these


@functools.cache
def _payload(kind: int) -> list[Field]:
    """The fields of the member of cw_event that has the name of a type of event, if there is one."""
    member = enum_names("cw_event_type")[kind].replace("-", "_")
    if member in _EVENT:
        return [_EVENT[member]]
    if not hasattr(c.cw_event, member):
        return []
    start = getattr(c.cw_event, member).offset
    return [field._replace(offset=start + field.offset) for field in fields(getattr(c, f"cw_{member}")).values()]


def _range_dtype(is_timed: bool) -> np.dtype[np.void]:
    """Lies over a cw_event, so that ranges need no copy. The count is signed, like those in tables."""
    chosen = _payload(c.CW_EVENT_RANGE) + _COMMON[1:-1] + [_EVENT["time" if is_timed else "offset"]]
    return np.dtype({"names": [field.name for field in chosen], "offsets": [field.offset for field in chosen],
                     "formats": [np.int32 if field.name == "instructions" else field.dtype for field in chosen],
                     "itemsize": ctypes.sizeof(c.cw_event)})


def ranges(input: Input, is_timed: bool) -> "Batches":
    dtype, mode = _range_dtype(is_timed), c.CW_DECODE_TIMED_EVENTS if is_timed else c.CW_DECODE_EVENTS
    return Batches(input, mode, 1 << c.CW_EVENT_RANGE, c.cw_event, lambda raw: raw.view(dtype))


def events(input: Input, names: Sequence[str]) -> "Batches":
    kinds = [enum_value("cw_event_type", name, "type of event")
             for name in names or enum_names("cw_event_type") if name not in _COUNTS]
    if _COUNTS.intersection(names):
        raise ArgumentError("counts are not events in order: use counts()")
    formats = {field.name: field.dtype for field in _COMMON}
    for field in (field for kind in kinds for field in _payload(kind)):
        own = STRING_CODE if field.is_pointer else field.column_dtype()
        formats[field.name] = np.promote_types(formats.get(field.name, own), own)
    dtype = np.dtype(list(formats.items()))

    def widen(raw: NDArray[np.void]) -> Table:
        batch = np.zeros(len(raw), dtype)
        for field in _COMMON:
            batch[field.name] = field.read(raw)
        types = _EVENT["type"].read(raw)
        for kind in np.flatnonzero(np.bincount(types)).tolist():
            places = np.flatnonzero(types == kind)
            chosen = raw.take(places)
            for field in _payload(kind):
                batch[field.name][places] = _coded(field.read(chosen)) if field.is_pointer else field.read(chosen)
        return batch

    return Batches(input, c.CW_DECODE_EVENTS, sum(1 << kind for kind in set(kinds)), c.cw_event, widen)


def _packet_columns(raw: NDArray[np.void]) -> Columns:
    own = fields(c.cw_packet)
    return {**{name: own[name].read(raw) for name in ("offset", "id", "source")}, "name": _coded(own["name"].read(raw))}


def _packets(raw: NDArray[np.void]) -> Table:
    size, data = fields(c.cw_packet)["size"].read(raw), array_member(c.cw_packet, raw, "bytes", np.uint8)
    data = data * (np.arange(data.shape[1], dtype=np.uint8) < size[:, None])
    return table({**_packet_columns(raw), "size": size, "bytes": data.view(f"S{data.shape[1]}").ravel()})


def _packet_fields(raw: NDArray[np.void]) -> Table:
    listed = array_member(c.cw_packet, raw, "fields", opaque(c.cw_field))
    packet, place = np.nonzero(np.arange(listed.shape[1]) < fields(c.cw_packet)["field_count"].read(raw)[:, None])
    chosen = listed[packet, place]
    name, value, format = (fields(c.cw_field)[member].read(chosen) for member in ("name", "value", "format"))
    is_text = format == c.CW_FIELD_TEXT
    return table({**take(_packet_columns(raw), packet), "field": _coded(name), "value": value * ~is_text,
                  "text": _coded(value * is_text)})


def packets(input: Input, by_field: bool) -> "Batches":
    return Batches(input, c.CW_DECODE_PACKETS, EVERY_TYPE, c.cw_packet, _packet_fields if by_field else _packets)


def named(batch: Table) -> Table:
    """Copies a batch with names in place of its codes, and hex in place of a packet's bytes.

    A name is None in an event whose type does not have that field."""
    batch = np.atleast_1d(batch)
    columns = {name: batch[name] for name in batch.dtype.names or ()}
    for name, values in columns.items():
        if values.dtype.kind == "S":
            columns[name] = np.array([data.ljust(size, b"\0").hex()
                                      for data, size in zip(values.tolist(), batch["size"].tolist())], object)
        elif values.dtype.kind == "u" and name in STRING_COLUMNS:
            columns[name] = np.array(_strings, object)[values]
        elif values.dtype.kind == "u" and name in ENUMS:
            columns[name] = np.array(enum_names(ENUMS[name]), object)[values]
            if name != "type" and "type" in columns:
                kinds = [kind for kind in declarations.enums["cw_event_type"]
                         if any(field.name == name for field in _payload(kind))]
                columns[name][~np.isin(batch["type"], kinds)] = None
    return table(columns)


class Batches:
    """One pass over a capture: an iterator of NumPy structured arrays, each of which is yours to keep."""

    def __init__(self, input: Input, mode: int, types: int, struct: Any, convert: Convert) -> None:
        self._decoder: Decoder | None = Decoder(input, mode)
        self._types, self._convert = types, convert
        self._raw = self._decoder.read(types)
        self._lock = threading.RLock()
        self.dtype: np.dtype[np.void] = convert(np.empty(0, opaque(struct))).dtype

    def _open(self) -> Decoder:
        if self._decoder is None:
            raise ArgumentError("this pass was closed, or ended by an exception; start another")
        return self._decoder

    @property
    def time_unit(self) -> str:
        """Of timed ranges, once there has been a batch: ns, ticks, cycles or instructions."""
        with self._lock:
            return enum_names("cw_time_unit")[int(c.cw_decoder_time_unit(self._open()))]

    def __iter__(self) -> Iterator[Table]:
        return self

    def __next__(self) -> Table:
        with self._lock:
            self._open()
            try:
                return self._convert(next(self._raw))
            except StopIteration:
                raise
            except BaseException:
                self.close()  # a batch may have been lost, so going on would give a wrong result
                raise

    def all(self) -> Table:
        """The rest as one array. Unlike a loop, this takes memory in proportion to the trace."""
        return np.concatenate([np.empty(0, self.dtype), *self])

    def seek(self, offset: int | None = None, *, source: int = 0, forward: bool = False) -> int | None:
        """Goes to a source's last sync before an offset, or with `forward` to its first at or after it.

        With no offset it searches from the end, or forward from the start. Returns the sync's offset. If there is no
        such sync, it returns None and stays where it was."""
        with self._lock:
            decoder = self._open()
            try:
                sync = decoder.seek(to_integer(source, 16, "a source"),
                                    NO_ADDRESS if offset is None else to_integer(offset, 64, "an offset"),
                                    c.CW_SEEK_FORWARD if forward else c.CW_SEEK_BACKWARD)
            except BaseException as error:
                if not isinstance(error, ArgumentError):
                    self.close()
                raise
            if sync is not None:
                self._raw = decoder.read(self._types)
            return sync

    @property
    def progress(self) -> int:
        """How many bytes of trace have been taken."""
        with self._lock:
            return int(c.cw_decoder_progress(self._open()))

    def close(self) -> None:
        """Frees the decoder now, rather than when the last reference goes."""
        with self._lock:
            self._decoder, self._raw = None, iter(())

    def __enter__(self) -> "Batches":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
