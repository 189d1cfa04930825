"""The fault, the stack at it, and what led there."""
import ctypes
from typing import NamedTuple

from ._decoder import events_of
from ._input import Input
from ._library import Handle, c, check
from ._tables import Rows, Table, table


class Crash(NamedTuple):
    """`sites` has a row for each source, those with a fault first. The others give that row's index as `site`.

    `frames` are innermost first, and `history` is oldest first."""
    sites: Table
    frames: Table
    history: Table


def crash(input: Input, most_lines: int) -> Crash:
    with Handle.new("cw_crash", input.capture) as found:
        for batch in events_of(input, c.CW_DECODE_MARKED_EVENTS):
            check(c.cw_crash_add(found, *batch))
        sites = Rows.ask(c.cw_crash_site, c.cw_crash_sites, found)

        def history(site: int, lines: object, count: object) -> int:
            return int(c.cw_crash_history(found, site, most_lines, lines, count, ctypes.c_uint64()))

        def of_each_site(function: object, *first: object) -> Table:
            parts = [Rows.ask(c.cw_frame, function, *first, site).structs for site in range(len(sites))]
            rows, site = Rows.join(c.cw_frame, parts)
            return table({"site": site, **rows.columns()})

        result = Crash(sites.table(), of_each_site(c.cw_crash_frames, found), of_each_site(history))
    input.capture.warn_of_debug_findings()
    return result
