"""Real programs for the benchmark: Debian's arm64 builds, unpacked under build/ and given a job."""
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from measure import Word

ROOT = Path(__file__).resolve().parent.parent
SYSROOT = ROOT / "build/bench/sysroot"
JOBS = ROOT / "bench/jobs"

PACKAGES = """
    libc6 libgcc-s1 libcrypt1 libtinfo6 libreadline8 zlib1g libzstd1 libexpat1 libssl3
    libgmp10 libmpfr6 libmpc3 libisl23 libsigsegv2
    cpp-12 python3.11-minimal libpython3.11-minimal libpython3.11-stdlib sqlite3 libsqlite3-0
    bash perl-base gawk
""".split()


@dataclass(frozen=True)
class Program:
    title: str
    path: str  # within the sysroot
    arguments: tuple[Word, ...]


# The last two were kept out of all tuning, to show whether it carries over to other programs.
PROGRAMS = {
    "cc1": Program("GCC's cc1", "usr/lib/gcc/aarch64-linux-gnu/12/cc1", (
        "-quiet", "-O2", "-frandom-seed=1", "-D_GNU_SOURCE", "-nostdinc",
        "-I/usr/aarch64-linux-gnu/include", "-I/usr/lib/gcc-cross/aarch64-linux-gnu/12/include",
        ROOT / "tests/programs/compress.c", "-o", "-")),
    "python": Program("Python 3.11", "usr/bin/python3.11", ("-B", "-S", JOBS / "index.py")),
    "sqlite": Program("SQLite", "usr/bin/sqlite3", (":memory:", f".read '{JOBS}/orders.sql'")),
    "bash": Program("Bash", "bin/bash", (JOBS / "words.sh",)),
    "perl": Program("Perl", "usr/bin/perl", (JOBS / "log.pl",)),
    "gawk": Program("gawk", "usr/bin/gawk", ("-f", JOBS / "graph.awk")),
}


def unpack() -> None:
    """The packages are only unpacked, since several would replace the host's own."""
    listed = SYSROOT / "packages"
    if listed.exists() and listed.read_text().split() == PACKAGES:
        return
    SYSROOT.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as downloads:
        subprocess.run(["apt-get", "download", "-qq", *(f"{name}:arm64" for name in PACKAGES)],
                       cwd=downloads, check=True)
        for package in Path(downloads).iterdir():
            subprocess.run(["dpkg-deb", "--extract", package, SYSROOT], check=True)
    listed.write_text("\n".join(PACKAGES))


def command(name: str) -> list[Word]:
    """What `cw-generate record` takes to run a program."""
    unpack()
    return ["--sysroot", SYSROOT, SYSROOT / PROGRAMS[name].path, *PROGRAMS[name].arguments]
