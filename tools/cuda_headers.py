"""Provides build-cuda/include, with the headers that the CUDA driver is compiled against.

They are a toolkit's, if one has them all. Otherwise they come from NVIDIA's wheels, on pip's index.
Those hold 800 MB of libraries, so only the headers' bytes are asked for, where the index allows that.
"""

import html
import io
import os
import platform
import re
import shutil
import ssl
import subprocess
import sys
import tempfile
import urllib.parse
import urllib.request
import zipfile
from pathlib import Path
from typing import Any

INCLUDE = Path(__file__).resolve().parent.parent / "build-cuda/include"
WHEELS = {
    "nvidia-cuda-runtime": "13.0.96",
    "nvidia-cuda-crt": "13.0.88",
    "nvidia-cuda-cccl": "13.0.85",
    "nvidia-cuda-nvrtc": "13.0.88",
    "nvidia-cublas": "13.1.0.3",
    "nvidia-cudnn-cu13": "9.19.0.56",
}


def is_complete(folder: Path) -> bool:
    graph = folder / "cudnn_graph.h"
    needed = (graph, folder / "cuda.h", folder / "nvrtc.h", folder / "cublasLt.h")
    return all(map(Path.exists, needed)) and "OPERATION_SDPA_BWD_DESCRIPTOR" in graph.read_text()


def toolkit_headers() -> Path | None:
    home = os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH") or "/usr/local/cuda"
    folder = Path(home, "include")
    return folder if is_complete(folder) else None


def fetch(url: str, **headers: str) -> Any:
    trusted = ssl.create_default_context(cafile=os.environ.get("PIP_CERT"))
    return urllib.request.urlopen(urllib.request.Request(url, headers=headers), timeout=60, context=trusted)


class RemoteFile(io.RawIOBase):
    """A file on a server that sends ranges of bytes."""

    def __init__(self, url: str) -> None:
        self._url, self._position = url, 0
        self._size = self._read(0, 1)[1]

    def _read(self, start: int, count: int) -> tuple[bytes, int]:
        with fetch(self._url, Range=f"bytes={start}-{start + count - 1}") as reply:
            if reply.status != 206:
                raise OSError("the index sends only whole files")
            return reply.read(), int(reply.headers["Content-Range"].rpartition("/")[2])

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        count = min(len(buffer), self._size - self._position)
        data = self._read(self._position, count)[0] if count > 0 else b""
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


def pip(*arguments: str | Path) -> str:
    return subprocess.check_output([sys.executable, "-m", "pip", *arguments], text=True)


def wheel_url(name: str, version: str) -> str:
    # pip's help gives the index after all its settings have been applied.
    index = re.search(
        r"--index-url<url>.*?\(default:?(\w+://[^)]+)\)", "".join(pip("download", "--help").split())
    )
    if index is None:
        raise OSError("pip does not name its index")
    page = f"{index[1].rstrip('/')}/{name}/"
    with fetch(page, Accept="text/html") as reply:
        links = map(html.unescape, re.findall(r'href="([^"#]+)', reply.read().decode()))
    for link in links:
        if f"-{version}-" in link and "linux" in link and platform.machine() in link:
            return str(urllib.parse.urljoin(page, link))
    raise OSError(f"the index has no {name} {version}")


def extract_headers(wheel: zipfile.ZipFile, folder: Path) -> None:
    for entry in sorted(wheel.infolist(), key=lambda entry: entry.header_offset):
        below = entry.filename.partition("/include/")[2]
        # Of CCCL, the other headers need only the folder `nv`.
        if below and not entry.is_dir() and ".." not in below and not below.startswith(("/", "cccl/")):
            (folder / below).parent.mkdir(parents=True, exist_ok=True)
            (folder / below).write_bytes(wheel.read(entry))


def download_headers(folder: Path) -> None:
    for name, version in WHEELS.items():
        try:
            extract_headers(
                zipfile.ZipFile(io.BufferedReader(RemoteFile(wheel_url(name, version)), 1 << 20)), folder
            )
        except (OSError, ValueError, zipfile.BadZipFile):
            with tempfile.TemporaryDirectory() as whole:
                pip("download", "--quiet", "--no-deps", "--retries=1", "--dest", whole, f"{name}=={version}")
                extract_headers(zipfile.ZipFile(next(Path(whole).iterdir())), folder)


def provide() -> None:
    """If the headers cannot be had, this says so, and the build goes on without the CUDA driver."""
    if is_complete(INCLUDE):
        return
    shutil.rmtree(INCLUDE.parent, ignore_errors=True)
    INCLUDE.parent.mkdir()
    if toolkit := toolkit_headers():
        INCLUDE.symlink_to(toolkit)
        return
    print("Fetching CUDA's headers from NVIDIA's wheels", flush=True)
    partial = INCLUDE.with_name("partial")
    try:
        download_headers(partial)
    except subprocess.CalledProcessError:
        print(
            "They could not be fetched, so this build has no CUDA driver. After `make clean` it tries again."
        )
        return
    partial.rename(INCLUDE)


if __name__ == "__main__":
    provide()
