"""The results that come from a cw_profile, over one capture or the sum of several."""
import contextlib
import ctypes
import tempfile
from typing import Any, Callable, Iterable, Iterator, NamedTuple, Sequence

import numpy as np
from numpy.typing import NDArray

from ._decoder import events_of
from ._input import Input, Path, spell, warn, warn_of
from ._library import ArgumentError, Handle, c, check, enum_names, enum_value, to_string, to_text
from ._tables import Columns, Rows, Table, table, take


class Coverage(NamedTuple):
    """Each row of `lines`, `functions` and `branches` has its `file`."""
    files: Table
    lines: Table
    functions: Table
    branches: Table


class Annotation(NamedTuple):
    """`targets` says where each indirect branch went. Addresses are the module's own."""
    instructions: Table
    targets: Table


def _warn_of_limits(profile: Handle) -> None:
    met = c.cw_limits_met()
    c.cw_profile_limits_met(profile, met)
    if met.tree:
        warn(f"limit: the call tree has over {c.CW_TREE_NODE_LIMIT} nodes or {c.CW_TREE_DEPTH_LIMIT} levels: "
             "the rest is under [beyond limit]")
    if met.stack:
        warn(f"limit: a stack grew past {c.CW_STACK_LIMIT} frames and was begun again: its callers' totals are too low")
    if met.threads:
        warn(f"limit: there are over {c.CW_THREAD_LIMIT} threads: the rest count as one, named [beyond limit]")


def add_inputs(profile: Handle, inputs: Sequence[Input]) -> Iterator[None]:
    """Pauses after each batch, and at the end of each input."""
    profile.needs += inputs
    for input in inputs:
        for batch in events_of(input, c.cw_profile_mode(profile)):
            check(c.cw_profile_add(profile, input.capture, *batch))
            yield
        check(c.cw_profile_end_capture(profile, ctypes.c_bool()))
        yield
    _warn_of_limits(profile)


@contextlib.contextmanager
def gathered(inputs: Sequence[Input], detail: int, prepare: Callable[[Handle], None] = lambda profile: None,
             after_batch: Callable[[Handle], None] = lambda profile: None) -> Iterator[Handle]:
    """A profile of all the inputs."""
    with Handle.new("cw_profile", detail) as profile:
        prepare(profile)
        for _ in add_inputs(profile, inputs):
            after_batch(profile)
        yield profile
    for input in inputs:
        input.capture.warn_of_debug_findings()


def _by_module(profile: Handle, struct: Any, function: Any) -> Table:
    modules = Rows.ask(c.cw_module_count, c.cw_profile_modules, profile)
    pointers = [ctypes.cast(at, ctypes.POINTER(c.cw_module)) for at in modules.raw("module").tolist()]
    rows, module = Rows.join(struct, [Rows.ask(struct, function, profile, each).structs for each in pointers])
    return table({**take(modules.columns("instructions"), module), **rows.columns()})


def _parents(depths: NDArray[Any]) -> NDArray[np.int64]:
    """Each node is followed by those beneath it, so its parent is the last node above it that is less deep."""
    latest, parents = {-1: -1}, []
    for index, depth in enumerate(depths.tolist()):
        parents.append(latest[depth - 1])
        latest[depth] = index
    return np.array(parents, np.int64)


def _exported(options: dict[str, object], export: Callable[[Handle, Callable[[int], None]], None]) -> bytes:
    """Calls `export` with an exporter and the function that checks its statuses, and returns what it wrote."""
    with tempfile.TemporaryFile() as file:
        descriptor = ctypes.c_int(file.fileno())
        with Handle(c.cw_exporter_new(ctypes.cast(c.py_write, ctypes.c_void_p), ctypes.byref(descriptor))) as exporter:
            def check_export(status: int) -> None:
                index = 0
                while note := c.cw_exporter_note(exporter, index):
                    warn(f"export: {to_text(note)}")
                    index += 1
                check(status, lambda: c.cw_exporter_error(exporter))

            for option in spell(options):
                check_export(c.cw_exporter_set(exporter, *option))
            export(exporter, check_export)
        file.seek(0)
        return file.read()


def merge(paths: Iterable[Path], *, module: str | None = None) -> bytes:
    """The sum of files in AutoFDO's text format, or of saved coverage."""
    strings = [to_string(path) for path in paths]
    listed = (ctypes.c_char_p * len(strings))(*strings)
    return _exported({"module": module},
                     lambda exporter, check: check(c.cw_export_merged(exporter, listed, len(strings))))


class Profiles:
    """What can be added up over several captures. Each method decodes them afresh."""

    def __init__(self, inputs: Sequence[Input]) -> None:
        self._parts = inputs

    def _inputs(self) -> Sequence[Input]:
        return self._parts

    def profile(self, *, totals: bool = False, lines: bool = False) -> Table:
        """Exact counts by function, or by source line, the busiest first.

        `totals` adds what ran beneath each, and cycles. It follows the stacks, which takes longer."""
        detail = (c.CW_PROFILE_LINE_TOTALS if lines else c.CW_PROFILE_TOTALS) if totals else c.CW_PROFILE_FLAT
        # What this detail does not gather would be a column of zeros.
        left_out = [*(["address"] if lines else ["file", "line"]), *(["calls"] if lines and not totals else []),
                    *([] if totals else ["self_cycles", "total", "total_cycles"])]
        with gathered(self._inputs(), detail) as profile:
            warn_of(Rows.ask(c.cw_finding, c.cw_profile_findings, profile).table())
            rows = Rows.ask(c.cw_profile_row, c.cw_profile_lines if lines else c.cw_profile_functions, profile)
            return rows.table(*left_out, self="instructions", self_cycles="cycles")

    def counts(self) -> Table:
        """How often each range ran, in its module's addresses: module, first, last, end, count, not_taken."""
        with gathered(self._inputs(), c.CW_PROFILE_FLAT) as profile:
            return _by_module(profile, c.cw_range_count, c.cw_profile_ranges)

    def branches(self) -> Table:
        """How often each branch was taken to each target, in its module's addresses: module, from, to, count."""
        with gathered(self._inputs(), c.CW_PROFILE_BRANCHES) as profile:
            return _by_module(profile, c.cw_branch_count, c.cw_profile_branches)

    def annotate(self, function: str, *, cycles: bool = False) -> Annotation:
        """The counts of each instruction, run or not, of the functions of that name that ran.

        With `cycles` it follows the stacks, and has cycles in place of the targets."""
        detail, name = c.CW_PROFILE_LINE_TOTALS if cycles else c.CW_PROFILE_BRANCHES, to_string(function)
        with gathered(self._inputs(), detail) as profile, Handle.new("cw_annotator", profile) as annotator:
            rows, instructions, targets = Rows.ask(c.cw_profile_row, c.cw_profile_functions, profile), [], []
            for routine in (c.cw_profile_row.from_buffer_copy(row).routine for row in rows.structs.tolist()):
                if routine.function and c.cw_function_is_named(routine.module, routine.function, name):
                    check(c.cw_annotate(annotator, routine.module, routine.function, found := c.cw_annotation()))
                    instructions.append(Rows.at(found.instructions, found.count).structs)
                    targets.append(Rows.at(found.targets, found.target_count).structs)
            if not instructions:
                raise ArgumentError(f"no function named {function} ran")
            columns = Rows.join(c.cw_counted_instruction, instructions)[0].columns("first_target", "target_count")
            for member in "isa", "waypoint":
                columns[member] = np.array(enum_names(f"cw_{member}"), object)[columns[member]]
            return Annotation(table(columns), Rows.join(c.cw_branch_count, targets)[0].table())

    def calls(self, *, inlined: bool = False) -> Table:
        """Each thread's call tree. A node is followed by those beneath it; `parent` is a row's index, or -1."""
        def prepare(profile: Handle) -> None:
            if inlined:
                check(c.cw_profile_show_inlined(profile))

        with gathered(self._inputs(), c.CW_PROFILE_TREES, prepare) as profile:
            trees = Rows.ask(c.cw_call_tree, c.cw_profile_trees, profile)
            nodes, tree = trees.nested("nodes", "node_count")
            return table({**nodes.columns(), "parent": _parents(nodes.raw("depth")), **_threads(trees, tree)})

    def call_sites(self) -> Table:
        """The calls from each source line to each function, and all that they ran."""
        with gathered(self._inputs(), c.CW_PROFILE_LINE_TOTALS) as profile:
            return Rows.ask(c.cw_call_site, c.cw_profile_call_sites, profile).table()

    def coverage(self, *, module: str | None = None) -> Coverage:
        """Which source lines, functions and branches ran. `module` is a binary's name, path or build ID."""
        with gathered(self._inputs(), c.CW_PROFILE_FLAT) as profile, Handle(c.cw_exporter_new(None, None)) as exporter:
            chosen = ctypes.POINTER(c.cw_module)()
            for option in spell({"module": module}):
                check(c.cw_exporter_set(exporter, *option))
            check(c.cw_exporter_module(exporter, profile, ctypes.byref(chosen)), lambda: c.cw_exporter_error(exporter))
            files = Rows.ask(c.cw_covered_file, c.cw_profile_coverage, profile, chosen)
            if not len(files) and c.cw_profile_total(profile).instructions:
                warn("no-lines: the code that ran has no line table; build it with -g, or install its debug file")
            columns = {name.replace("_ratio", ""): values for name, values in
                       files.columns("line_count", "function_count", "branch_count", path="file").items()}

            def within(pointer: str, count: str) -> Table:
                rows, file = files.nested(pointer, count)
                return table({"file": columns["file"][file], **rows.columns(name="function")})

            return Coverage(table(columns), within("lines", "line_count"), within("functions", "function_count"),
                            within("branches", "branch_count"))

    def export(self, format: str, *, module: str | None = None, all_edges: bool = False) -> bytes:
        """A file in one of the command's formats: autofdo, llvm, llvm-cs, bolt, branch-list, folded, callgrind, lcov,
        counts, perfetto or chrome."""
        inputs = self._inputs()

        def of_profile(exporter: Handle, check: Callable[[int], None]) -> None:
            chosen = enum_value("cw_export_format", format, "format")
            with gathered(inputs, c.cw_exporter_detail(exporter, chosen)) as profile:
                check(c.cw_export_profile(exporter, profile, chosen))

        def of_steps(exporter: Handle, check: Callable[[int], None]) -> None:
            with gathered(inputs, c.cw_exporter_detail(exporter, c.CW_EXPORT_PERFETTO),
                          lambda profile: check(c.cw_profile_keep_steps(profile)),
                          lambda profile: check(c.cw_export_steps(exporter, profile))) as profile:
                check(c.cw_export_profile(exporter, profile, c.CW_EXPORT_PERFETTO))

        def of_counts(exporter: Handle, check: Callable[[int], None]) -> None:
            with gathered(inputs, c.CW_PROFILE_BRANCHES) as profile:
                check(c.cw_export_coverage(exporter, profile))

        def of_packets(exporter: Handle, check: Callable[[int], None]) -> None:
            for input in inputs:
                check(c.cw_exporter_add_branches(exporter, input.capture, input.selection))
            check(c.cw_export_branch_list(exporter))

        return _exported({"input": inputs[0].capture.name, "module": module, "all_edges": all_edges},
                         {"perfetto": of_steps, "counts": of_counts, "branch-list": of_packets}.get(format, of_profile))


def _threads(trees: Rows, tree: NDArray[Any]) -> Columns:
    columns = trees.columns()
    return {"tree": tree, **{name: columns[name][tree] for name in ("thread", "pid", "tid", "trace_id", "context_id")}}
