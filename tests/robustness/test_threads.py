"""Threads that train networks of their own."""

import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ascus
from ascus import Parameter, Tensor, _io, _parameter, mint, nn, ops, train
from ascus._serialization.random_state import random_state
from tests.robustness.models import WAYS, trained
from tests.train import toy


@pytest.fixture(autouse=True)
def _frequent_switches():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(usual)


def on_threads(work, count=8):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(work, range(count)))


@pytest.mark.parametrize("way", [*WAYS, "each of them"])
def test_eight_threads_get_the_bits_that_they_get_alone(way):
    ways = [way if way in WAYS else WAYS[i % len(WAYS)] for i in range(8)]
    together = on_threads(lambda i: trained(i, ways[i]))
    assert together == [trained(i, ways[i]) for i in range(8)]


@pytest.mark.parametrize(("seed", "draw"), [(ascus.set_seed, ops.rand), (ascus.manual_seed, mint.rand)])
def test_a_thread_with_no_seed_follows_the_last_one(seed, draw):
    def draws(number):
        seed(number)
        return [draw(2).tolist(), *(on_threads(lambda _: draw(2).tolist(), 1)[0] for _ in range(2))]

    first = draws(1)
    assert draws(1) == first
    assert len({tuple(pair) for pair in first + draws(2)}) == 6


def test_a_seed_reaches_a_function_that_an_ended_thread_compiled():
    draw = ascus.jit(lambda: ops.rand(2))
    on_threads(lambda _: draw(), 1)
    series = []
    for _ in range(2):
        ascus.set_seed(4)
        series.append([draw().tolist(), draw().tolist()])
    assert series[0] == series[1]
    assert series[0][0] != series[0][1]


def test_each_model_learns_and_saves_what_it_would_alone(mode, tmp_path):
    def work(i):
        config = train.CheckpointConfig(async_save=True, append_info=["random_state"])
        saver = train.ModelCheckpoint("toy", tmp_path / str(i), config)
        toy.model().train(2, toy.data(), saver)
        assert (tmp_path / str(i) / "toy-2_4.ckpt").exists()
        return ascus.load_checkpoint(saver.latest_ckpt_file_name)["weight"].asnumpy()

    for weight in on_threads(work):
        np.testing.assert_allclose(weight, toy.reference(2)[1], atol=1e-6)


@pytest.mark.parametrize("compiles", [False, True])
@pytest.mark.parametrize("draw", [ops.rand, mint.rand])
def test_no_two_threads_draw_the_same_numbers(draw, compiles):
    def work(_):
        def sums_of_many():
            return draw(4, 1 << 12).sum(1)

        function = ascus.jit(sums_of_many, fullgraph=True) if compiles else sums_of_many
        return [tuple(function().tolist()) for _ in range(200)]

    draws = on_threads(work)
    assert len({draw for some in draws for draw in some}) == 8 * 200


@pytest.mark.parametrize("use", ["draw", "save"])
def test_random_state_is_usable_while_another_thread_traces_a_draw(use):
    has_drawn, is_done = threading.Event(), threading.Event()
    dropout, ones = nn.Dropout(p=0.5).set_train(), ops.ones(256)

    def traced(x):
        dropped = nn.Dropout(p=0.5).set_train()(x)
        has_drawn.set()
        is_done.wait(0.3)
        return dropped

    with ThreadPoolExecutor(1) as pool:
        compiled = pool.submit(ascus.jit(traced), ones)
        assert has_drawn.wait(30)
        if use == "draw":
            assert set(dropout(ones).tolist()) == {0, 2}
        else:
            assert json.loads(random_state())["streams"]
        is_done.set()
        assert set(compiled.result().tolist()) == {0, 2}


def test_a_failed_background_save_is_raised_only_in_its_own_thread(tmp_path):
    ascus.save_checkpoint(nn.Dense(1, 1), tmp_path / "no/net", async_save=True)
    on_threads(lambda _: ascus.save_checkpoint(nn.Dense(1, 1), tmp_path / "other"), 1)
    assert (tmp_path / "other.ckpt").exists()
    with pytest.raises(FileNotFoundError, match=r"no/net\.ckpt"):
        ascus.save_checkpoint(nn.Dense(1, 1), tmp_path / "net")


def test_a_load_waits_for_the_save_of_another_thread(tmp_path, monkeypatch):
    may_write, write = threading.Event(), _io.write_checkpoint
    monkeypatch.setattr(_io, "write_checkpoint", lambda *args: may_write.wait(30) and write(*args))
    ascus.save_checkpoint({"w": Tensor([1.0])}, tmp_path / "net", async_save=True)
    pending = ascus.load_checkpoint_async(tmp_path / "net.ckpt")
    may_write.set()
    assert pending.result()["w"].tolist() == [1.0]


def test_parameters_are_listed_while_other_threads_make_more():
    def work(_):
        own = []
        for _ in range(100):
            own.append(Parameter(Tensor(0.0)))
            assert id(own[-1]) in map(id, _parameter.living())

    on_threads(work)


def test_a_run_off_the_main_thread_is_resumable_but_hears_no_signal(tmp_path, capsys):
    on_threads(lambda _: toy.model().train(1, toy.data(), train.Resumable(tmp_path)), 1)
    assert [path.name for path in tmp_path.iterdir()] == ["step_4-rank_0_of_1.ckpt"]
    assert "only a run on the main thread hears signal" in capsys.readouterr().err
