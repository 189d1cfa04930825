"""The C library: its functions, types and constants, its failures, and who owns its objects."""
import ctypes
import os
import types
import weakref
from pathlib import Path
from typing import Any, Callable

from ._declarations import Declarations

declarations = Declarations(Path(__file__).with_name("declarations.h").read_text())
_shared = ctypes.CDLL(str(Path(__file__).with_name("libcorewalk_python.so")), use_errno=True)


def _bind(name: str) -> Any:
    """Ctypes lets go of the GIL during each call. A _sized function is given its sizes."""
    function, declared = _shared[name], declarations.functions[name]
    function.restype, function.argtypes = declared.result, [each.type for each in declared.parameters]
    if name not in declarations.sizes:
        return function
    sizes = declarations.sizes[name]
    return lambda *arguments: function(*arguments, *sizes)


# Everything in the headers, by its name in C.
c: Any = types.SimpleNamespace(**declarations.types, **declarations.constants,
                               **{name.removesuffix("_sized"): _bind(name) for name in declarations.functions})

NO_ADDRESS: int = c.py_get_macros().no_address
NO_TIME: int = c.py_get_macros().no_time
NO_SOURCE: int = c.py_get_macros().no_source


class Error(Exception):
    """A failure, with the library's sentence about its cause. Damaged trace is not one: see FindingWarning."""


class ArgumentError(Error, ValueError):
    """An option or an argument is wrong."""


class FileError(Error, OSError):
    """A file cannot be read or written, or changed while it was being read."""


class FormatError(Error):
    """An input is not understood."""


class FindingWarning(UserWarning):
    """Why a result is empty or partial. The text starts with the finding's code."""


def check(status: int, explain: Callable[[], object] = lambda: None) -> None:
    """Raises the exception for a status. `explain` gives the sentence, as bytes or text, if there is one."""
    if status != c.CW_OK:
        kind = {c.CW_ERROR_ARGUMENT: ArgumentError, c.CW_ERROR_MEMORY: MemoryError, c.CW_ERROR_FORMAT: FormatError}
        sentence = explain() or c.cw_status_name(status)
        raise kind.get(status, FileError)(to_text(sentence) if isinstance(sentence, bytes) else sentence)


def to_text(string: bytes | None) -> str | None:
    """Bytes that are not UTF-8 become \\xNN, so that any name can be printed."""
    return None if string is None else string.decode(errors="backslashreplace")


def to_string(text: str | os.PathLike[str]) -> bytes:
    string = os.fsencode(text)
    if b"\0" in string:
        raise ArgumentError(f"{text!r} has a NUL in it")
    return string


def to_integer(value: Any, bits: int, what: str) -> int:
    """Ctypes would cut off what does not fit."""
    if not hasattr(value, "__index__") or not 0 <= int(value) < 1 << bits:
        raise ArgumentError(f"{value!r} is not {what}")
    return int(value)


def enum_names(enum: str) -> list[str]:
    """The names of an enumeration's constants, by value."""
    return [getattr(c, f"{enum}_name")(value).decode() for value in declarations.enums[enum]]


def enum_value(enum: str, name: str, what: str) -> int:
    names = enum_names(enum)
    if name not in names:
        raise ArgumentError(f"there is no {what} {name!r}: use {', '.join(names)}")
    return names.index(name)


class Handle:
    """Owns an object of the library, and keeps alive whatever is in `needs` until that is freed."""

    def __init__(self, pointer: Any, *needs: object) -> None:
        if not pointer:
            raise MemoryError
        self._as_parameter_ = pointer
        self.needs = list(needs)
        free = getattr(c, f"{pointer._type_.__name__}_free")
        # Unlike __del__, this frees things in the right order within a cycle of references too.
        self.free = weakref.finalize(self, lambda needs: free(pointer), self.needs)
        self.free.atexit = False  # a daemon thread may still be decoding

    @classmethod
    def new(cls, kind: str, *arguments: object) -> "Handle":
        """Calls the cw_KIND_new that stores its result in a last argument."""
        pointer = ctypes.POINTER(getattr(c, kind))()
        check(getattr(c, f"{kind}_new")(*arguments, ctypes.byref(pointer)))
        return cls(pointer, *arguments)

    def __enter__(self) -> "Handle":
        return self

    def __exit__(self, *exception: object) -> None:
        self.free()
