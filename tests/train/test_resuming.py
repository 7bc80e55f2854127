"""A run that is stopped and resumed, or whose batches are cut up, is the same run."""

import numpy as np
import pytest

import ascus
from ascus import Tensor, amp, boost, nn, ops, train
from ascus.dataset import GeneratorDataset
from tests.train import toy

pytestmark = [pytest.mark.usefixtures("mode"), pytest.mark.filterwarnings("error::ascus.FallbackWarning")]


def values(cell):
    return {parameter.name: parameter.asnumpy().tobytes() for parameter in cell.get_parameters()}


def fresh(is_mixed):
    """What a new process would build: shuffled data, and a network with statistics and dropout."""
    ascus.set_seed(3)
    network = nn.SequentialCell(nn.Dense(2, 8), nn.BatchNorm1d(8), nn.Dropout(p=0.3), nn.Dense(8, 3))
    optimizer = nn.Adam(network.trainable_params(), [0.05 * 0.9**step for step in range(16)])
    options = {"amp_level": "O2", "loss_scale_manager": amp.DynamicLossScaleManager(2**17, 2, 3)}
    data = GeneratorDataset(list(zip(toy.POINTS, toy.LABELS, strict=True)), ["x", "y"], shuffle=True).batch(2)
    return train.Model(network, nn.CrossEntropyLoss(), optimizer, **options if is_mixed else {}), data


@pytest.mark.parametrize(("is_mixed", "sink_size"), [(False, -1), (True, 3)])
def test_resuming_is_bit_identical(tmp_path, is_mixed, sink_size):
    sink = {"dataset_sink_mode": True, "sink_size": sink_size}
    unbroken, data = fresh(is_mixed)
    unbroken.train(4, data, **sink)

    stopped, data = fresh(is_mixed)
    saver = train.ModelCheckpoint("run", tmp_path, train.CheckpointConfig(100, append_info=["random_state"]))
    stopped.train(2, data, saver, **sink)
    assert values(stopped.train_network) != values(unbroken.train_network)

    resumed, data = fresh(is_mixed)
    ascus.load_checkpoint(saver.latest_ckpt_file_name, resumed.train_network)
    resumed.train(4, data, initial_epoch=2, **sink)
    assert values(resumed.train_network) == values(unbroken.train_network)


def test_loading_rewinds_an_op_that_first_drew_after_the_save(tmp_path):
    def draw():
        return ops.standard_normal((3,), seed=7654321 + ascus.get_context("mode")).tolist()

    model, data = fresh(False)
    saver = train.ModelCheckpoint("run", tmp_path, train.CheckpointConfig(100, append_info=["random_state"]))
    model.train(1, data, saver)
    first = draw()
    ascus.load_checkpoint(saver.latest_ckpt_file_name, model.train_network)
    assert draw() == first != draw()


def by_cell(with_loss, optimizer, x, y):
    nn.TrainOneStepCell(nn.GradAccumulationCell(with_loss, 4), optimizer, sens=0.25)(x, y)


def by_interleaving(with_loss, optimizer, x, y):
    nn.TrainOneStepCell(nn.MicroBatchInterleaved(with_loss, 4), optimizer, sens=0.25)(x, y)


def by_boost(with_loss, optimizer, x, y):
    accumulate = boost.GradientAccumulation(4, optimizer)
    for part in zip(x.chunk(4), y.chunk(4), strict=True):
        accumulate(*ascus.value_and_grad(with_loss, None, optimizer.parameters)(*part))


def by_hand(with_loss, optimizer, x, y):
    totals = optimizer.parameters.clone("sum", "zeros")
    gradients = nn.ForwardValueAndGrad(with_loss, optimizer.parameters, get_by_list=True)
    add = ops.partial(boost.grad_accumulation.gradient_accumulation_op, 4)
    for part in zip(x.chunk(4), y.chunk(4), strict=True):
        ops.HyperMap()(add, totals, gradients(*part)[1])
    optimizer(totals)


@pytest.mark.parametrize("accumulate", [by_cell, by_interleaving, by_boost, by_hand])
def test_four_micro_batches_equal_one_large_batch(accumulate):
    def trained(step):
        network = nn.Dense(2, 3, "ones", "zeros")
        with_loss = nn.WithLossCell(network, nn.CrossEntropyLoss())
        optimizer = nn.Momentum(network.trainable_params(), 0.5, 0.9)
        for _ in range(2):
            step(with_loss, optimizer, Tensor(toy.POINTS), Tensor(toy.LABELS))
        return network.weight.asnumpy()

    whole = trained(lambda with_loss, optimizer, x, y: nn.TrainOneStepCell(with_loss, optimizer)(x, y))
    assert np.abs(whole - 1).max() > 0.1
    np.testing.assert_allclose(trained(accumulate), whole, atol=1e-6)


def test_accumulation_starts_afresh_after_each_update():
    network = nn.Dense(1, 1, "zeros", has_bias=False)
    accumulate = boost.GradientAccumulation(2, nn.SGD(network.trainable_params(), 1.0))
    seen = []
    for gradient in (1.0, 3.0, 5.0, 7.0):
        accumulate(Tensor(0.0), (Tensor([[gradient]]),))
        seen.append(network.weight.item())
    assert seen == [0, -2, -2, -8]


def test_a_batch_that_cannot_be_cut_is_named():
    with pytest.raises(ValueError, match="into 3 equal parts"):
        nn.GradAccumulationCell(nn.ReLU(), 3)(Tensor(toy.POINTS))


@pytest.mark.parametrize("sink_size", [-1, 3])
@pytest.mark.parametrize(
    ("repeated", "epochs"),
    [
        (lambda data: data.repeat(), 1),
        (lambda data: data.repeat().repeat(2), 1),
        (lambda data: data.repeat().map(lambda x: x, "x"), 1),
        (lambda data: data.repeat().take(6), 3),
    ],
    ids=["endless", "twice", "mapped", "cut"],
)
def test_a_run_on_a_repeated_dataset_resumes_at_its_row(tmp_path, repeated, epochs, sink_size):
    def trained(last_step, *callbacks):
        def stop_at_the_last(run):
            if run.original_args().cur_step_num == last_step:
                run.request_stop()

        model, data = fresh(is_mixed=False)
        callbacks = [*callbacks, train.LambdaCallback(on_train_step_end=stop_at_the_last)]
        model.train(epochs if sink_size < 0 else 5, repeated(data), callbacks, True, sink_size)
        return values(model.train_network)

    trained(10, train.Resumable(tmp_path))
    assert trained(14, train.Resumable(tmp_path)) == trained(14)


@pytest.mark.parametrize("epochs", [1, 2, 3])
def test_a_run_that_is_past_its_last_epoch_takes_no_step(tmp_path, epochs):
    finished, again = toy.model(), toy.model()
    finished.train(4, toy.data(), train.Resumable(tmp_path))
    again.train(epochs, toy.data(), train.Resumable(tmp_path))
    assert values(again.train_network) == values(finished.train_network)
