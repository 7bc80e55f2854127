#!/usr/bin/env python3
"""Runs two data pipelines in Ascus, MindSpore and PyTorch's DataLoader, and prints how far ahead Ascus is.

  imagenet  JPEG files: decode, random crop to 224 x 224, flip, normalise, channels first, batches of 64
  mnist     IDX files: shuffle, resize to 32 x 32, rescale, normalise, channels first, batches of 64

Each framework first tries its ways of running a pipeline, such as numbers of workers, and keeps the fastest.
Then they take turns at whole epochs while the others are suspended, and a lead is the median of the per-round
ratios. A speed counts only if the batches have the shape, count, mean and spread of Ascus's.
"""

from __future__ import annotations

import argparse
import io
import math
import struct
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from PIL import Image

from worker import PEERS, Worker

HERE = Path(__file__).resolve().parent
PIPELINES = ["imagenet", "mnist"]
APIS = {"ascus": "mindspore", "mindspore": "mindspore", "torch": "torch"}


def photograph(random: np.random.Generator, size: tuple[int, int]) -> bytes:
    """A JPEG with detail at every scale, and about the 110 KB of an average ImageNet file."""
    width, height = size
    pixels = np.full((height, width, 3), 120.0)
    for grain in (1, 2, 4, 8, 16, 32, 64):
        shape = (height // grain + 1, width // grain + 1, 3 if grain > 2 else 1)
        layer = np.broadcast_to(random.integers(0, 256, shape, np.uint8), (*shape[:2], 3))
        pixels += 0.2 * (np.asarray(Image.fromarray(layer).resize(size)) - 127.5)
    file = io.BytesIO()
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=92)
    return file.getvalue()


def write_photographs(folder: Path, count: int) -> None:
    random = np.random.default_rng(0)
    files = [photograph(random, size) for size in [(500, 375), (500, 333), (500, 375), (375, 500)]]
    for index in range(count):
        path = folder / f"class{index % 10}" / f"{index}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(files[index % len(files)])


def write_digits(folder: Path, count: int) -> None:
    """Files like MNIST's, in the subfolder where torchvision looks. Speed does not depend on the pixels."""
    random = np.random.default_rng(0)
    images = random.integers(0, 256, (count, 7, 7), np.uint8).repeat(4, 1).repeat(4, 2)
    labels = random.integers(0, 10, count, np.uint8)
    (folder / "MNIST/raw").mkdir(parents=True)
    for part, rows in (("train", count), ("t10k", 1)):
        for name, array in (("images-idx3", images[:rows]), ("labels-idx1", labels[:rows])):
            header = struct.pack(f">4B{array.ndim}I", 0, 0, 8, array.ndim, *array.shape)
            (folder / f"MNIST/raw/{part}-{name}-ubyte").write_bytes(header + array.tobytes())


def disagreement(theirs: dict[str, Any], ours: dict[str, Any]) -> str:
    """How two frameworks' batches differ, beyond what their random draws and resampling explain."""
    keys = ("shape", "rows", "mean", "spread")
    close = all(math.isclose(theirs[key], ours[key], abs_tol=0.1) for key in keys[2:])
    if close and all(theirs[key] == ours[key] for key in keys[:2]):
        return ""
    return f"its batches {[theirs[key] for key in keys]} differ from Ascus's {[ours[key] for key in keys]}"


def compare(pipeline: str, folder: Path, workers: dict[str, Worker], rounds: int) -> bool:
    """Prints the speeds and the lead. Returns whether every framework ran."""
    setups = {name: worker.ask([pipeline, str(folder)]) for name, worker in workers.items()}
    errors = {name: setup["error"] for name, setup in setups.items() if "error" in setup}
    for name in setups.keys() - errors.keys():
        if "ascus" not in errors and (difference := disagreement(setups[name], setups["ascus"])):
            errors[name] = difference
    speeds: dict[str, list[float]] = {name: [] for name in workers if name not in errors}
    for _ in range(rounds):
        for name in list(speeds):
            reply = workers[name].ask()
            if "error" in reply:
                errors[name] = reply["error"]
                del speeds[name]
            else:
                speeds[name].append(setups[name]["rows"] / reply["seconds"])

    for name in workers:
        text = (
            errors[name][:200] if name in errors else f"{median(speeds[name]):12,.0f}  {setups[name]['way']}"
        )
        print(f"{pipeline:10}{name:11}{text}", flush=True)
    if (ours := speeds.pop("ascus", None)) and speeds:
        lead = min(median(a / b for a, b in zip(ours, theirs, strict=True)) for theirs in speeds.values())
        print(f"{pipeline}: Ascus is {lead:.2f} times as fast as the fastest of {', '.join(speeds)}")
    return not errors


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("pipelines", nargs="*", default=PIPELINES, help=", ".join(PIPELINES))
    parser.add_argument("--peers", nargs="*", choices=["mindspore", "torch"], default=["mindspore", "torch"])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--photographs", type=int, default=768, help="how many JPEG files to make")
    parser.add_argument("--image-folder", type=Path, help="real photographs instead, a folder for each class")
    parser.add_argument("--digits", type=int, default=10_240, help="how many MNIST images to make")
    args = parser.parse_args()
    if unknown := set(args.pipelines) - set(PIPELINES):
        parser.error(f"no pipeline is named {min(unknown)}")

    pythons = {"ascus": Path(sys.executable)} | {peer: PEERS / peer / "bin/python" for peer in args.peers}
    for name, python in pythons.items():
        if not python.exists():
            parser.error(
                f"{name} is not installed: run `benchmarks/peers {name}`, or leave it out of --peers"
            )

    complete = True
    with ExitStack() as cleanup:
        scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        workers = {
            name: Worker(python, [HERE / "in_loaders.py", APIS[name]], cleanup)
            for name, python in pythons.items()
        }
        folders = {"imagenet": (args.image_folder or scratch / "photographs").absolute(), "mnist": scratch}
        if not args.image_folder:
            write_photographs(folders["imagenet"], args.photographs)
        write_digits(scratch, args.digits)
        for name, worker in workers.items():
            if error := worker.reply().get("error"):
                sys.exit(f"{name} did not start: {error}")
        print(f"{'pipeline':10}{'framework':11}{'images / s':>12}  fastest with")
        for pipeline in args.pipelines:
            complete &= compare(pipeline, folders[pipeline], workers, args.rounds)
    return not complete


if __name__ == "__main__":
    sys.exit(main())
