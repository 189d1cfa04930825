"""How long single calls took."""
from typing import Iterator, NamedTuple

import numpy as np

from ._input import Input
from ._library import Handle, c, check, to_string
from ._profiles import add_inputs, gathered
from ._tables import Columns, Rows, Table, table, take

HISTOGRAM_BINS = 20


class Latency(NamedTuple):
    """All times are in `unit`. `histograms` gives its row of `functions` as `row`, and `excess` that of `slowest`."""
    unit: str
    elapsed: int
    functions: Table
    histograms: Table
    slowest: Table
    excess: Table


def _unit(profile: Handle) -> str:
    return str(c.cw_time_unit_name(c.cw_profile_time_unit(profile)).decode())


def _with_threads(profile: Handle, rows: Rows, columns: Columns) -> Table:
    """Puts each thread's name and IDs in place of its number."""
    numbers, places = np.unique(rows.raw("thread"), return_inverse=True)
    trees = [c.cw_profile_thread(profile, number)[0] for number in numbers.tolist()]
    threads = Rows.of(c.cw_call_tree, trees).columns()
    return table({**columns, **take({name: threads[name] for name in ("thread", "pid", "tid", "trace_id")}, places)})


def latency(input: Input, function: str | None, most_slowest: int) -> Latency:
    def measure(profile: Handle) -> None:
        check(c.cw_profile_measure_latency(profile, function and to_string(function), most_slowest),
              lambda: f"slowest must be at most {c.CW_SLOWEST_LIMIT}")

    with gathered([input], c.CW_PROFILE_TOTALS, measure) as profile:
        functions = Rows.ask(c.cw_latency, c.cw_profile_latencies, profile)
        bins, row = Rows.join(c.cw_latency_bin, [
            Rows.ask(c.cw_latency_bin, c.cw_profile_histogram, profile, number, HISTOGRAM_BINS).structs
            for number in functions.raw("routine_number").tolist()])
        slowest = Rows.ask(c.cw_slow_call, c.cw_profile_slowest, profile)
        excess, call = slowest.nested("excess", "excess_count")
        return Latency(_unit(profile), c.cw_profile_elapsed(profile), functions.table(),
                       table({"row": row, **bins.columns()}),
                       _with_threads(profile, slowest, slowest.columns("excess_count")),
                       table({"row": call, **excess.columns()}))


def calls_in_order(input: Input) -> Iterator[Table]:
    with Handle.new("cw_profile", c.CW_PROFILE_TOTALS) as profile:
        check(c.cw_profile_keep_steps(profile))
        for _ in add_inputs(profile, [input]):
            steps = Rows.ask(c.cw_call_step, c.cw_profile_read_steps, profile)
            calls = Rows(c.cw_call_step, steps.structs[steps.raw("kind") == c.CW_STEP_LEAVE])
            if len(calls):
                columns = calls.columns("kind", "value", "routine", "comparator", name="function")
                yield _with_threads(profile, calls, {**columns, "unit": np.full(len(calls), _unit(profile), object)})
