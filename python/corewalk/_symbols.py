"""From addresses to modules, functions, lines and threads."""
import ctypes
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._input import Opened
from ._library import NO_ADDRESS, ArgumentError, c, enum_names, to_text
from ._tables import Rows, Table, module_path, table, take

MOST_INLINED = 256


class Module:
    """A file of code. Its addresses are those that it was linked at, which nm and objdump show."""

    def __init__(self, capture: Opened, pointer: Any) -> None:
        self._capture, self._pointer = capture, pointer
        self.path = module_path(pointer) or ""
        self.build_id = to_text(c.cw_module_build_id(pointer)) or None

    def __repr__(self) -> str:
        return f"<corewalk.Module {self.path!r}>"

    def functions(self) -> Table:
        """Every function, whether it ran or not, by address: function, symbol, start, end, isa."""
        first = ctypes.POINTER(c.cw_function)()
        count = c.cw_module_functions(self._pointer, ctypes.byref(first))
        columns = Rows.at(first, count).columns()
        names = [to_text(c.cw_function_name(self._pointer, first[index])) for index in range(count)]
        return table({"function": np.array(names, object), **columns,
                      "isa": np.array(enum_names("cw_isa"), object)[columns["isa"]]})

    def line_table(self) -> Table:
        """The source line of all its code, by address: start, end, file, line, is_statement."""
        first = ctypes.POINTER(c.cw_line_range)()
        count = c.cw_module_line_table(self._pointer, ctypes.byref(first))
        self._capture.warn_of_debug_findings()
        return Rows.at(first, count).table()


def _unsigned(values: ArrayLike, dtype: type, what: str) -> NDArray[Any]:
    # NumPy would make floats of a list that has both a kernel's addresses and a user's.
    array = np.atleast_1d(np.array(values, object) if isinstance(values, (list, tuple)) else values)
    are_integers = array.dtype.kind in "iu" or all(hasattr(each, "__index__") for each in array.flat)
    if array.ndim > 1 or not are_integers or (
            len(array) and not 0 <= int(array.min()) <= int(array.max()) <= np.iinfo(dtype).max):
        raise ArgumentError(f"{what} must be an unsigned integer, or a list or column of them")
    return array.astype(dtype, copy=False)


def location(capture: Opened, address: int, view: int) -> Any:
    found = c.cw_location()
    c.cw_capture_locate(capture, view, address, found)
    return found


def locate(capture: Opened, addresses: ArrayLike, views: ArrayLike, with_lines: bool) -> Table:
    address, view = np.broadcast_arrays(_unsigned(addresses, np.uint64, "an address"),
                                        _unsigned(views, np.uint32, "a view"))
    # A trace comes back to the same few addresses, so each is looked up once.
    different, places = np.unique(address, return_inverse=True)
    pairs, places = np.unique(view.astype(np.uint64) << np.uint64(32) | places.astype(np.uint64), return_inverse=True)
    rows, line = [], c.cw_line()
    for pair in pairs.tolist():
        found = location(capture, int(different[pair & 0xffffffff]), pair >> 32)
        module, function = found.module, found.function
        row = ((to_text(c.cw_function_name(module, function)), to_text(function[0].symbol),
                found.address - function[0].start) if function else (None, None, 0))
        has_line = with_lines and module and c.cw_module_lines(module, found.address, line, 1)
        rows.append((*row, *((module_path(module), found.address) if module else (None, NO_ADDRESS)),
                     *((to_text(line.file), line.line) if has_line else (None, 0))))
    located = np.array(rows, [("function", object), ("symbol", object), ("function_offset", np.uint64),
                              ("module", object), ("module_address", np.uint64), ("file", object), ("line", np.uint32)])
    capture.warn_of_debug_findings()
    names = (located.dtype.names or ())[:None if with_lines else -2]
    return table({name: located[name][places] for name in names})


def lines(capture: Opened, address: int, view: int) -> Table:
    found, listed = location(capture, address, view), (c.cw_line * MOST_INLINED)()
    count = c.cw_module_lines(found.module, found.address, listed, MOST_INLINED) if found.module else 0
    capture.warn_of_debug_findings()
    return Rows.of(c.cw_line, listed[:count]).table()


def threads(capture: Opened, views: ArrayLike) -> Table:
    different, places = np.unique(_unsigned(views, np.uint32, "a view"), return_inverse=True)
    found = Rows.of(c.cw_thread, [c.cw_capture_thread(capture, view) for view in different.tolist()])
    return table(take(found.columns(name="thread"), places))


def code(capture: Opened, address: int, size: int, view: int) -> bytes:
    data, first = b"", ctypes.POINTER(ctypes.c_uint8)()
    while len(data) < size and (count := c.cw_capture_code(capture, view, address + len(data), ctypes.byref(first))):
        data += ctypes.string_at(first, min(count, size - len(data)))
    return data
