"""The guide's pages on debugging, and on watching a run."""

import io
import pdb

import mindspore
import numpy as np
import pytest
from mindspore import ParameterTuple, Tensor, load_checkpoint, ms_function, nn, ops, save_checkpoint
from mindspore.train.callback import Callback, CheckpointConfig, ModelCheckpoint

from tests.guide.helpers import LeNet, assert_close, cross_entropy, drawn, floats, model_of, momentum


def test_debug_in_pynative_mode():
    shown = io.StringIO()

    class Stopping(nn.Cell):
        def construct(self, x):
            doubled = ops.add(x, x)
            commands = io.StringIO("p doubled.asnumpy().tolist()\ncontinue\n")
            pdb.Pdb(stdin=commands, stdout=shown, nosigint=True, readrc=False).set_trace()
            return doubled + 1

    assert Stopping()(floats([1, 2])).tolist() == [3, 5]
    assert "[2.0, 4.0]" in shown.getvalue()

    conv = nn.Conv2d(3, 4, 3, stride=2)
    conv.init_parameters_data()
    x = drawn(2, 3, 6, 6)
    assert_close(ms_function(lambda x: conv(x))(x), conv(x))
    grads = ops.GradOperation(get_all=True)(lambda x, y: x * y)(
        Tensor(1, mindspore.int32), Tensor(2, mindspore.int32)
    )
    assert [(grad.item(), grad.dtype) for grad in grads] == [(2, mindspore.int32), (1, mindspore.int32)]

    with_loss = nn.WithLossCell(net := LeNet(), cross_entropy()).set_train()
    batch = drawn(4, 1, 32, 32), ops.ones(4, mindspore.int32)
    before = with_loss(*batch).item()
    momentum(net)(
        ops.GradOperation(get_by_list=True)(with_loss, ParameterTuple(net.trainable_params()))(*batch)
    )
    assert with_loss(*batch).item() < before


def test_custom_debugging_info(fashion, tmp_path, capfd, mode):
    class StopAndSave(Callback):
        def begin(self, run_context):
            run_context.original_args().last_step = 3

        def step_end(self, run_context):
            state = run_context.original_args()
            self.steps = state.cur_step_num
            if state.cur_step_num == state.last_step:
                save_checkpoint(save_obj=state.train_network, ckpt_file_name=str(tmp_path / "last.ckpt"))
                run_context.request_stop()

    class Rows(nn.Metric):
        def clear(self):
            self.count = 0

        def update(self, *inputs):
            self.count += len(self._convert_data(inputs[1]))

        def eval(self):
            return self.count

    model, data = model_of(net := LeNet(), {"rows": Rows()}), fashion("train", 5)
    model.train(2, data, callbacks=[stopper := StopAndSave()], dataset_sink_mode=False)
    assert stopper.steps == 3
    assert_close(load_checkpoint(str(tmp_path / "last.ckpt"))["fc3.weight"], net.fc3.weight, 0)
    assert model.eval(data) == model.eval(data) == {"rows": 160}

    class Printing(nn.Cell):
        def construct(self, x):
            ops.Print()("x is:", x)
            return x

    capfd.readouterr()
    Printing()(Tensor(np.array([4, 7], np.int32))).asnumpy()
    assert capfd.readouterr().out == "x is:\nTensor(shape=[2], dtype=Int32, value=[4, 7])\n"


def test_evaluate_the_model_during_training(fashion, tmp_path, mode):
    """As on the page, a checkpoint is due every two epochs; here these are 40 steps long."""
    model, test, accuracies = model_of(LeNet()), fashion("test", 10), {}

    class Evaluate(Callback):
        def epoch_end(self, run_context):
            if (epoch := run_context.original_args().cur_epoch_num) % 2 == 0:
                accuracies[epoch] = model.eval(test, dataset_sink_mode=False)["Accuracy"]

    saver = ModelCheckpoint("checkpoint_lenet", str(tmp_path), CheckpointConfig(save_checkpoint_steps=80))
    model.train(6, fashion("train", 40), callbacks=[saver, Evaluate()], dataset_sink_mode=False)
    assert {path.name for path in tmp_path.glob("*.ckpt")} == {
        f"checkpoint_lenet-{n}_40.ckpt" for n in (2, 4, 6)
    }
    assert list(accuracies) == [2, 4, 6]
    assert accuracies[6] > max(accuracies[2], 0.65)
    load_checkpoint(str(tmp_path / "checkpoint_lenet-4_40.ckpt"), net=(earlier := LeNet()))
    assert model_of(earlier).eval(test)["Accuracy"] == pytest.approx(accuracies[4])
