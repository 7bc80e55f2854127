"""Settings: bad samples, debug mode, and files of settings."""

import gc
import json
import sys
import threading
import weakref

import numpy as np
import pytest

from ascus import dataset as ds
from ascus import log
from ascus.dataset import config
from ascus.dataset.config import ErrorSamplesMode
from ascus.dataset.transforms import TypeCast
from tests.dataset.helpers import arrays, epochs, numbers, values


@pytest.fixture
def warnings(monkeypatch):
    logged = []
    monkeypatch.setattr(log, "warning", logged.append)
    return logged


@pytest.mark.parametrize(
    ("name", "default", "other", "bad"),
    [
        ("seed", 5489, 7, -1),
        ("prefetch_size", 16, 2, 0),
        ("auto_num_workers", False, True, 1),
        ("auto_offload", False, True, 1),
        ("autotune_interval", 0, 30, -1),
        ("callback_timeout", 60, 5, 0),
        ("debug_mode", False, True, 1),
        ("enable_autotune", False, True, 1),
        ("enable_shared_mem", True, False, 1),
        ("enable_watchdog", True, False, 1),
        ("error_samples_mode", ErrorSamplesMode.RETURN, ErrorSamplesMode.SKIP, 1),
        ("fast_recovery", True, False, 1),
        ("monitor_sampling_interval", 1000, 10, 0),
        ("multiprocessing_start_method", "fork", "spawn", "forkserver"),
        ("multiprocessing_timeout_interval", 300, 5, 0),
        ("numa_enable", False, True, 1),
    ],
)
def test_settings_are_kept_and_checked(name, default, other, bad, warnings):
    get, choose = getattr(config, f"get_{name}"), getattr(config, f"set_{name}")
    assert get() == default
    choose(other)
    with pytest.raises((TypeError, ValueError), match=f"set_{name}"):
        choose(bad)
    assert get() == other
    assert len(warnings) == (name == "enable_autotune")


def test_iterator_mode_is_kept():
    config.set_iterator_mode(parallel_convert=True)
    assert config.get_iterator_mode() == {"do_copy": False, "parallel_convert": True}


def test_only_the_cpu_decodes_video():
    config.set_video_backend("CPU")
    with pytest.raises(NotImplementedError, match="only on the CPU"):
        config.set_video_backend("Ascend")


def test_load(tmp_path, warnings):
    file = tmp_path / "settings.json"
    file.write_text(json.dumps({"numParallelWorkers": 5, "opConnectorSize": 4, "seed": 9, "logFilePath": ""}))
    config.load(file)
    assert "logFilePath" in warnings[0]
    file.write_text(json.dumps({"numParallelWorkers": 6, "seed": -1}))
    with pytest.raises(RuntimeError, match=r"settings\.json.*seed"):
        config.load(file)
    assert (config.get_num_parallel_workers(), config.get_prefetch_size(), config.get_seed()) == (5, 4, 9)


def test_load_refuses_endless_nesting(tmp_path):
    (file := tmp_path / "settings.json").write_text("[" * 200_000)
    with pytest.raises(RuntimeError, match="is not JSON"):
        config.load(file)


def unless_multiple_of_three(n):
    return n if n % 3 else 1 // 0


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize(
    ("mode", "expected"),
    [(ErrorSamplesMode.SKIP, [[1, 2, 4], [5]]), (ErrorSamplesMode.REPLACE, [[1, 1, 2], [2, 4, 5], [5]])],
)
def test_bad_samples(mode, expected, workers, warnings):
    config.set_error_samples_mode(mode)
    data = numbers(7).map(unless_multiple_of_three, num_parallel_workers=workers).map(TypeCast(np.int8))
    assert values(data.batch(3)) == expected
    assert len(warnings) == 3
    assert all("unless_multiple_of_three failed: ZeroDivisionError" in warning for warning in warnings)


def test_errors_of_built_in_transforms_are_skipped_too(warnings):
    config.set_error_samples_mode(ErrorSamplesMode.SKIP)
    images = ds.GeneratorDataset([np.ones(3, np.uint8), np.ones((2, 2), np.uint8)], "image")
    assert values(images.map(ds.vision.Resize((1, 1)))) == [[[1]]]
    assert "Resize" in warnings[0]


def test_an_error_in_python_names_the_file(tmp_path, warnings):
    (tmp_path / "cats").mkdir()
    (tmp_path / "cats/bad.jpg").write_bytes(b"junk")
    data = ds.ImageFolderDataset(str(tmp_path)).map(lambda contents: 1 // 0, "image")
    with pytest.raises(RuntimeError, match=r"ZeroDivisionError.*cats/bad\.jpg"):
        values(data)
    config.set_error_samples_mode(ErrorSamplesMode.SKIP)
    assert values(data) == []
    assert "cats/bad.jpg" in warnings[0]


def test_a_replacement_is_a_copy(warnings):
    config.set_error_samples_mode(ErrorSamplesMode.REPLACE)
    data = numbers(5).map(unless_multiple_of_three).map(lambda n: np.add(n, 10, out=n))
    assert values(data) == [11, 11, 12, 12, 14]


def test_skipped_errors_are_not_kept(warnings):
    class BadSampleError(Exception):
        def __init__(self):
            alive.add(self)

    def fail(n):
        raise BadSampleError

    alive = weakref.WeakSet()
    config.set_error_samples_mode(ErrorSamplesMode.SKIP)
    iterator = arrays(numbers(20).map(fail), epochs=-1)
    assert list(iterator) == []
    gc.collect()
    assert (len(warnings), len(alive)) == (20, 0)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: numbers(1).map(unless_multiple_of_three), RuntimeError, "failed on all 1 rows"),
        (lambda: numbers().map(lambda n: (n, n)), RuntimeError, "gave 2 columns"),
        (lambda: numbers().map(lambda n: sys.exit(3)), SystemExit, "3"),
        (lambda: ds.GeneratorDataset([1, None], "n").map(abs), RuntimeError, "the source"),
    ],
)
def test_what_is_never_tolerated(make, error, message, warnings):
    config.set_error_samples_mode(ErrorSamplesMode.REPLACE)
    with pytest.raises(error, match=message):
        values(make())


def test_debug_mode_runs_on_the_calling_thread_and_only_on_demand(capsys):
    threads = []
    config.set_debug_mode(True)
    data = numbers().map(
        [TypeCast(np.int8), lambda n: (threads.append(threading.get_ident()), [n])[1]], None, None, 4
    )
    assert next(arrays(data.batch(1)))[0].tolist() == [[0]]
    assert (threads, config.get_seed()) == ([threading.get_ident()], 1)
    assert capsys.readouterr().out.splitlines() == [
        "[Dataset debugger] The input of TypeCast:",
        "Column 0: int64 ()",
        "[Dataset debugger] The output of TypeCast:",
        "Column 0: int8 ()",
        "[Dataset debugger] The output of <lambda>:",
        "Column 0: list",
    ]


def test_debug_mode_gives_the_same_rows_and_errors():
    seen = []

    class Collector(ds.debug.DebugHook):
        def compute(self, columns):
            seen.append((self.prev_op_name, int(columns[0])))

    config.set_seed(3)
    data = numbers(shuffle=True).map(np.negative).shuffle(3).batch(4)
    expected = epochs(data, 2)
    config.set_debug_mode(True, [Collector()])
    assert epochs(data, 2) == expected
    assert seen[1] == ("negative", -seen[0][1])
    iterator = arrays(numbers().map(unless_multiple_of_three))
    for _ in range(2):
        with pytest.raises(RuntimeError, match="ZeroDivisionError"):
            next(iterator)
