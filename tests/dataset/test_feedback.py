"""Pipelines that tell of their progress, or wait for their consumer."""

import threading

import numpy as np
import pytest

import ascus
from ascus import dataset as ds
from ascus import log, nn
from tests.dataset.helpers import arrays, epochs, numbers, table, values


class Policy:
    def __init__(self):
        self.level = 0

    def __call__(self, _):
        return self.level

    def update(self, level):
        self.level = level


@pytest.mark.parametrize("workers", [1, 4])
@pytest.mark.parametrize(
    "extend",
    [
        lambda d: d,
        lambda d: d.batch(4),
        lambda d: d.batch(4, drop_remainder=True).repeat(2),
        lambda d: d.batch(lambda info: info.get_batch_num() + 1).map(ds.transforms.TypeCast(np.int32)),
        lambda d: d.skip(1).filter(lambda n: True, None, 2).padded_batch(2, False, 2, {}),
    ],
)
def test_each_batch_sees_the_update_before_it(extend, workers):
    policy = Policy()
    data = extend(numbers(10).sync_wait("policy", callback=policy.update).map(policy, None, None, workers))
    iterator, step = arrays(data, 2), 0
    for _ in range(2):
        for [levels] in iterator:
            assert np.all(levels == step)
            step += 1
            data.sync_update("policy", data=step)
    assert step == 2 * len(data)


def test_an_update_may_release_several_batches():
    policy = Policy()
    data = numbers(6).sync_wait("policy", 2, policy.update).map(policy)
    iterator = arrays(data)
    assert [next(iterator), next(iterator)] == [[0], [0]]
    data.sync_update("policy", 4, data=7)
    assert list(iterator) == [[7]] * 4


def test_queries_do_not_wait():
    data = numbers(6).sync_wait("policy").filter(bool).batch(2)
    assert (len(data), data.output_shapes(estimate=True)) == (3, [[None]])


def test_a_forgotten_update_is_a_warning(monkeypatch):
    warnings = []
    monkeypatch.setattr(log, "warning", warnings.append)
    monkeypatch.setattr(ds.config._settings, "callback_timeout", 0.05)
    assert values(numbers(3).sync_wait("policy")) == [0, 1, 2]
    assert len(warnings) == 1
    assert "sync_update('policy')" in warnings[0]


def test_a_slow_consumer_is_still_waited_for(monkeypatch):
    monkeypatch.setattr(ds.config._settings, "callback_timeout", 0.2)
    policy = Policy()
    data = numbers(2).sync_wait("policy", callback=policy.update).map(policy)
    iterator = arrays(data)
    next(iterator)
    threading.Event().wait(0.3)
    data.sync_update("policy", data=5)
    assert next(iterator) == [5]


def test_leaving_a_waiting_pipeline_ends_its_thread():
    ended = threading.Event()

    class Witness:
        def __del__(self):
            ended.set()

    local = threading.local()

    def rows():
        local.witness = Witness()
        yield from range(9)

    for _ in arrays(ds.GeneratorDataset(rows, "n").sync_wait("policy")):
        break
    assert ended.wait(30)


@pytest.mark.parametrize(
    ("extend", "message"),
    [
        (lambda d: d.sync_wait("policy"), "already in use"),
        (lambda d: d.shuffle(2), "shuffle before"),
        (lambda d: d.sync_update("other"), "no condition 'other'"),
        (lambda d: d.sync_update("policy", 0), "num_batch"),
    ],
)
def test_misuse_of_conditions(extend, message):
    with pytest.raises(RuntimeError, match=message):
        extend(numbers().sync_wait("policy").batch(2))


def test_callback_events():
    events = []
    names = ("ds_begin", "ds_epoch_begin", "ds_step_begin", "ds_step_end", "ds_epoch_end")
    methods = {name: lambda self, now, name=name: events.append((name[3:], *now)) for name in names}
    data = numbers(2).map(abs, callbacks=type("Recorder", (ds.DSCallback,), methods)(3)).repeat(2)
    assert (data.output_shapes(), events) == ([[]], [])
    assert epochs(data, 2) == [[0, 1, 0, 1]] * 2
    assert events[:8] == [
        ("begin", 0, 0, 0),
        ("epoch_begin", 1, 0, 0),
        ("step_begin", 1, 1, 1),
        ("step_end", 1, 1, 1),
        ("step_begin", 1, 4, 4),
        ("step_end", 1, 4, 4),
        ("epoch_end", 1, 4, 4),
        ("epoch_begin", 2, 0, 4),
    ]
    assert events[-1] == ("epoch_end", 2, 4, 8)


def test_a_row_sees_what_its_callback_did():
    policy = Policy()

    class Stepper(ds.DSCallback):
        def ds_step_begin(self, now):
            policy.update(now.cur_step_num)

    assert values(numbers(4).map(policy, None, None, 3, callbacks=[Stepper()]).batch(2)) == [[1, 2], [3, 4]]


class Follower(ds.WaitedDSCallback):
    def __init__(self, policy):
        super().__init__(step_size=2)
        self.policy = policy
        self.epochs = []

    def sync_step_begin(self, train_run_context, ds_run_context):
        self.policy.update(train_run_context.original_args().cur_step_num)

    def sync_epoch_begin(self, train_run_context, ds_run_context):
        self.epochs.append(ds_run_context.cur_epoch_num)


@pytest.mark.parametrize(("drop_remainder", "steps"), [(False, 6), (True, 4)])
def test_a_waited_callback_follows_training(drop_remainder, steps):
    seen = []

    class Recorder(nn.Cell):
        def construct(self, levels):
            seen.append(set(levels.asnumpy().tolist()))
            return levels

    follower = Follower(policy := Policy())
    data = numbers(5).map(policy, callbacks=follower).batch(2, drop_remainder)
    ascus.Model(Recorder()).train(2, data, callbacks=follower)
    assert seen == [{step} for step in range(steps)]
    assert follower.epochs == [2]


def test_a_waited_callback_that_training_lacks_is_an_error(monkeypatch):
    monkeypatch.setattr(ds.config._settings, "callback_timeout", 0.05)
    with pytest.raises(RuntimeError, match=r"Give this Follower to Model\.train"):
        table(numbers(5).map(abs, callbacks=Follower(Policy())))
