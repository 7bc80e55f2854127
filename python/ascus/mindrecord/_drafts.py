"""Files that grow under hidden names, and get their own only when all of them are whole."""

import os
import shutil
import tempfile
import weakref


class Drafts:
    """A private folder beside the files to be. It goes when this object does, or the process ends."""

    def __init__(self, folder: str) -> None:
        self._folder = tempfile.mkdtemp(prefix=".mindrecord-", dir=folder)
        self.discard = weakref.finalize(self, _remove, self._folder, os.getpid())

    def new(self) -> str:
        """The path of a new, empty file."""
        descriptor, path = tempfile.mkstemp(dir=self._folder)
        os.close(descriptor)
        return path

    def new_folder(self) -> str:
        """The path of a new, empty folder, for a file whose name matters."""
        return tempfile.mkdtemp(dir=self._folder)

    def publish(self, drafts: dict[str, str]) -> None:
        """Gives each draft the path that is its key, in order, once all are on the disk."""
        for path, draft in drafts.items():
            with open(draft, "rb") as file:
                os.fsync(file.fileno())
            if os.path.exists(path):
                shutil.copymode(path, draft)
        for path, draft in drafts.items():
            os.replace(draft, path)
        self.discard()


def _remove(folder: str, owner: int) -> None:
    # A forked worker inherits the finalizer, while its parent goes on writing.
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)
