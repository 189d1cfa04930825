"""Opens a capture and selects from it, with keyword arguments in place of the command's options."""
import ctypes
import os
import re
import sys
import tempfile
import warnings
from typing import Any, Iterable, Iterator, Mapping

import numpy as np

from ._library import NO_ADDRESS, ArgumentError, FindingWarning, Handle, c, check, to_integer, to_string
from ._tables import Rows, Table

Path = str | os.PathLike[str]
Bytes = bytes | bytearray | memoryview
Image = Path | tuple[Path | Bytes, int]
Images = Image | Iterable[Image]


def spell(options: Mapping[str, object]) -> Iterator[tuple[bytes, bytes]]:
    """Gives each option and value as it would be typed. A list repeats the option, and None leaves it out."""
    for name, value in options.items():
        if name == "time" and isinstance(value, (tuple, list)):
            value = ",".join("" if end is None else _word(end) for end in value)
        if isinstance(value, Mapping):
            value = [f"{key}{':' if name in ('protocol', 'core') else '='}{_word(each)}" for key, each in value.items()]
        values = list(value) if isinstance(value, Iterable) and not isinstance(value, (str, bytes)) else [value]
        if not values:
            raise ArgumentError(f"{name} is empty; give None to leave it out")
        for each in values:
            if each is not None:
                yield to_string(name.replace("_", "-")), to_string(_word(each))


def _word(value: object) -> str:
    if isinstance(value, (bool, np.bool_)):
        return "yes" if value else "no"
    if isinstance(value, float):
        return np.format_float_positional(value, trim="0")
    return os.fsdecode(value) if isinstance(value, (bytes, os.PathLike)) else str(value)


def _places(images: Images) -> Iterator[tuple[Any, int, int | None]]:
    """Gives the file or the bytes of each image, its address, and the context ID that it is for."""
    is_pair = isinstance(images, tuple) and len(images) == 2 and hasattr(images[1], "__index__")
    listed: Any = [images] if is_pair or isinstance(images, (str, os.PathLike, bytes)) else images
    for image in listed:
        if isinstance(image, (tuple, list)):
            yield image[0], to_integer(image[1], 64, "an address"), None
        elif isinstance(image, (bytes, bytearray, memoryview)):
            raise ArgumentError("code in memory needs an address: give (bytes, address)")
        elif own := re.fullmatch("(?s)(.*),context=(0x[0-9a-fA-F]+|[0-9]+)", os.fspath(image)):
            yield *_split(own[1]), to_integer(_number(own[2]), 32, "a context ID")
        else:
            yield *_split(os.fspath(image)), None


def _number(text: str) -> int:
    return int(text, 16 if text.lower().startswith("0x") else 10)


def _split(image: str) -> tuple[str, int]:
    path, at, address = image.rpartition("@")
    if not at or os.path.exists(image):  # a file's own name may hold an @
        return image, NO_ADDRESS
    try:
        number = _number(address)
    except ValueError:
        if os.path.exists(path):
            raise ArgumentError(f"{image}: '{address}' is not an address; hex needs 0x") from None
        return image, NO_ADDRESS
    return path, to_integer(number, 64, "an address")


def warn(message: str) -> None:
    """Names the nearest caller outside the package."""
    frame: Any = sys._getframe()
    level = 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in (__package__, "contextlib"):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, FindingWarning, level)


def warn_of(findings: Table) -> None:
    for finding in findings:
        warn(f"{finding['code']}: {finding['message']}\n  {finding['advice']}")


class Opened(Handle):
    """An open cw_capture."""

    def __init__(self, source: Path | Bytes, images: Images, symbols: Images, threads: int | None,
                 options: Mapping[str, object]) -> None:
        super().__init__(c.cw_capture_new())
        self.threads = min(len(os.sched_getaffinity(0)), 256) if threads is None else threads
        if not 1 <= self.threads <= 256:
            raise ArgumentError(f"threads must be from 1 to 256, not {threads}")
        self.has_been_read = False
        self._debug_findings_told: set[str] = set()

        environment = {"buildid_dir": os.path.expanduser("~/.debug"),
                       "debuginfod": bool(os.environ.get("DEBUGINFOD_URLS"))}
        for option in *spell(environment), *spell(options):
            self.check(c.cw_capture_set(self, *option))
        for image, address, context in _places(images):
            if context is not None:
                self.check(c.cw_capture_add_context_image(self, to_string(image), address, context))
            elif isinstance(image, (bytes, bytearray, memoryview)):
                self.needs.append(code := bytes(image))
                self.check(c.cw_capture_add_memory(self, address, code, len(code)))
            else:
                self.check(c.cw_capture_add_image(self, to_string(image), address))
        for path, address, context in _places(symbols):
            if context is not None:
                raise ArgumentError(f"{path}: only an image can be for one context")
            self.check(c.cw_capture_add_symbols(self, to_string(path), address))

        if isinstance(source, (str, os.PathLike)):
            self.name = os.fspath(source)
            self.check(c.cw_capture_open(self, to_string(source)))
        else:
            self.name = "<bytes>"
            with tempfile.NamedTemporaryFile(prefix="trace-") as file:
                file.write(source)
                file.flush()
                self.check(c.cw_capture_open(self, to_string(file.name)))

    def check(self, status: int) -> None:
        check(status, lambda: c.cw_capture_error(self))

    def debug_findings(self) -> Rows:
        cursor, found = ctypes.c_size_t(), []
        while finding := c.cw_capture_debug_finding(self, ctypes.byref(cursor)):
            found.append(finding.contents)
        return Rows.of(c.cw_finding, found)

    def warn_of_debug_findings(self) -> None:
        findings = self.debug_findings().table()
        warn_of(findings[[message not in self._debug_findings_told for message in findings["message"]]])
        self._debug_findings_told.update(findings["message"])


class Input:
    """A capture, the part of it that is selected, and what its last pass found."""

    def __init__(self, capture: Opened, choices: Iterable[tuple[bytes, bytes]] = ()) -> None:
        self.capture, self.choices = capture, list(choices)
        self.selection = Handle(c.cw_selection_new(capture), capture) if self.choices else None
        for choice in self.choices:
            check(c.cw_selection_set(self.selection, *choice), lambda: c.cw_selection_error(self.selection))
        self.findings = Rows.of(c.cw_finding, []).table()
