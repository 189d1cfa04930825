"""Measures corewalk beside OpenCSD and perf, and prints the figures of docs/performance.md.

Usage: run.py [WORD...]   only the rows whose text holds every WORD
"""
import functools
import json
import os
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterator

import fuzzing
import linux
import real_programs
import workloads as w
from measure import Command, Result, Word, measure, measure_peer, peak_megabytes, run_once
from workloads import BUILD, Workload

COREWALK = BUILD / "corewalk"
FLAT_OUTPUTS = [("coverage", 100), ("profile --format=autofdo", 100), ("profile --format=bolt", 100),
                ("coverage --format=counts", 100)]
STACK_OUTPUTS = [("profile --format=folded", 30), ("profile --format=callgrind", 30), ("report", 30),
                 ("crash", 30), ("latency", 30)]
PYTHON = os.environ.get("COREWALK_PYTHON", "/usr/bin/python3")  # one that has NumPy
STAND_IN = {"LD_LIBRARY_PATH": str(BUILD / "compat")}


@dataclass(frozen=True)
class Figure:
    ours: str
    peer: str
    result: str
    target: str
    met: bool


@dataclass(frozen=True)
class Row:
    work: str
    input: str
    figure: Callable[[], Figure]


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms" if seconds < 1 else f"{seconds:.2f} s"


def ratio(ours: Result, peer: Result, target: float | None) -> Figure:
    times = peer.seconds / ours.seconds
    return Figure(duration(ours.seconds), duration(peer.seconds),
                  f"{times:.0f}x" if times >= 10 else f"{times:.1f}x",
                  f"{target:g}x" if target else "", times >= (target or 0))


def check(ours: Result, peer: Result, *keys: str) -> Result:
    for key in keys:
        if json.loads(ours.output)[key] != json.loads(peer.output)[key]:
            raise SystemExit(f"The answers differ in {key}:\n{ours.output[:300]}\n{peer.output}")
    return ours


def corewalk(*words: Word, threads: int = 1, keeps_output: bool = False) -> Result:
    return measure(Command([COREWALK, *words, f"--threads={threads}"], keeps_output=keeps_output))


def opencsd(workload: Workload, memory: str = "buffers", stand_in: bool = False) -> Result:
    words: list[Word] = [BUILD / "bench/opencsd-client", memory, *workload.peer_arguments()]
    return measure_peer(Command(words, STAND_IN if stand_in else {}, keeps_output=True))


def lister(program: Word, workload: Workload, *flags: str) -> Result:
    return measure_peer(Command([program, "-ss_dir", workload.path(), *flags, "-logstdout"]))


def profile(workload: Workload, *words: Word, target: float | None = 100) -> Figure:
    ours = corewalk("profile", *(words or [workload.path()]), "--format=json", keeps_output=True)
    peer = opencsd(workload)
    return ratio(check(ours, peer, "instructions"), peer, target)


def api_client(workload: Workload) -> Result:
    return measure(Command([BUILD / "bench/corewalk-client", workload.path()], keeps_output=True))


def in_order(workload: Workload, target: float | None) -> Figure:
    peer = opencsd(workload)
    return ratio(check(api_client(workload), peer, "instructions", "stimuli", "checksum"), peer,
                 target)


def size_of(workload: Workload) -> int:
    return workload.trace().stat().st_size


def throughput(size: int, ours: Result, target: float | None) -> Figure:
    rate = size / ours.seconds / 1e6
    return Figure(duration(ours.seconds), "", f"{rate:.0f} MB/s",
                  f"{target:g} MB/s" if target else "", rate >= (target or 0))


def analysis(command: str, target: float | None) -> Figure:
    ours = corewalk(*shlex.split(command), *library_dump(w.LIBRARY.path()))
    return ratio(ours, opencsd(w.LIBRARY), target)


def listing(command: str, *flags: str) -> Figure:
    ours = corewalk(*command.split(), w.SHORT.path(), "--image", w.SHORT.program())
    return ratio(ours, lister("trc_pkt_lister", w.SHORT, *flags), 25)


def callback_client(workload: Workload, target: float = 25) -> Figure:
    peer = opencsd(workload, "callback")
    return ratio(check(opencsd(workload, "callback", True), peer, "instructions", "checksum"),
                 peer, target)


def stand_in_lister() -> Figure:
    return ratio(lister(BUILD / "compat/trc_pkt_lister", w.SHORT, "-decode_only"),
                 lister("trc_pkt_lister", w.SHORT, "-decode_only"), 25)


def perf_inject(workload: Workload, target: float | None) -> Figure:
    words: list[Word] = ["perf", "inject", "-f", "-i", workload.path(), "-o", "injected.data",
                         "--itrace=i100000il", "--strip"]
    return ratio(measure(Command(words, STAND_IN)), measure(Command(words)), target)


def perf_report(workload: Workload) -> Figure:
    path = workload.path()
    ours = corewalk("profile", path, "--format=json", keeps_output=True)
    truth = path.with_name(path.name + ".truth").read_text().splitlines()
    ran = sum(int(line.split()[3]) for line in truth if " instructions " in line)
    check(ours, Result(0, json.dumps({"instructions": ran})), "instructions")
    peer = measure(Command(["perf", "report", "-f", "-i", path, "--itrace=i1000i", "--stdio"]))
    return ratio(ours, peer, 100)


def perf_script() -> Figure:
    path = w.SHORT_RECORDING.path()
    peer = measure(Command(["perf", "script", "-f", "-i", path, "--itrace=i1i"]))
    return ratio(corewalk("decode", "--asm", path), peer, 10)


def library_dump(trace: Path) -> list[Word]:
    return [trace, "--image", w.LIBRARY.program()]


def trace_port(framing: str) -> Figure:
    return profile(w.LIBRARY, *library_dump(w.from_trace_port(w.LIBRARY.trace(), framing)))


def piped(trace: Path, *words: Word) -> list[Word]:
    return ["sh", "-c", f"cat {shlex.quote(str(trace))} | {shlex.join(map(str, [COREWALK, *words]))}"]


def profile_from_pipe() -> Figure:
    words = piped(w.LIBRARY.trace(), "profile", *library_dump(Path("-")), "--format=json")
    peer = opencsd(w.LIBRARY)
    return ratio(check(measure(Command(words, keeps_output=True)), peer, "instructions"), peer, 100)


def live_profile(name: str) -> Figure:
    """The sample's interrupts and task switches come far more often than real firmware's."""
    fan = w.ROOT / "examples/fan"
    w.INPUTS.mkdir(parents=True, exist_ok=True)
    with w.repeated(fan / name, 100e6) as trace:
        words = piped(trace, "top", "-", "--image", fan / "fan.elf", "--image", fan / "boot.elf")
        return throughput(trace.stat().st_size, measure(Command(words)), 50)


def micro_trace_buffer() -> Figure:
    trace, image = w.branch_records()
    ours = corewalk("profile", trace, "--protocol=mtb", "--image", image)
    return throughput(trace.stat().st_size, ours, None)


def merge(count: int) -> Figure:
    path = w.INPUTS / "profile.txt"
    run_once(Command([COREWALK, "profile", w.PER_THREAD.path(), "--format=autofdo", "-o", path]))
    ours = measure(Command([COREWALK, "merge", *[path] * count]))
    return throughput(count * path.stat().st_size, ours, None)


def two_threads(command: str, size: float, target: float | None) -> Figure:
    with w.repeated(w.LIBRARY.trace(), size) as trace:
        words = [command, *library_dump(trace)]
        return ratio(corewalk(*words, threads=2), corewalk(*words), target)


def within(value: float, limit: float, unit: str) -> Figure:
    return Figure("", "", f"{value:.1f} {unit}", f"under {limit:g} {unit}", value < limit)


def memory(words: list[Word]) -> Figure:
    return within(peak_megabytes(words)[0], 100, "MB")


def memory_on_500_megabytes(command: str, workload: Workload) -> Figure:
    image: list[Word] = ["--image", workload.program()] if workload.programs else []
    with w.repeated(workload.trace(), 500e6) as trace:
        return memory([COREWALK, command, trace, *image])


def memory_on_5_gigabytes(is_piped: bool) -> Figure:
    """Also checks the count, and the offset of the part of a frame that is put at the end."""
    with w.repeated(w.LIBRARY.trace(), 5e9, tail=bytes(4)) as trace:
        words = ["profile", *library_dump(Path("-") if is_piped else trace), "--format=json"]
        peak, ours = peak_megabytes(piped(trace, *words) if is_piped else [COREWALK, *words],
                                    keeps_output=True)
        offset = trace.stat().st_size - 4
    ran = json.loads(api_client(w.LIBRARY).output)["instructions"] * offset // size_of(w.LIBRARY)
    check(ours, Result(0, json.dumps({"instructions": ran})), "instructions")
    if f"at offset {offset:#x}:" not in ours.output:
        raise SystemExit(f"No finding has the offset {offset:#x}:\n{ours.output[:600]}")
    return within(peak, 100, "MB")


def inference() -> Figure:
    """--last makes the decoding itself negligible."""
    with w.repeated(w.LIBRARY.trace(), 500e6) as trace:
        return within(corewalk("decode", *library_dump(trace), "--last=1").seconds * 1000, 50, "ms")


def stepping_back() -> Figure:
    with w.repeated(w.LIBRARY.trace(), 5e9) as trace:
        ours = run_once(Command([BUILD / "bench/seek-client", trace, w.LIBRARY.program()],
                                keeps_output=True))
    return within(json.loads(ours.output)["median"], 5, "ms")


def edge_maps(count: int) -> Figure:
    runs, images = fuzzing.runs(count)
    ours, peer = (measure(Command(["sh", "-c", 'cd "${0%/*}" && exec "$@" < "$0"', runs,
                                   BUILD / "bench" / client, *images], keeps_output=True))
                  for client in ("afl-example", "opencsd-afl"))
    if ours.output != peer.output:
        raise SystemExit(f"The maps differ:\n{ours.output}{peer.output}")
    return ratio(ours, peer, 70)


def small_capture(command: str) -> Figure:
    words: list[Word] = [COREWALK, command, *library_dump(w.TINY.trace())]
    return within(measure(Command(words)).seconds * 1000, 10, "ms")


def report_size() -> Figure:
    with w.repeated(w.LIBRARY.trace(), 130e6) as trace:
        page = run_once(Command([COREWALK, "report", *library_dump(trace)], keeps_output=True))
    return within(len(page.output.encode()) / 1e6, 5, "MB")


def real_analysis(workload: Workload, command: str, target: float) -> Figure:
    return ratio(corewalk(*command.split(), *workload.with_images()), opencsd(workload), target)


def real_profile(workload: Workload, target: float) -> Figure:
    return profile(workload, *workload.with_images(), target=target)


def diff_of_equal_runs(workload: Workload, target: float) -> Figure:
    """Equal runs are the slowest case, as all is compared. OpenCSD's time is for both traces."""
    ours = corewalk("diff", workload.path(), *workload.with_images(), "--format=json", keeps_output=True)
    check(ours, Result(0, json.dumps({"first_difference": None, "complete": True})),
          "first_difference", "complete")
    return ratio(ours, Result(2 * opencsd(workload).seconds, ""), target)


def diff_memory() -> Figure:
    with w.repeated(w.LIBRARY.trace(), 500e6) as trace:
        return memory([COREWALK, "diff", trace, *library_dump(trace)])


def real_two_threads(workload: Workload) -> Figure:
    words = ["profile", *workload.with_images()]
    corewalk(*words)  # a long trace is timed only once, so it must be in the file cache by then
    return ratio(corewalk(*words, threads=2), corewalk(*words), 1.8)


def real_memory(threads: int) -> Figure:
    with w.repeated(w.CC1.trace(), 2e9) as trace:
        words: list[Word] = [COREWALK, "profile", trace, *w.CC1.with_images()[1:]]
        return within(peak_megabytes([*words, f"--threads={threads}"])[0], 400, "MB")


def beside(ours: float, other: float, limit: float, show: Callable[[float], str]) -> Figure:
    return Figure(show(ours), show(other), f"{ours / other:.2f} times as long",
                  f"at most {limit:g}", ours <= limit * other)


def from_python(workload: Workload) -> Figure:
    """The time includes starting Python and importing NumPy."""
    ours = measure(Command([PYTHON, "-B", w.ROOT / "bench/python_client.py", workload.path()],
                           {"PYTHONPATH": str(BUILD / "python")}, keeps_output=True))
    peer = api_client(workload)
    return beside(check(ours, peer, "instructions").seconds, peer.seconds, 1.5, duration)


def short_traces() -> Figure:
    bare = Workload("", "cc1", "--bare")
    images = [str(word).removeprefix("--image=") for word in bare.with_images()[1:]]
    times = json.loads(run_once(Command([BUILD / "bench/short-traces-client", bare.trace(), *images],
                                        keeps_output=True)).output)
    return beside(times["counts"], times["events"], 1, "{:.1f} µs".format)


def real_rows() -> Iterator[Row]:
    """OpenCSD takes half a minute for each trace, so only the compiler is traced in every way."""
    partial = functools.partial
    for name, program in real_programs.PROGRAMS.items():
        for way, (options, share) in w.TRACE_OPTIONS.items():
            if share < 1 and name != "cc1":
                continue
            each = Workload(f"{program.title}, {way}", name, options)
            yield Row("`profile`", each.title, partial(real_profile, each, 100 * share))
            yield Row("events in order, C API", each.title, partial(in_order, each, 50 * share))
            yield Row("`calls`", each.title, partial(real_analysis, each, "calls", 30 * share))
            if each.programs == "cc1" and not options:
                for command, target in FLAT_OUTPUTS + STACK_OUTPUTS:
                    yield Row(f"`{command}`", each.title,
                              partial(real_analysis, each, command, target))
            yield Row("stand-in: a callback client", each.title,
                      partial(callback_client, each, 20 * share))
    yield Row("`diff`", w.CC1.title, partial(diff_of_equal_runs, w.CC1, 30))
    for each in w.CC1, w.LONG_CC1:
        yield Row("`profile`, two threads beside one", each.title, partial(real_two_threads, each))
    yield Row("`profile`, peak memory on 128 threads", f"{w.CC1.title}, 2 GB",
              partial(real_memory, 128))
    yield Row("counting a warm 4 KB trace, beside giving its events", w.CC1.title, short_traces)
    for each in w.CC1, w.LONG_CC1:
        yield Row("summing ranges in Python, beside C", each.title, partial(from_python, each))


def linux_recording(*words: Word, target: float | None) -> Figure:
    root = linux.BOOT / "root"
    peer = measure(Command(["perf", "report", "-f", "-i", linux.recording(), "--symfs", root,
                            "--itrace=i1000i", "--stdio"]))
    return ratio(corewalk("profile", *words, "--symfs", root), peer, target)


def linux_rows() -> Iterator[Row]:
    partial, kernel = functools.partial, linux.KERNEL
    yield Row("`profile`", kernel.title, partial(real_profile, kernel, 100))
    yield Row("events in order, C API", kernel.title, partial(in_order, kernel, 50))
    yield Row("`calls`", kernel.title, partial(real_analysis, kernel, "calls", 30))
    yield Row("stand-in: a callback client", kernel.title, partial(callback_client, kernel, 20))
    yield Row("`profile`, beside `perf report`", "Linux, with kcore",
              lambda: linux_recording(linux.recording(), target=100))
    yield Row("`profile`, beside `perf report` with kcore", "Linux, from vmlinux",
              lambda: linux_recording(linux.recording() / "data", "--image", linux.BOOT / "vmlinux",
                                      target=None))


def rows() -> Iterator[Row]:
    yield from real_rows()
    if linux.is_booted():
        yield from linux_rows()
    else:
        print("The rows for Linux are left out until `make linux` has run.", file=sys.stderr)
    partial = functools.partial
    traces = [each for each in w.INSTRUCTION_TRACE if each.kind != "corpus" or each.path().exists()]
    for each in traces:
        # A short capture, or one with little code to walk, leaves OpenCSD little to be slow at.
        has_target = each.kind != "corpus" and not each.code_kept
        yield Row("`profile`", each.title, partial(profile, each, target=100 if has_target else None))
        yield Row("events in order, C API", each.title,
                  partial(in_order, each, 50 if has_target else None))
    yield Row("events in order, C API", "STM", partial(in_order, w.STM, 5))
    yield Row("events in order, C API", "ITM",
              lambda: throughput(size_of(w.ITM), api_client(w.ITM), 200))
    yield Row("`console`", "ITM",
              lambda: throughput(size_of(w.ITM), corewalk("console", w.ITM.path()), 200))

    yield Row("`profile`", "C library, raw dump, all inferred",
              lambda: profile(w.LIBRARY, *library_dump(w.LIBRARY.trace())))
    yield Row("`profile`", "C library, from a TPIU", partial(trace_port, "tpiu"))
    yield Row("`profile`", "C library, from a DSTREAM", partial(trace_port, "dstream"))
    yield Row("`profile`", "C library, from a pipe", profile_from_pipe)
    yield Row("`profile`", "C library, 2 MB as hex text", lambda: throughput(
        size_of(w.SHORT), corewalk("profile", *library_dump(w.as_hex_words(w.SHORT.trace()))), None))
    yield Row("`profile --filter 'filter malloc'`", w.LIBRARY.title,
              partial(analysis, "profile --filter 'filter malloc'", None))
    yield Row("`profile`", "MTB, 1 MB of one loop", micro_trace_buffer)
    yield Row("`top`", "the firmware sample's SWO, from a pipe", partial(live_profile, "swo.bin"))
    yield Row("`top`", "the firmware sample's ETM and ITM, from a pipe",
              partial(live_profile, "trace.bin"))
    yield Row("`top`", "C library, from a pipe", lambda: throughput(size_of(w.LIBRARY), measure(Command(
        piped(w.LIBRARY.trace(), "top", *library_dump(Path("-"))))), 50))
    yield Row("`merge`", "100 AutoFDO profiles", partial(merge, 100))
    for command in ("info", "profile --lines", "profile --format=autofdo", "profile --format=llvm",
                    "profile --format=bolt", "coverage", "coverage --format=lcov",
                    "coverage --format=counts", "profile --asm", "coverage --asm"):
        yield Row(f"`{command}`", w.LIBRARY.title, partial(analysis, command, 100))
    for command in ("profile --totals", "profile --format=folded", "profile --format=callgrind",
                    "calls", "calls --format=perfetto", "latency", "report", "crash"):
        yield Row(f"`{command}`", w.LIBRARY.title, partial(analysis, command, 30))
    yield Row("`diff`", w.LIBRARY.title, partial(diff_of_equal_runs, w.LIBRARY, 30))
    for command in ("decode", "decode --format=json", "decode --source"):
        yield Row(f"`{command}`, beside `trc_pkt_lister`", w.SHORT.title,
                  partial(listing, command, "-decode_only"))
    for command in ("packets", "packets --format=json"):
        yield Row(f"`{command}`, beside `trc_pkt_lister`", w.SHORT.title, partial(listing, command))

    for each in (w.PER_THREAD, w.CPU_WIDE, w.SWITCHING):
        yield Row("`profile`, beside `perf report`", each.title, partial(perf_report, each))
    yield Row("`decode --asm`, beside `perf script`", w.SHORT_RECORDING.title, perf_script)

    for each in (w.INTERPRET, w.SORT, w.LIBRARY):
        yield Row("stand-in: a callback client", each.title, partial(callback_client, each))
    yield Row("stand-in: `trc_pkt_lister -decode_only`", w.SHORT.title, stand_in_lister)
    yield Row("stand-in: `perf inject`", w.PER_THREAD.title, partial(perf_inject, w.PER_THREAD, 3))
    yield Row("stand-in: `perf inject`", w.CPU_WIDE.title, partial(perf_inject, w.CPU_WIDE, None))

    yield Row("`profile`, two threads beside one", "500 MB",
              partial(two_threads, "profile", 500e6, 1.8))
    for command in ("decode", "packets", "calls"):
        yield Row(f"`{command}`, two threads beside one", w.LIBRARY.title,
                  partial(two_threads, command, size_of(w.LIBRARY), None))
    for command, each in [("profile", w.LIBRARY), ("decode", w.LIBRARY), ("profile", w.PTM),
                          ("profile", w.ETM3), ("console", w.STM), ("console", w.ITM)]:
        yield Row(f"`{command}`, peak memory", f"{each.title}, 500 MB",
                  partial(memory_on_500_megabytes, command, each))
    yield Row("`profile`, peak memory", w.CPU_WIDE.title,
              lambda: memory([COREWALK, "profile", w.CPU_WIDE.path()]))
    yield Row("`diff`, peak memory", f"{w.LIBRARY.title}, 500 MB", diff_memory)
    yield Row("`profile`, peak memory", "5 GB file", partial(memory_on_5_gigabytes, False))
    yield Row("`profile`, peak memory", "5 GB pipe", partial(memory_on_5_gigabytes, True))
    yield Row("a step back: a seek, and the events since that sync", "5 GB file", stepping_back)
    yield Row("AFL edge maps", "5,000 traces of 14 KB, a PIE and its libraries moved each time",
              partial(edge_maps, 5000))
    yield Row("opening and inferring", "500 MB", inference)
    for command in ("profile", "decode"):
        yield Row(f"`{command}`, all inferred", w.TINY.title, partial(small_capture, command))
    yield Row("`report`, size", "a billion instructions", report_size)


def main(words: list[str]) -> None:
    print("| Work | Input | corewalk | Peer | Result | Target |\n|---|---|--:|--:|--:|---|")
    missed = 0
    for row in rows():
        if all(word in f"{row.work} {row.input}" for word in words):
            figure = row.figure()
            missed += not figure.met
            target = figure.target + ("" if figure.met else ", **missed**")
            cells = [row.work, row.input, figure.ours, figure.peer, figure.result, target]
            print(f"| {' | '.join(cells)} |", flush=True)
    print(f"\nTargets missed: {missed}")


if __name__ == "__main__":
    main(sys.argv[1:])
