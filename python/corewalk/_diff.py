"""Where two runs part, and what ran more."""
from typing import NamedTuple

import numpy as np

from ._decoder import events_of
from ._input import Input
from ._library import Handle, c, check
from ._tables import Rows, Table, array_member, table


class Diff(NamedTuple):
    """`first` has one row, whose `kind` is "none" if no difference was found. `frames` is the stack there, innermost
    first, and `next` says where each `run` that goes on went. `functions` has those whose counts differ."""
    first: Table
    frames: Table
    next: Table
    functions: Table


def diff(a: Input, b: Input) -> Diff:
    runs = [events_of(input, c.CW_DECODE_MARKED_EVENTS) for input in (a, b)]
    with Handle.new("cw_diff", a.capture, b.capture) as found:
        while (run := c.cw_diff_next_run(found)) >= 0:
            check(c.cw_diff_add(found, run, *next(runs[run], (None, 0))))
        first = c.cw_difference()
        check(c.cw_diff_first(found, first))
        went = {run: frame[0] for run in (0, 1) if (frame := c.cw_diff_next(found, run))}
        changes = Rows.ask(c.cw_function_change, c.cw_diff_functions, found)
        counts = {f"{member}_{name}": array_member(c.cw_function_change, changes.structs, member, np.int64)[:, run]
                  for member in ("instructions", "calls") for run, name in enumerate("ab")}
        result = Diff(Rows.of(c.cw_difference, [first]).table(), Rows.ask(c.cw_frame, c.cw_diff_frames, found).table(),
                      table({"run": np.array(list(went), np.int32), **Rows.of(c.cw_frame, [*went.values()]).columns()}),
                      table({**changes.columns(name="function"), **counts}))
    for input in a, b:
        input.capture.warn_of_debug_findings()
    return result
