"""What an Arm processor did, from its CoreSight trace.

    capture = corewalk.open("etr.bin", images=["app", "libc.so.6@0x7f0000"])
    for batch in capture.ranges():
        total += batch["instructions"].sum()

Every batch and table is a NumPy structured array, which pandas.DataFrame takes as it is. The constants of the C headers
are here without their CW_, as corewalk.WAYPOINT_CALL is. docs/python.md is the guide.
"""
from . import _library
from ._batches import Batches, code, named
from ._capture import Capture, Info, combine, open
from ._crash import Crash
from ._diff import Diff
from ._latency import Latency
from ._library import NO_ADDRESS, NO_SOURCE, NO_TIME, ArgumentError, Error, FileError, FindingWarning, FormatError
from ._profiles import Annotation, Coverage, Profiles, merge
from ._symbols import Module
from ._tables import Table

__all__ = ["NO_ADDRESS", "NO_SOURCE", "NO_TIME", "Annotation", "ArgumentError", "Batches", "Capture", "Coverage",
           "Crash", "Diff", "Error", "FileError", "FindingWarning", "FormatError", "Info", "Latency", "Module",
           "Profiles", "Table", "code", "combine", "merge", "named", "open"]

__version__: str = _library.c.cw_version().decode()

globals().update({name.removeprefix("CW_"): value for name, value in _library.declarations.constants.items()})

# Tracebacks and help() then show the names that users write.
for _name in __all__:
    if getattr(globals()[_name], "__module__", "").startswith(__name__):
        globals()[_name].__module__ = __name__


def __getattr__(name: str) -> int:
    """Tells type checkers that the constants are integers."""
    raise AttributeError(f"module 'corewalk' has no attribute {name!r}")
