"""Debian's kernel as an input of the benchmark, once `make linux` has booted it."""
import json
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

from measure import Word
from workloads import BUILD, INPUTS, Workload, generate

BOOT = BUILD / "linux"
TRACE_SIZE = 64 << 20
REGISTERS = "TRCCONFIGR=0x841 TRCIDR0=0x28000ea1 TRCIDR1=0x4100f403 TRCIDR2=0x488 TRCIDR8=0"


def is_booted() -> bool:
    return (BOOT / "run").exists()


def recording() -> Path:
    return generate(INPUTS / "linux.data", "linux", "--no-truth", BOOT)


def trace_of_kernel() -> bytes:
    path = generate(INPUTS / "linux-kernel.data", "linux", "--no-truth", "--kernel-only", BOOT)
    summary = subprocess.run([BUILD / "corewalk", "info", path, "--format=json"],
                             capture_output=True, check=True).stdout
    data = (path / "data").read_bytes()
    return b"".join(data[int(each["offset"], 16):][:each["bytes"]]
                    for each in json.loads(summary)["buffers"])


def write_snapshot(path: Path) -> None:
    """OpenCSD has one memory map for all processes, so only the kernel is traced."""
    path.mkdir(exist_ok=True)
    trace, kcore, dumps = trace_of_kernel(), (BOOT / "kcore").read_bytes(), ""
    (path / "trace.bin").write_bytes(trace * (TRACE_SIZE // len(trace)))
    for i in range(2):
        offset, address, _, size = struct.unpack_from("<4Q", kcore, 64 + 56 * i + 8)
        (path / f"code_{i}.bin").write_bytes(kcore[offset:offset + size])
        dumps += f"[dump{i}]\nfile=code_{i}.bin\naddress={address:#x}\nlength={size:#x}\n"
    for i in range(2):
        (path / f"cpu_{i}.ini").write_text(
            f"[device]\nname=cpu_{i}\nclass=core\ntype=Cortex-A53\n[regs]\n{dumps}")
        (path / f"source_{i}.ini").write_text(
            f"[device]\nname=source_{i}\nclass=trace_source\ntype=ETM4\n[regs]\n"
            f"TRCTRACEIDR={0x10 + 2 * i:#x}\n" + REGISTERS.replace(" ", "\n") + "\n")
    (path / "trace.ini").write_text(
        "[trace_buffers]\nbuffers=buffer0\n"
        "[buffer0]\nname=buffer_0\nfile=trace.bin\nformat=coresight\n"
        "[source_buffers]\nsource_0=buffer_0\nsource_1=buffer_0\n"
        "[core_trace_sources]\ncpu_0=source_0\ncpu_1=source_1\n")
    (path / "snapshot.ini").write_text(
        "[snapshot]\nversion=1.0\n[device_list]\ndevice0=cpu_0.ini\ndevice1=cpu_1.ini\n"
        "device2=source_0.ini\ndevice3=source_1.ini\n[trace]\nmetadata=trace.ini\n")


@dataclass(frozen=True)
class KernelSnapshot(Workload):
    def path(self) -> Path:
        path = INPUTS / "linux-snapshot"
        if not (path / "snapshot.ini").exists():
            write_snapshot(path)
        return path

    def with_images(self) -> list[Word]:
        return [self.path(), "--symbols", BOOT / "kallsyms"]


KERNEL = KernelSnapshot("Linux, kernel only", "", "")
