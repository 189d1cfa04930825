"""Builds the wheel for pip (PEP 517). CMake does the work, so nothing has to be fetched first.

The setting build-dir names a CMake build to use and keep: pip install . --config-settings build-dir=build
"""
import base64
import hashlib
import io
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

PROJECT = tomllib.loads(Path("pyproject.toml").read_text())["project"]
VERSION = re.findall(r"project\(\w+ VERSION (\S+)", Path("CMakeLists.txt").read_text())[0]
STEM = f"{PROJECT['name']}-{VERSION}"
# The library is loaded by ctypes, so the wheel depends on the machine and not on the version of Python.
TAG = "py3-none-" + re.sub(r"\W", "_", sysconfig.get_platform())
SOURCES = ["CMakeLists.txt", "LICENSE", "pyproject.toml", PROJECT["readme"], "packaging/packages.txt", "include", "src",
           "python"]

Settings = dict[str, str] | None


def metadata() -> bytes:
    lines = ["Metadata-Version: 2.2", f"Name: {PROJECT['name']}", f"Version: {VERSION}",
             f"Summary: {PROJECT['description']}", f"License: {PROJECT['license']['text']}",
             f"Requires-Python: {PROJECT['requires-python']}",
             *(f"Requires-Dist: {each}" for each in PROJECT["dependencies"]),
             "Description-Content-Type: text/markdown", "", ""]
    return "\n".join(lines).encode() + Path(PROJECT["readme"]).read_bytes()


def cmake(*words: str | Path) -> None:
    if not shutil.which("cmake") or subprocess.run(["cmake", *words]).returncode:
        raise SystemExit("corewalk's C library could not be built. It needs the packages that packaging/packages.txt "
                         "lists for 'build'; on Debian, 'packaging/install-packages build' installs them.")


def package_files(settings: Settings) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as scratch:
        build, installed = Path((settings or {}).get("build-dir", f"{scratch}/build")), Path(scratch, "installed")
        if not (build / "CMakeCache.txt").exists():
            cmake("-B", build, "-DPYTHON_ONLY=ON", "-DCMAKE_BUILD_TYPE=RelWithDebInfo",
                  "-DCMAKE_C_FLAGS_RELWITHDEBINFO=-O2 -DNDEBUG")
        cmake("--build", build, "--target", "python-package", "--parallel", str(len(os.sched_getaffinity(0))))
        cmake("--install", build, "--component", "python", "--strip", "--prefix", installed)
        return {str(path.relative_to(installed)): path.read_bytes() for path in sorted(installed.glob("*/*"))}


def build_wheel(wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None) -> str:
    info = f"{STEM}.dist-info"
    wheel = f"Wheel-Version: 1.0\nGenerator: corewalk\nRoot-Is-Purelib: false\nTag: {TAG}\n"
    files = {**package_files(config_settings), f"{info}/METADATA": metadata(), f"{info}/WHEEL": wheel.encode(),
             f"{info}/LICENSE": Path("LICENSE").read_bytes()}
    record = [f"{name},sha256={base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip('=')},"
              f"{len(data)}\n" for name, data in files.items()]
    files[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()
    with zipfile.ZipFile(Path(wheel_directory, f"{STEM}-{TAG}.whl"), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return f"{STEM}-{TAG}.whl"


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: Settings = None) -> str:
    """Lets pip check the dependencies before the C code is compiled."""
    info = Path(metadata_directory, f"{STEM}.dist-info")
    info.mkdir()
    (info / "METADATA").write_bytes(metadata())
    return info.name


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    with tarfile.open(Path(sdist_directory, f"{STEM}.tar.gz"), "w:gz") as archive:
        for name in SOURCES:
            archive.add(name, f"{STEM}/{name}", filter=lambda entry: None if "__pycache__" in entry.name else entry)
        entry = tarfile.TarInfo(f"{STEM}/PKG-INFO")
        entry.size = len(metadata())
        archive.addfile(entry, io.BytesIO(metadata()))
    return f"{STEM}.tar.gz"
