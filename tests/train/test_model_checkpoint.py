"""Which files ModelCheckpoint writes and keeps, and what is in them."""

import os
import time
from types import SimpleNamespace

import numpy as np
import pytest

import ascus
from ascus.train import Callback, CheckpointConfig, ModelCheckpoint, _checkpoint
from tests.train import toy


def train(folder, epochs=2, prefix="net", before=(), **config):
    saver = ModelCheckpoint(prefix, folder, CheckpointConfig(**config))
    toy.model().train(epochs, toy.data(), [*before, saver])
    return saver


def files(folder):
    return sorted(name.removesuffix(".ckpt") for name in os.listdir(folder))


@pytest.mark.parametrize("async_save", [False, True])
def test_the_newest_files_are_kept_and_the_last_step_is_saved(async_save, tmp_path, mode):
    saver = train(tmp_path, save_checkpoint_steps=3, keep_checkpoint_max=2, async_save=async_save)
    graph = ["net-graph.meta"] if mode == ascus.GRAPH_MODE else []
    assert files(tmp_path) == ["net-2_2", "net-2_4", *graph]
    assert saver.latest_ckpt_file_name == str(tmp_path / "net-2_4.ckpt")


def test_training_resumes_exactly(tmp_path, mode):
    saver, resumed = train(tmp_path, epochs=1), toy.model()
    ascus.load_checkpoint(saver.latest_ckpt_file_name, resumed.train_network, strict_load=True)
    resumed.train(2, toy.data(), initial_epoch=1)
    np.testing.assert_allclose(resumed.predict_network.weight.asnumpy(), toy.reference(2)[1], atol=1e-5)


def test_a_later_run_leaves_an_earlier_one_alone(tmp_path):
    for prefix in ["net", "net", "network", "net"]:
        train(tmp_path, epochs=1, prefix=prefix, keep_checkpoint_max=1)
    assert files(tmp_path) == ["net-1_4", "net_1-1_4", "net_2-1_4", "network-1_4"]


def test_one_callback_serves_several_runs(tmp_path):
    saver, model = ModelCheckpoint("net", tmp_path, CheckpointConfig(4, keep_checkpoint_max=1)), toy.model()
    for _ in range(3):
        model.train(1, toy.data(), saver)
    assert files(tmp_path) == ["net-1_4"]
    assert ascus.load_checkpoint(saver.latest_ckpt_file_name)["global_step"].item() == 12


def test_validation_saves_nothing(tmp_path):
    saver = ModelCheckpoint("net", tmp_path, CheckpointConfig(2))
    toy.model(metrics={"acc"}).fit(2, toy.data(4), toy.data(), callbacks=saver)
    assert files(tmp_path) == ["net-1_2", "net-2_2"]


@pytest.fixture
def slow_steps(monkeypatch):
    """A callback that makes each step seem to take 25 seconds."""
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(_checkpoint, "time", clock)

    class Tick(Callback):
        def step_end(self, run_context):
            clock.monotonic = lambda: 25 * run_context.original_args().cur_step_num

    return Tick()


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({"save_checkpoint_steps": 0, "save_checkpoint_seconds": 60}, ["1_3", "2_2", "2_4"]),
        ({"save_checkpoint_steps": 4, "save_checkpoint_seconds": 1}, ["1_4", "2_4"]),
        ({"keep_checkpoint_max": 0, "keep_checkpoint_per_n_minutes": 1}, ["1_1", "1_4", "2_3", "2_4"]),
        ({"keep_checkpoint_max": 1, "keep_checkpoint_per_n_minutes": 1}, ["2_4"]),
    ],
)
def test_time_rules_apply_unless_a_count_is_given(config, expected, tmp_path, slow_steps):
    train(tmp_path, before=[slow_steps], **config)
    assert files(tmp_path) == [f"net-{step}" for step in expected]


def test_a_chosen_network_is_saved_with_the_appended_info(tmp_path):
    info = ["epoch_num", {"step_num": 100, "note": "fine"}]
    saver = train(tmp_path, saved_network=ascus.nn.Dense(1, 1), append_info=info, crc_check=True)
    values = ascus.load_checkpoint(saver.latest_ckpt_file_name)
    assert list(values) == ["weight", "bias", "epoch_num", "step_num", "note"]
    assert (values["epoch_num"].item(), values["step_num"].item(), values["note"]) == (2, 108, "fine")
    assert b"crc_num" in (tmp_path / "net-2_4.ckpt").read_bytes()


def test_names_may_be_functions_of_the_state(tmp_path):
    def folder(state):
        return tmp_path / f"epoch{state.cur_epoch_num}"

    train(
        folder,
        prefix=lambda state: f"step{state.cur_step_num}",
        save_checkpoint_steps=2,
        keep_checkpoint_max=1,
    )
    assert (files(tmp_path / "epoch1"), files(tmp_path / "epoch2")) == (
        ["step2", "step4"],
        ["step6", "step8"],
    )


@pytest.mark.parametrize(
    ("wanted", "expected"), [(True, ["net-1_2", "net-1_3_breakpoint"]), (False, ["net-1_2"])]
)
def test_an_error_saves_a_breakpoint_on_request(wanted, expected, tmp_path):
    class Failure(Callback):
        def step_end(self, run_context):
            if run_context.original_args().cur_step_num == 3:
                raise KeyError("lost")

    with pytest.raises(KeyError, match="lost"):
        train(
            tmp_path,
            before=[Failure()],
            save_checkpoint_steps=2,
            keep_checkpoint_max=1,
            exception_save=wanted,
        )
    assert files(tmp_path) == expected


def test_an_old_file_stays_until_its_successor_is_written(tmp_path):
    class Obstacle(Callback):
        def step_end(self, run_context):
            if run_context.original_args().cur_step_num == 2:
                (tmp_path / "net-1_2.ckpt").mkdir()

    with pytest.raises(IsADirectoryError):
        train(tmp_path, before=[Obstacle()], keep_checkpoint_max=1)
    assert ascus.load_checkpoint(tmp_path / "net-1_1.ckpt")["global_step"].item() == 1


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: CheckpointConfig(-1), ValueError, "save_checkpoint_steps"),
        (lambda: CheckpointConfig(0, keep_checkpoint_max=None), ValueError, "cannot all be 0"),
        (lambda: CheckpointConfig(append_info=["luck"]), ValueError, "not 'luck'"),
        (lambda: CheckpointConfig(append_info=[{"when": time}]), TypeError, "'when' must be"),
        (lambda: CheckpointConfig(enc_key=bytes(5)), ValueError, "16, 24 or 32"),
        (lambda: CheckpointConfig(format="zip"), ValueError, "format"),
        (lambda: CheckpointConfig(remove_redundancy=1), TypeError, "remove_redundancy"),
        (lambda: ModelCheckpoint("a/b"), ValueError, "without '/'"),
        (lambda: ModelCheckpoint(config={}), TypeError, "must be a CheckpointConfig"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_setting_is_named(call, error, cause):
    with pytest.raises(error, match=cause):
        call()
