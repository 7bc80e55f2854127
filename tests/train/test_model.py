"""Model's loops, and the callbacks' view of them."""

import re

import numpy as np
import pytest

import ascus
from ascus import Tensor, nn
from ascus.dataset import GeneratorDataset
from ascus.train import Accuracy, Callback, Loss, LossMonitor, Model, TimeMonitor
from tests.train import toy

EVENTS = ["begin", "epoch_begin", "step_begin", "step_end", "epoch_end", "end"]


def on(**actions):
    """A callback that calls each `action(state)` at the event of its name."""

    def method(action):
        return lambda self, run_context: action(run_context.original_args())

    return type("Watcher", (Callback,), {event: method(action) for event, action in actions.items()})()


def recorder(seen, events):
    return on(**{event: lambda state, event=event: seen.append(event) for event in events})


def test_training_follows_the_mathematics(mode):
    model, losses = toy.model(), []
    model.train(2, toy.data(), on(step_end=lambda state: losses.append(float(state.net_outputs))))
    expected, weight, bias = toy.reference(2)
    np.testing.assert_allclose(losses, expected, rtol=1e-5)
    np.testing.assert_allclose(
        model.predict(Tensor(toy.POINTS)).asnumpy(), toy.POINTS @ weight.T + bias, atol=1e-5
    )


def test_graph_mode_runs_the_python_once_for_each_phase(mode):
    phases = []

    class Watched(nn.Dense):
        def construct(self, x):
            phases.append(self.training)
            return super().construct(x)

    toy.model(Watched(2, 3), metrics={"acc"}).fit(2, toy.data(), toy.data(4))
    assert phases == ([True, False] if mode == ascus.GRAPH_MODE else ([True] * 4 + [False] * 2) * 2)


def test_evaluation_gives_each_metric_its_part(mode):
    model = toy.model(metrics={"right": Accuracy(), "cost": Loss()})
    model.train(1, toy.data())
    _, weight, bias = toy.reference(1)
    logits = toy.POINTS @ weight.T + bias
    cost = np.mean(np.log(np.exp(logits).sum(1)) - logits[range(8), toy.LABELS])
    expected = {"right": np.mean(logits.argmax(1) == toy.LABELS), "cost": pytest.approx(cost, rel=1e-5)}
    assert model.eval(toy.data()) == expected
    assert model.eval(toy.data()) == expected


def test_evaluating_from_a_callback_does_not_disturb_training(mode):
    def trained(evaluates):
        network = nn.SequentialCell(nn.Dense(2, 3, "ones", "zeros"), nn.BatchNorm1d(3))
        model = toy.model(network, metrics={"acc"})
        model.train(2, toy.data(), on(step_end=lambda state: evaluates and model.eval(toy.data())))
        return [parameter.asnumpy().tolist() for parameter in network.get_parameters()]

    assert trained(evaluates=True) == trained(evaluates=False)


def test_a_network_may_hold_its_own_loss_and_optimizer(mode):
    network = nn.Dense(2, 3, "zeros", "zeros")
    with_loss = nn.WithLossCell(network, nn.CrossEntropyLoss())
    optimizer = nn.Momentum(network.trainable_params(), 0.1, 0.9)
    Model(with_loss, optimizer=optimizer).train(1, toy.data())
    Model(nn.TrainOneStepCell(with_loss, optimizer)).train(1, toy.data())
    np.testing.assert_allclose(network.weight.asnumpy(), toy.reference(2)[1], atol=1e-5)


def test_an_eval_network_is_read_by_positions(mode):
    class Judge(nn.Cell):
        def construct(self, x, y):
            return y, x.sum(), x

    right = np.mean(toy.POINTS.argmax(1) == toy.LABELS)
    model = Model(Judge(), eval_network=Judge(), eval_indexes=[1, 2, 0], metrics={"acc", "loss"})
    assert model.eval(toy.data()) == {"acc": right, "loss": pytest.approx(toy.POINTS.sum() / 4, rel=1e-5)}
    model = Model(Judge(), eval_network=Judge(), metrics={"acc": Accuracy().set_indexes([2, 0])})
    assert model.eval(toy.data()) == {"acc": right}


def test_events_come_in_order():
    one_pass = ["begin", "epoch_begin", "step_begin", "step_end", "epoch_end", "end"]
    model, seen = toy.model(metrics={"acc"}), []
    model.train(1, toy.data(2), recorder(seen, EVENTS))
    model.eval(toy.data(2), recorder(seen, EVENTS))
    assert seen == one_pass * 2

    training, validation = ([f"on_{phase}_{event}" for event in one_pass] for phase in ("train", "eval"))
    seen.clear()
    model.fit(1, toy.data(2), toy.data(2), callbacks=recorder(seen, training + validation))
    assert seen == training[:4] + validation + training[4:]


def test_steps_count_on_across_epochs_and_validation():
    seen = []
    watcher = on(
        on_train_step_end=lambda s: seen.append((s.mode, s.cur_epoch_num, s.cur_step_num, s.batch_num))
    )
    toy.model(metrics={"acc"}).fit(4, toy.data(4), toy.data(6), callbacks=watcher, initial_epoch=2)
    assert seen == [("train", 3, 1, 2), ("train", 3, 2, 2), ("train", 4, 3, 2), ("train", 4, 4, 2)]


@pytest.mark.parametrize(("frequency", "expected"), [(1, [1, 2, 3, 4]), (2, [2, 4]), ([1, 3], [1, 3])])
def test_validation_comes_when_asked(frequency, expected):
    results = {}
    watcher = on(on_train_epoch_end=lambda state: results.update({state.cur_epoch_num: state.eval_results}))
    toy.model(metrics={"loss"}).fit(4, toy.data(), toy.data(), frequency, watcher)
    assert [epoch for epoch, result in results.items() if result] == expected
    assert all(results[epoch]["eval_loss"] == pytest.approx(results[epoch]["loss"]) for epoch in expected)


def test_sink_size_sets_the_epoch_and_each_goes_on_from_the_last():
    losses, ends = [], []
    watcher = on(
        step_end=lambda state: losses.append(float(state.net_outputs)),
        epoch_end=lambda state: ends.append(state.cur_step_num),
    )
    toy.model().train(4, toy.data(), watcher, dataset_sink_mode=True, sink_size=3)
    assert ends == [3, 6, 9, 12]
    np.testing.assert_allclose(losses, toy.reference(3)[0], rtol=1e-5)


def test_a_stop_request_still_ends_the_epoch_and_the_run():
    class Stopper(Callback):
        def __init__(self):  # Without the base constructor, as users often write it.
            self.last = 6

        def step_end(self, run_context):
            if run_context.original_args().cur_step_num == self.last:
                run_context.request_stop()

    seen = []
    toy.model().train(5, toy.data(), [Stopper(), recorder(seen, ["step_end", "epoch_end", "end"])])
    assert seen == ["step_end"] * 4 + ["epoch_end"] + ["step_end"] * 2 + ["epoch_end", "end"]


def test_callbacks_share_notes_through_the_state():
    seen = []

    def read(state):
        seen.extend([state["note"], hasattr(state, "other")])

    toy.model().train(1, toy.data(), [on(begin=lambda state: setattr(state, "note", 7)), on(end=read)])
    assert seen == [7, False]


def test_loss_monitor_prints_the_step_within_its_epoch(capsys):
    toy.model(metrics={"acc"}).fit(2, toy.data(), toy.data(), 2, [LossMonitor(3), LossMonitor(0)])
    first, second, *results = capsys.readouterr().out.splitlines()
    losses = toy.reference(2)[0]
    assert float(first.removeprefix("epoch: 1 step: 3, loss is ")) == pytest.approx(losses[2], rel=1e-5)
    assert float(second.removeprefix("epoch: 2 step: 2, loss is ")) == pytest.approx(losses[5], rel=1e-5)
    assert len(results) == 2
    assert re.fullmatch(r"Eval result: epoch 2, metrics: \{'acc': [\d.]+\}", results[0])


def test_loss_monitor_stops_a_run_that_diverges_even_when_silent():
    with pytest.raises(ValueError, match="epoch: 1 step: 1, loss is nan"):
        toy.model(nn.Dense(2, 3, float("nan"))).train(1, toy.data(), LossMonitor(0))


def test_time_monitor_times_training_around_its_validation(capsys):
    toy.model(metrics={"acc"}).fit(1, toy.data(), toy.data(4), callbacks=TimeMonitor(data_time=True))
    number = r"(\d+\.\d{3}) ms"
    times = f"epoch time: {number}, per step time: {number}"
    match = re.fullmatch(rf"Eval {times}\nTrain {times} \(data time: {number}\)\n", capsys.readouterr().out)
    eval_epoch, eval_step, train_epoch, train_step, waited = map(float, match.groups())
    assert (eval_step, train_step) == pytest.approx((eval_epoch / 2, train_epoch / 4), abs=1e-3)
    assert train_epoch > eval_epoch
    assert train_step > waited


def three_columns():
    return GeneratorDataset([(1.0, 2, 3)], ["a", "b", "c"])


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: Model(print), TypeError, "network must be Cell"),
        (lambda: Model(nn.ReLU(), metrics={"acc"}), ValueError, "need a loss_fn"),
        (lambda: Model(nn.ReLU(), eval_network=nn.ReLU(), eval_indexes=[0]), ValueError, "eval_indexes"),
        (lambda: toy.model(metrics=["acc"]), TypeError, "set of names"),
        (lambda: toy.model(metrics={"luck"}), KeyError, "no metric named 'luck'"),
        (lambda: toy.model(amp_level="O4"), ValueError, "level of mixed precision"),
        (lambda: toy.model(loss_scale_manager=object()), TypeError, "loss_scale_manager"),
        (lambda: toy.model(speed=1), ValueError, "no argument named 'speed'"),
        (lambda: toy.model().train(0, toy.data()), ValueError, "epoch must be at least 1"),
        (lambda: toy.model().train(1, toy.data(), initial_epoch=1), ValueError, "less than epoch"),
        (lambda: toy.model().train(1, toy.data(), sink_size=0), ValueError, "sink_size"),
        (lambda: toy.model().train(1, [1]), TypeError, "expected a Dataset"),
        (lambda: toy.model().train(1, toy.data().batch(9, True)), ValueError, "dataset is empty"),
        (lambda: toy.model().train(1, three_columns()), ValueError, "has 3 columns"),
        (lambda: toy.model().train(1, toy.data(), LossMonitor), TypeError, "instance of Callback"),
        (lambda: toy.model().eval(toy.data()), ValueError, "give the Model some metrics"),
        (lambda: toy.model().fit(1, toy.data(), callbacks=on(end=print)), ValueError, "on_train_end"),
        (lambda: toy.model().predict(backend="lite"), NotImplementedError, "backend"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_is_named(call, error, cause):
    with pytest.raises(error, match=cause):
        call()
