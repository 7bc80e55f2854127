"""The cache that processes share. Every server here listens in a folder of the test's own."""

import contextlib
import fcntl
import io
import os
import signal
import socket
import stat
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

from ascus import _sources
from ascus import dataset as ds
from ascus.dataset._cache_admin import main
from ascus.dataset._listing import Listing, Text
from ascus.dataset._planner import Planner
from ascus.dataset._source import StreamedSource
from ascus.dataset.transforms import TypeCast, not_random
from tests.dataset.helpers import arrays, epochs, numbers, pictures, values, write_mnist

PORT, OTHER_PORT = 61001, 61002


def admin(*arguments, status=0):
    """What the command printed."""
    with io.StringIO() as output, contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
        assert main(list(map(str, arguments))) == status, output.getvalue()
        return output.getvalue()


@pytest.fixture(scope="module", autouse=True)
def folder(tmp_path_factory):
    # Longer than a socket's path may be.
    folder = tmp_path_factory.mktemp("cache") / ("long" * 30)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ASCUS_CACHE_DIR", str(folder))
        patch.setenv("MS_CACHE_PORT", str(PORT))
        patch.delenv("MS_CACHE_HOST", raising=False)
        admin("--start", "-w", 2, "-s", folder.parent / "spill")
        yield folder
        admin("--stop")


@pytest.fixture
def session():
    return int(admin("-g").split()[-1])


@pytest.fixture
def cache(session):
    return ds.DatasetCache(session, prefetch_size=3)


@pytest.fixture
def mnist(tmp_path):
    write_mnist(tmp_path, range(10))
    return lambda **options: ds.MnistDataset(str(tmp_path), **(options or {"shuffle": False}))


class Lines(StreamedSource):
    def __init__(self, path, **options):
        super().__init__(**options)
        self.path = path

    def _files(self):
        return [str(self.path)]

    def _reader(self):
        table = Listing({"text": Text(self.path.read_text().splitlines())}).table(Planner())
        return _sources.table_reader([os.fsencode(self.path)], [table])


class Counting:
    """A transform that tells of its calls without changing itself, which would change its cache."""

    random = False
    calls = 0

    def __init__(self, factor=2):
        self.factor = factor
        Counting.calls = 0

    def __call__(self, label):
        Counting.calls += 1
        return label * self.factor


def test_a_source_gives_the_same_rows_from_the_cache(mnist, cache):
    ds.config.set_seed(1)
    assert cache.get_stat() == (0, 0, 0)
    assert epochs(mnist(cache=cache), 3) == epochs(mnist(shuffle=True), 3)
    images = [image for image, _ in arrays(mnist(shuffle=False, cache=cache))]
    np.testing.assert_array_equal(images, pictures(range(10))[..., None], strict=True)
    counts = cache.get_stat()
    assert (counts.num_mem_cached, counts.num_disk_cached) == (10, 0)
    assert counts.avg_cache_sz > 28 * 28


def test_each_row_is_computed_once_whatever_the_sampler(mnist, cache):
    double = Counting()
    shard = mnist(shuffle=False, num_shards=2, shard_id=1).map(double, "label", cache=cache)
    assert (len(shard), epochs(shard, 2), Counting.calls) == (5, [[2, 6, 10, 14, 18]] * 2, 5)
    whole = mnist().map(double, "label", cache=cache).batch(10)
    assert (values(whole), Counting.calls) == ([list(range(0, 20, 2))], 10)


def test_other_transforms_have_other_caches(mnist, cache):
    for factor in (2, 3):
        expected = [label * factor for label in range(10)]
        assert values(mnist().map(Counting(factor), "label", cache=cache)) == expected
        times = not_random(lambda label, factor=factor: label * factor)
        assert values(mnist().map(times, "label").map(TypeCast(np.int64), "label", cache=cache)) == expected


def test_a_serialised_pipeline_keeps_its_cache(mnist, cache):
    data = mnist().map(TypeCast(np.int32), "label", cache=cache)
    assert (len(data), cache.get_stat().num_mem_cached) == (10, 0)
    assert values(ds.deserialize(ds.serialize(data))) == list(range(10))
    assert cache.get_stat().num_mem_cached == 10


def test_processes_share_a_session(mnist, session, tmp_path):
    program = f"""if True:
        from ascus import dataset as ds
        data = ds.MnistDataset({str(tmp_path)!r}, shuffle=False, cache=ds.DatasetCache({session}))
        print(len(list(data.map(ds.transforms.TypeCast("int32"), "label"))))"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True, timeout=60) == "10\n"
    write_mnist(tmp_path, [0] * 10)
    assert values(mnist(shuffle=False, cache=ds.DatasetCache(session))) == list(range(10))


def test_a_source_of_another_length_has_another_cache(mnist, cache, tmp_path):
    values(mnist(cache=cache))
    write_mnist(tmp_path, [7] * 11)
    assert values(mnist(cache=cache)) == [7] * 11


@pytest.mark.parametrize("spilling", [False, True])
def test_rows_beyond_the_size_spill_or_are_computed_again(mnist, session, folder, spilling):
    cache = ds.DatasetCache(session, size=1, spilling=spilling)
    widen = not_random(lambda label: np.full(300_000, label, np.uint8))
    data = mnist().map(widen, "label", cache=cache).map(lambda wide: wide.mean(), "label")
    assert epochs(data, 2) == [list(range(10))] * 2
    assert cache.get_stat()[1:] == (3, 7 if spilling else 0)
    assert not list((folder.parent / "spill").iterdir())


def test_a_source_that_is_read_in_order_is_sampled_from_the_cache(tmp_path, cache):
    lines = [f"line {n}" for n in range(30)]
    (tmp_path / "a.txt").write_text("\n".join(lines))

    def text(**options):
        return Lines(tmp_path / "a.txt", cache=cache, **options)

    assert values(text(shuffle=False, num_samples=4)) == lines[:4]
    (tmp_path / "a.txt").write_text("changed")
    first, second = epochs(text(), 2)
    assert first != second
    assert sorted(first) == sorted(second) == sorted(lines)
    shard = text(shuffle=False, num_shards=3, shard_id=1)
    assert (len(shard), values(shard)) == (10, lines[1::3])
    with pytest.raises(RuntimeError, match=r"Shuffle\.FILES"):
        values(text(shuffle=ds.Shuffle.FILES))


def test_a_source_that_is_read_in_order_must_fit(tmp_path, session):
    (tmp_path / "a.txt").write_text(("x" * 300_000 + "\n") * 5)
    with pytest.raises(RuntimeError, match="full after 3 rows"):
        values(Lines(tmp_path / "a.txt", cache=ds.DatasetCache(session, size=1)))


REFUSED = {
    "GeneratorDataset": lambda mnist, cache: numbers(),
    "batch": lambda mnist, cache: mnist().batch(2),
    "repeat": lambda mnist, cache: mnist().repeat(2),
    "shuffle": lambda mnist, cache: mnist().shuffle(2),
    "take": lambda mnist, cache: mnist().take(2),
    "filter": lambda mnist, cache: mnist().filter(lambda *_: True),
    "concat": lambda mnist, cache: mnist() + mnist(),
    "another cache": lambda mnist, cache: mnist(cache=cache),
    "not_random": lambda mnist, cache: mnist().map(ds.transforms.Compose([abs])),
    "random numbers": lambda mnist, cache: mnist().map(ds.vision.RandomHorizontalFlip()),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_cannot_be_cached(mnist, cache, cause):
    data = REFUSED[cause](mnist, cache).map(TypeCast(np.int32), cache=cache)
    with pytest.raises(RuntimeError, match=f"(?i)cache: .*{cause}"):
        values(data)
    assert cache.get_stat().num_mem_cached == 0


def test_sessions_are_listed_and_destroyed(mnist, session, cache):
    def listed():
        lines = [line.split() for line in admin("--list_sessions").splitlines()]
        return [words[2:4] for words in lines if words[:1] == [str(session)]]

    assert listed() == [["n/a", "n/a"]]
    iterator = arrays(mnist(cache=cache), 2)
    list(iterator)
    assert listed() == [["10", "n/a"]]
    assert str(session) in admin("--server_info")
    admin("-d", session)
    assert listed() == []
    with pytest.raises(RuntimeError, match=f"Session id {session} not found"):
        list(iterator)


def test_a_killed_server_is_an_error_and_can_be_started_again(mnist, folder):
    process = int(admin("--start", "-p", OTHER_PORT).split("process id")[1].split()[0])
    try:
        created = admin("-g", "-p", OTHER_PORT)
        assert created.startswith(f"Session created for server on port {OTHER_PORT}: ")
        session = int(created.split()[-1])
        with pytest.raises(RuntimeError, match="spill"):
            values(mnist(cache=ds.DatasetCache(session, spilling=True, port=OTHER_PORT)))
        iterator = arrays(mnist(cache=ds.DatasetCache(session, port=OTHER_PORT)).repeat())
        next(iterator)
    finally:
        os.kill(process, signal.SIGKILL)
    with pytest.raises(RuntimeError, match="unreachable"):
        list(iterator)
    with open(folder / f"{OTHER_PORT}.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Waits until the server is gone.
    admin("--start", "-p", OTHER_PORT)
    assert "stopped successfully" in admin("--stop", "-p", OTHER_PORT)


def test_only_its_user_can_reach_the_server(folder, monkeypatch, tmp_path):
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert stat.S_IMODE((folder / f"{PORT}.socket").stat().st_mode) == 0o600
    tmp_path.chmod(0o755)
    monkeypatch.setenv("ASCUS_CACHE_DIR", str(tmp_path))
    assert "mode 0700" in admin("--start", status=1)


def test_a_damaged_request_harms_nobody_else(folder, monkeypatch):
    monkeypatch.chdir(folder)
    for request in (
        b"\xff" * 24,
        b"short",
        np.array([6, 0, 3]).tobytes() + b"abc",
        np.array([9, 0, 2**62]).tobytes(),
    ):
        with socket.socket(socket.AF_UNIX) as client:
            client.connect(f"{PORT}.socket")
            client.sendall(request)
    assert "Session created" in admin("-g")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "No command"),
        ("--start", "already up"),
        ("--start --stop", "one command at a time"),
        ("--start -p 80", "range"),
        ("--start -w 0", "workers"),
        ("-g -h elsewhere", "local machine"),
        (f"-g -p {OTHER_PORT}", "unreachable"),
        (f"--stop -p {OTHER_PORT}", "not reachable"),
        ("-d 0", "not found"),
        ("--unknown", "--help"),
    ],
)
def test_bad_commands(arguments, message):
    assert message in admin(*arguments.split(), status=1)


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"session_id": -1}, ValueError),
        ({"size": "1"}, TypeError),
        ({"port": 80}, ValueError),
        ({"prefetch_size": 0}, ValueError),
    ],
)
def test_bad_arguments(arguments, error):
    with pytest.raises(error, match=next(iter(arguments))):
        ds.DatasetCache(**{"session_id": 1, **arguments})


def test_cache_must_be_a_dataset_cache(mnist):
    for make in (lambda: mnist(cache=1), lambda: mnist().map(abs, cache=1)):
        with pytest.raises(TypeError, match="DatasetCache"):
            make()


def test_both_commands_are_installed():
    scripts = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]["scripts"]
    assert scripts["dataset-cache"] == scripts["cache_admin"] == f"{main.__module__}:main"
