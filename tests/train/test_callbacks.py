"""The callbacks that record, steer and rescue a run, and the ways to feed a step by hand."""

import os
import signal

import numpy as np
import pytest

import ascus
from ascus import Tensor, nn, train
from tests.train import toy


def scripted(name, values):
    """Replaces each epoch's validation with a given value."""
    remaining = iter(values)
    return train.LambdaCallback(
        on_train_epoch_end=lambda run: run.original_args().update(eval_results={name: next(remaining)})
    )


def test_history_and_the_progress_bar_follow_fit(mode, capsys):
    history = train.History()
    toy.model(metrics={"acc"}).fit(2, toy.data(), toy.data(), callbacks=[history, train.ProgressBar()])
    losses = toy.reference(2)[0]
    assert history.epoch == {"epoch": [1, 2]}
    np.testing.assert_allclose(history.history["net_output"], losses[3::4], rtol=1e-5)
    last_bar = capsys.readouterr().err.split("\r")[-1]
    for part in ("epoch 2/2", "4/4", f"loss={np.mean(losses[4:]):.4g}, acc={history.history['acc'][1]:.4g}"):
        assert part in last_bar


@pytest.mark.parametrize(
    ("options", "values", "stopped", "best"),
    [
        ({"patience": 2}, [3, 2, 2, 1, 1, 1, 0], 6, 4),
        ({"patience": 0}, [3, 2, 2, 1, 1, 1, 0], 3, 2),
        ({"patience": 2, "min_delta": 1.5}, [3, 2, 2, 1, 1, 1, 0], 3, 1),
        ({"patience": 2, "baseline": 0.5}, [3, 2, 1, 0, 0, 0, 0], 2, 2),
        ({"patience": 1, "monitor": "acc"}, [1, 2, 3, 2, 4, 5, 6], 4, 3),
    ],
)
def test_early_stopping(options, values, stopped, best):
    model, stopper = toy.model(), train.EarlyStopping(restore_best_weights=True, **options)
    model.train(7, toy.data(), [scripted(stopper.monitor, values), stopper])
    assert stopper.stopped_epoch == stopped
    np.testing.assert_allclose(model.predict_network.weight.asnumpy(), toy.reference(best)[1], atol=1e-5)


def rates_under(*callbacks, epochs):
    rates = []
    note = train.LambdaCallback(
        on_train_epoch_end=lambda run: rates.append(run.original_args().optimizer.learning_rate.item())
    )
    toy.model().train(epochs, toy.data(), [*callbacks, note])
    return pytest.approx(rates)


def test_callbacks_change_the_learning_rate(mode):
    plateau = train.ReduceLROnPlateau(factor=0.5, patience=1, cooldown=2, min_lr=0.02)
    assert rates_under(scripted("eval_loss", [1] * 7), plateau, epochs=7) == [
        0.1,
        0.05,
        0.05,
        0.025,
        0.025,
        0.02,
        0.02,
    ]
    halving = train.LearningRateScheduler(lambda rate, step: rate / 2 if step % 3 == 0 else rate)
    assert rates_under(halving, epochs=3) == [0.05, 0.025, 0.00625]


def test_a_backup_carries_a_failed_run_on(tmp_path):
    crash = train.LambdaCallback(on_train_epoch_begin=lambda run: 1 / (2 - run.original_args().cur_epoch_num))
    with pytest.raises(ZeroDivisionError):
        toy.model().train(2, toy.data(), [train.BackupAndRestore(tmp_path), crash])
    model = toy.model()
    model.train(1, toy.data(), train.BackupAndRestore(tmp_path))
    np.testing.assert_allclose(model.predict_network.weight.asnumpy(), toy.reference(2)[1], atol=1e-6)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("by_signal", [True, False])
def test_a_request_to_exit_saves_and_stops(tmp_path, by_signal):
    config, before = tmp_path / "exit.json", signal.getsignal(signal.SIGUSR1)

    def request(run):
        if run.original_args().cur_step_num == 4:
            signal.raise_signal(signal.SIGUSR1) if by_signal else config.write_text('{"GracefulExit": 1}')

    leaver = train.OnRequestExit(True, True, "toy", tmp_path, config, signal.SIGUSR1)
    toy.model().train(3, toy.data(), [train.LambdaCallback(on_train_step_begin=request), leaver])
    saved = ascus.load_checkpoint_async(tmp_path / "toy_train.ckpt", network := nn.Dense(2, 3, "zeros"))
    assert not network.weight.asnumpy().any()
    assert "moments.weight" in saved.result()
    np.testing.assert_allclose(network.weight.asnumpy(), toy.reference(1)[1], atol=1e-6)
    model = nn.GraphCell(ascus.load(tmp_path / "toy_train.mindir"))
    weights = {parameter.name: parameter.asnumpy() for parameter in model.get_parameters()}
    np.testing.assert_array_equal(weights["weight"], network.weight.asnumpy())
    assert signal.getsignal(signal.SIGUSR1) == before


def test_check_checkpoint_notices_damage(tmp_path):
    path = tmp_path / "a.ckpt"
    assert not ascus.check_checkpoint(path)
    ascus.save_checkpoint({"a": Tensor(np.zeros(64, np.float32))}, path, crc_check=True)
    assert ascus.check_checkpoint(path)
    content = path.read_bytes()
    for damaged in (content[:100], content[:100] + b"!" + content[101:]):
        os.remove(path)
        path.write_bytes(damaged)
        assert not ascus.check_checkpoint(path)


def test_steps_are_fed_by_hand(mode):
    losses = toy.reference(2)[0]
    sink = ascus.data_sink(toy.model().train_network, toy.data(), sink_size=3)
    assert [sink().item(), sink().item()] == pytest.approx([losses[2], losses[5]], rel=1e-5)

    helper = ascus.DatasetHelper(toy.data(), sink_size=3)
    step = ascus.connect_network_with_dataset(toy.model().train_network, helper)
    seen = [step(*row).item() for _ in range(2) for row in helper] + [step().item()]
    assert seen == pytest.approx(losses[:7], rel=1e-5)
    assert helper.types_shapes() == ([ascus.float32, ascus.int32], [(2, 2), (2,)])
    assert len(list(ascus.DatasetHelper(toy.data(), False, 3))) == 4


def test_build_compiles_and_trains_nothing(mode):
    model = toy.model(metrics={"acc"})
    model.build(toy.data(), toy.data())
    graph = model.train_network.get_func_graph_proto()
    assert bool(graph) == (mode == ascus.GRAPH_MODE)
    model.train(1, toy.data())
    assert model.train_network.get_func_graph_proto() == graph
    np.testing.assert_allclose(model.predict_network.weight.asnumpy(), toy.reference(1)[1], atol=1e-6)


@pytest.mark.parametrize(
    ("text", "steps", "complaint"),
    [
        ('\ufeff{"GracefulExit": 1}', 1, None),
        ('{"GracefulExit": 0}', 4, None),
        ('{"GracefulExit": "1"}', 4, "GracefulExit must be one of 0, 1"),
        ("[1]", 4, "its contents must be dict"),
        ('{"Graceful', 4, "is not JSON"),
        pytest.param("[" * 100_000, 4, "nested too deeply", id="deep"),
    ],
)
def test_a_wrong_request_to_exit_is_reported_once(tmp_path, capsys, text, steps, complaint):
    (config := tmp_path / "exit.json").write_text(text, encoding="utf-8")
    seen = []
    leaver = train.OnRequestExit(False, False, directory=tmp_path, config_file=config)
    toy.model().train(1, toy.data(), [train.LambdaCallback(on_train_step_end=seen.append), leaver])
    assert len(seen) == steps
    assert capsys.readouterr().err.count(complaint or "OnRequestExit") == bool(complaint)


@pytest.mark.parametrize("by_helper", [False, True])
def test_feeding_by_hand_says_when_its_dataset_has_failed(by_helper):
    def unreadable(x):
        raise OSError("unreadable")

    data = toy.data().map(unreadable, "x")
    helper = ascus.DatasetHelper(data, sink_size=2)
    feed = (lambda: list(helper)) if by_helper else ascus.data_sink(lambda x, y: x, data)
    with pytest.raises((OSError, RuntimeError), match="unreadable"):
        feed()
    with pytest.raises(RuntimeError, match="earlier error"):
        feed()


def test_fault_tolerance_refuses_functions_that_it_could_not_call(tmp_path):
    with pytest.raises(TypeError, match="ckpt_save_fn must be callable"):
        train.TrainFaultTolerance(tmp_path, ckpt_save_fn="save")
    with pytest.raises(NotImplementedError, match="ckpt_load_fn"):
        train.TrainFaultTolerance(tmp_path, ckpt_load_fn=print)
