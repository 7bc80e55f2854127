"""Labelled texts: NLTK's movie reviews (Pang and Lee, 2004 and 2005), or your own."""

import os
import random
from pathlib import Path


def corpus(name: str) -> Path:
    """Where NLTK keeps it."""
    return Path(os.environ.get("NLTK_DATA") or Path.home() / "nltk_data", "corpora", name)


def load(folder: Path) -> tuple[list[str], list[int], list[str]]:
    """The texts in a random order, their labels, and the classes' names.

    A class is a folder with a .txt file for each text, or else a file with a line for each.
    """
    if not folder.is_dir():
        raise OSError(
            f"there is no folder {folder}. Give your own with --data, or get NLTK's: "
            "install conda-forge's nltk_data "
            "and set NLTK_DATA, or run `python -m nltk.downloader movie_reviews sentence_polarity`"
        )
    entries = sorted(path for path in folder.iterdir() if not path.name.startswith(("README", ".", "unsup")))
    classes = [path for path in entries if path.is_dir()] or entries
    rows = []
    for label, path in enumerate(classes):
        texts = [
            file.read_text("utf-8-sig", "replace")
            for file in (sorted(path.glob("*.txt")) if path.is_dir() else [path])
        ]
        rows += [
            (text, label) for text in (texts if path.is_dir() else texts[0].splitlines()) if text.strip()
        ]
    if len({label for _, label in rows}) < 2:
        raise ValueError(f"{folder} must have texts of two classes or more")
    random.Random(0).shuffle(rows)
    return [text for text, _ in rows], [label for _, label in rows], [path.name for path in classes]
