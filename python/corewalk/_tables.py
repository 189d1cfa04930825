"""Copies arrays of the library's structs into tables: NumPy structured arrays of numbers and strings.

The columns come from the structs' declarations, so a new member becomes a new column.
"""
import ctypes
import functools
import re
from typing import Any, Callable, Iterator, NamedTuple, Sequence

import numpy as np
from numpy.typing import NDArray

from ._library import NO_ADDRESS, c, check, declarations, enum_names, to_text

Table = NDArray[np.void]
Columns = dict[str, NDArray[Any]]

# Counts are signed, because NumPy 1 turns the sum of a uint64 and an int into a float, and a difference would wrap.
COUNT = re.compile(r"(\w+_)?(instructions|cycles|calls?|count|samples|self|total|cost|taken|gaps|bytes|packets|syncs|"
                   r"covered|all|switches|faults|instructions_after|passed|failed|unfinished|preempted|branches|"
                   r"min|median|p99|max|duration|off_cpu|interrupts)")

# A nested member's column is OUTER_INNER, except for these, which have the names of the command's JSON.
RENAMED = {"routine_name": "function", "caller_name": "caller", "callee_name": "callee", "thread_name": "thread",
           "self_instructions": "self", "total_instructions": "total", "cost_instructions": "instructions",
           "cost_cycles": "cycles", "thread_pid": "pid", "thread_tid": "tid", "routine_module": "module"}


class Field(NamedTuple):
    """A scalar or a pointer, however deep in a struct."""
    name: str
    offset: int
    dtype: np.dtype[Any]
    base: str
    is_pointer: bool
    bits: int = 0
    shift: int = 0

    def read(self, structs: NDArray[Any]) -> NDArray[Any]:
        values: NDArray[Any] = structs.getfield(self.dtype, self.offset)
        return values >> self.shift & (1 << self.bits) - 1 if self.bits else values

    def column_dtype(self) -> np.dtype[Any]:
        return np.dtype(np.int64) if self.dtype.kind == "u" and COUNT.fullmatch(self.name) else self.dtype


def _flatten(struct: Any, prefix: str, start: int) -> Iterator[Field]:
    shift = 0
    for member in struct.members:
        name, offset = prefix + member.name, start + getattr(struct, member.name).offset
        if hasattr(member.type, "members"):
            yield from _flatten(member.type, prefix if member.name in struct._anonymous_ else f"{name}_", offset)
        elif not issubclass(member.type, ctypes.Array):
            is_pointer = member.type is not declarations.types[member.base]
            yield Field(name, offset, np.dtype(np.uintp if is_pointer else member.type), member.base, is_pointer,
                        member.bits, shift)
        shift = shift + member.bits if member.bits else 0


@functools.cache
def fields(struct: Any) -> dict[str, Field]:
    return {field.name: field for field in _flatten(struct, "", 0)}


def opaque(struct: Any) -> np.dtype[np.void]:
    return np.dtype((np.void, ctypes.sizeof(struct)))


def copy_structs(struct: Any, pointer: Any, count: int) -> NDArray[np.void]:
    structs = np.empty(count, opaque(struct))
    ctypes.memmove(structs.ctypes.data, pointer, structs.nbytes)
    return structs


def array_member(struct: Any, structs: NDArray[np.void], member: str, item: Any) -> NDArray[Any]:
    """A member that is an array, with a row for each struct."""
    place = getattr(struct, member)
    within = np.dtype({"names": [member], "formats": [(item, place.size // np.dtype(item).itemsize)],
                       "offsets": [place.offset], "itemsize": structs.itemsize})
    array: NDArray[Any] = structs.view(within)[member]
    return array


def each_once(values: NDArray[Any], convert: Callable[[int], object], absent: object = None,
              dtype: type = object) -> NDArray[Any]:
    """Converts each different value once. Zero, as a null pointer, gives `absent`."""
    different, places = np.unique(values, return_inverse=True)
    converted: NDArray[Any] = np.array([convert(value) if value else absent for value in different.tolist()], dtype)
    return converted[places]


def text_at(address: int) -> str | None:
    return to_text(ctypes.string_at(address))


def module_path(module: Any) -> str | None:
    return to_text(c.cw_module_path(ctypes.cast(module, ctypes.POINTER(c.cw_module))))


def columns_of(struct: Any, structs: NDArray[np.void]) -> Columns:
    """Strings, modules and enumerations become text. Arrays are left out."""
    columns: Columns = {}
    for field in fields(struct).values():
        name, values = RENAMED.get(field.name, field.name), field.read(structs)
        if field.base == "char":
            columns[name] = each_once(values, text_at)
        elif field.base == "cw_module":
            columns[name] = each_once(values, module_path)
        elif field.name == "routine_function":
            function = c.cw_function.from_address
            columns["symbol"] = each_once(values, lambda at: to_text(function(at).symbol))
            columns["address"] = each_once(values, lambda at: function(at).start, NO_ADDRESS, np.uint64)
        elif field.base in declarations.enums and not field.is_pointer:
            columns[name] = np.array(enum_names(field.base), object)[values]
        elif not field.is_pointer and not name.endswith("_number"):
            columns[name] = values.astype(field.column_dtype())
    return columns


class Rows:
    """A copy of an array of structs. What they point at must last until `columns` and `nested` have been called."""

    def __init__(self, struct: Any, structs: NDArray[np.void]) -> None:
        self.struct, self.structs = struct, structs

    @classmethod
    def at(cls, pointer: Any, count: int) -> "Rows":
        return cls(pointer._type_, copy_structs(pointer._type_, pointer, count))

    @classmethod
    def of(cls, struct: Any, items: Sequence[Any]) -> "Rows":
        return cls(struct, np.frombuffer(b"".join(map(bytes, items)), opaque(struct)))

    @classmethod
    def ask(cls, struct: Any, function: Any, *arguments: object) -> "Rows":
        """Calls a function whose last arguments receive an array and its length."""
        pointer, count = ctypes.POINTER(struct)(), ctypes.c_size_t()
        check(function(*arguments, ctypes.byref(pointer), ctypes.byref(count)))
        return cls.at(pointer, count.value)

    @classmethod
    def join(cls, struct: Any, parts: Sequence[NDArray[np.void]]) -> tuple["Rows", NDArray[np.intp]]:
        """Also gives the index of each row's part."""
        return (cls(struct, np.concatenate([np.empty(0, opaque(struct)), *parts])),
                np.repeat(np.arange(len(parts)), [len(part) for part in parts]))

    def __len__(self) -> int:
        return len(self.structs)

    def raw(self, member: str) -> NDArray[Any]:
        return fields(self.struct)[member].read(self.structs)

    def nested(self, pointer: str, count: str) -> tuple["Rows", NDArray[np.intp]]:
        """Joins the arrays that a member points at, and gives the index of each row's parent."""
        struct = declarations.types[fields(self.struct)[pointer].base]
        return self.join(struct, [copy_structs(struct, *array)
                                  for array in zip(self.raw(pointer).tolist(), self.raw(count).tolist())])

    def columns(self, /, *left_out: str, **renamed: str) -> Columns:
        return {renamed.get(name, name): values for name, values in columns_of(self.struct, self.structs).items()
                if name not in left_out}

    def table(self, /, *left_out: str, **renamed: str) -> Table:
        return table(self.columns(*left_out, **renamed))


def take(columns: Columns, places: NDArray[Any]) -> Columns:
    return {name: values[places] for name, values in columns.items()}


def table(columns: Columns) -> Table:
    rows = np.empty(len(next(iter(columns.values()))), [(name, values.dtype) for name, values in columns.items()])
    for name, values in columns.items():
        rows[name] = values
    return rows
