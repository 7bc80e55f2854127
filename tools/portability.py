"""Tests Ascus as other machines would have it: with AVX2 alone, with oneDNN 3, and on AArch64."""

import argparse
import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

from shares import run_in_shares
from side_builds import ROOT, build, make_environment

OP_TESTS = ["tests/ops", "tests/kernels"]
ONE_THREAD_EACH = {**os.environ, "OMP_NUM_THREADS": "1"}


def avx2() -> bool:
    if platform.machine() != "x86_64":
        sys.exit("AVX2 needs an x86-64 machine.")
    limits = {"ASCUS_SIMD": "avx2", "ONEDNN_MAX_CPU_ISA": "AVX2", "OPENBLAS_CORETYPE": "Haswell"}
    return run_in_shares(sys.executable, OP_TESTS, ONE_THREAD_EACH | limits)


def onednn3() -> bool:
    folder = ROOT / "build-onednn3"
    if not (prefix := folder / "onednn").exists():
        if not shutil.which("micromamba"):
            sys.exit("oneDNN 3 is taken from conda-forge, which needs micromamba on the PATH.")
        fetch = ["micromamba", "create", "--yes", "--channel=conda-forge", f"--prefix={prefix}"]
        subprocess.run([*fetch, "onednn=3.*=*omp*"], check=True)
    build(folder, [f"-DoneDNN_INCLUDE={prefix}/include", f"-Ddnnl_LIBRARY={prefix}/lib/libdnnl.so"], ["all"])
    tests = [*OP_TESTS, "tests/export/test_quantization.py"]
    # It needs the newer C++ and OpenMP runtimes that came with it, which then serve the whole process.
    return run_in_shares(
        make_environment(folder), tests, ONE_THREAD_EACH | {"LD_LIBRARY_PATH": f"{prefix}/lib"}
    )


def unpack_arm_packages(sysroot: Path) -> None:
    """With an APT state of its own, so that the system's packages stay as they are."""
    state = sysroot.with_name("apt")
    for part in ("lists/partial", "archives/partial"):
        (state / part).mkdir(parents=True, exist_ok=True)
    (state / "status").touch()
    settings = {
        "APT::Architecture": "arm64",
        "APT::Architectures": "arm64",
        "APT::Sandbox::User": "root",
        "Dir::State": state,
        "Dir::State::status": state / "status",
        "Dir::Cache": state,
    }
    apt = ["apt-get", "--quiet", "--yes", *(f"--option={name}={value}" for name, value in settings.items())]
    packages = re.findall(r" PACKAGE ([\w.+-]+)", (ROOT / "cmake/dependencies.cmake").read_text())
    subprocess.run([*apt, "update"], check=False)  # A source that has no arm64 fails, though the rest arrive.
    subprocess.run(
        [*apt, "install", "--download-only", "--no-install-recommends", "libc6-dev", *packages], check=True
    )
    unfinished = sysroot.with_suffix(".partial")
    for package in state.glob("archives/*.deb"):
        subprocess.run(["dpkg-deb", "--extract", package, unfinished], check=True)
    for link in filter(Path.is_symlink, list(unfinished.rglob("*"))):
        if (target := link.readlink()).is_absolute():
            link.unlink()
            link.symlink_to(sysroot / target.relative_to("/"))
    unfinished.rename(sysroot)


def aarch64() -> bool:
    folder = ROOT / "build-aarch64"
    if not (sysroot := folder / "sysroot").exists():
        unpack_arm_packages(sysroot)
    libraries = sysroot / "usr/lib/aarch64-linux-gnu"
    search = f"{libraries}/openblas-openmp:{libraries}:{sysroot}/lib/aarch64-linux-gnu"
    settings = [
        "-DASCUS_PYTHON=OFF",
        "-DCMAKE_SYSTEM_NAME=Linux",
        "-DCMAKE_SYSTEM_PROCESSOR=aarch64",
        "-DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++",
        f"-DCMAKE_SYSROOT={sysroot}",
        f"-DCMAKE_EXE_LINKER_FLAGS=-Wl,-rpath-link,{search}",
    ]
    build(folder, settings, ["ascus_tests"])
    emulator = ["qemu-aarch64", "-L", str(sysroot), "-E", f"LD_LIBRARY_PATH={search}"]
    return (
        subprocess.run(
            [*emulator, folder / "tests/cpp/ascus_tests", "--gtest_brief=1"], check=False
        ).returncode
        == 0
    )


def main() -> bool:
    checks = {check.__name__: check for check in (avx2, onednn3, aarch64)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=checks)
    only = parser.parse_args().only
    verdicts = {name: check() for name, check in checks.items() if only in (None, name)}
    print(*(f"{name}: {'passed' if passed else 'FAILED'}" for name, passed in verdicts.items()), sep="\n")
    return all(verdicts.values())


if __name__ == "__main__":
    sys.exit(not main())
