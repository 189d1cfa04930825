"""Times whole processes."""
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Sequence

RUNS = 9
PATIENCE = 1.5  # seconds after which a command is not run again
FRESHNESS = 8.0  # seconds for which a result is used again, or as long as it took

Word = str | Path


@dataclass(frozen=True)
class Command:
    words: Sequence[Word]
    environment: dict[str, str] = field(default_factory=dict)
    keeps_output: bool = False


@dataclass(frozen=True)
class Result:
    seconds: float
    output: str


def run_once(command: Command) -> Result:
    with tempfile.TemporaryDirectory() as scratch:
        start = time.perf_counter()
        process = subprocess.run(
            command.words, cwd=scratch, env={**os.environ, **command.environment}, text=True,
            stdout=subprocess.PIPE if command.keeps_output else subprocess.DEVNULL,
            stderr=subprocess.PIPE, errors="replace", check=False)
        seconds = time.perf_counter() - start
    if process.returncode:
        raise SystemExit(f"{' '.join(map(str, command.words))} failed:\n{process.stderr}")
    return Result(seconds, process.stdout or "")


def measure(command: Command) -> Result:
    """The median of several runs; one run if it is long."""
    results = [run_once(command)]
    while len(results) < RUNS and sum(result.seconds for result in results) < PATIENCE:
        results.append(run_once(command))
    return Result(statistics.median(result.seconds for result in results), results[0].output)


recent: dict[str, tuple[float, Result]] = {}


def measure_peer(command: Command) -> Result:
    """Peers are slow, so a result serves the next rows too, until the machine may have changed."""
    key = repr(command)
    if key not in recent or time.monotonic() > recent[key][0]:
        result = measure(command)
        recent[key] = time.monotonic() + max(FRESHNESS, result.seconds), result
    return recent[key][1]


def peak_megabytes(words: Sequence[Word], keeps_output: bool = False) -> tuple[float, Result]:
    """A child of Python would inherit Python's own peak, so GNU time starts it."""
    with tempfile.NamedTemporaryFile("r") as report:
        result = run_once(Command(["time", "-f", "%M", "-o", report.name, *words],
                                  keeps_output=keeps_output))
        return int(report.read()) * 1024 / 1e6, result
