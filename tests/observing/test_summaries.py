"""Summary operators, the collector and landscapes, as TensorBoard and MindSpore read them."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import ascus
from ascus import Tensor, _io, nn, ops
from tests.observing.nets import Net, batch, dataset, model


def board(folder="summary"):
    return EventAccumulator(
        f"{folder}/tensorboard", dict.fromkeys(("scalars", "images", "histograms", "tensors"), 0)
    ).Reload()


class Reporting(Net):
    def construct(self, x):
        ops.ImageSummary()("first", x[:1])
        ops.TensorSummary()("logits", logits := super().construct(x))
        ops.HistogramSummary()("spread", logits)
        ops.ScalarSummary()("largest", logits.max())
        return logits


def test_operators_report_only_while_a_record_is_open(mode):
    net, (x, _) = Reporting(), batch()
    assert not any(kernel.name == "host_call" for kernel in ascus.explain(net, x).graphs[0].kernels)
    with ascus.SummaryRecord("summary") as record:
        results = []
        for step in (1, 2):
            results.append(net(x * step).asnumpy())
            record.record(step)
    events = board()
    assert [(each.step, each.value) for each in events.Scalars("largest")] == [
        (1, results[0].max()),
        (2, results[1].max()),
    ]
    tensor = events.Tensors("logits")[1].tensor_proto
    assert ([dim.size for dim in tensor.tensor_shape.dim], tensor.tensor_content) == (
        [4, 3],
        results[1].tobytes(),
    )
    spread = events.Histograms("spread")[0].histogram_value
    assert (spread.num, sum(spread.bucket), spread.max) == (12, 12, results[0].max())
    assert spread.bucket_limit[-1] == pytest.approx(spread.max)
    assert (events.Images("first")[0].width, events.Images("first")[0].encoded_image_string[1:4]) == (
        6,
        b"PNG",
    )


@pytest.mark.parametrize(
    ("op", "arguments", "error"),
    [
        (ops.ScalarSummary, ("a", Tensor([1, 2])), ValueError),
        (ops.ImageSummary, ("a", Tensor([[1]])), ValueError),
        (ops.TensorSummary, ("", Tensor(1)), ValueError),
        (ops.HistogramSummary, ("a", 1), TypeError),
    ],
)
def test_wrong_values_are_refused_even_with_no_record(op, arguments, error):
    with pytest.raises(error, match=op.__name__):
        op()(*arguments)


def collect(**options):
    collector = ascus.SummaryCollector("summary", **options)
    losses = []
    note = ascus.LambdaCallback(
        on_train_step_end=lambda context: losses.append(float(context.original_args().net_outputs))
    )
    model(Reporting(), metrics={"acc"}).fit(2, dataset(), dataset(2), callbacks=[collector, note])
    return losses


def test_the_collector(mode):
    losses = collect(collect_freq=4, collect_tensor_freq=6)
    events = board()
    assert [(each.step, each.value) for each in events.Scalars("loss/auto")] == [
        (step, losses[step - 1]) for step in (1, 4, 8, 12)
    ]
    assert [each.step for each in events.Scalars("acc")] == [6, 12]
    assert [each.step for each in events.Tensors("logits")] == [1, 6, 12]
    assert [each.step for each in events.Scalars("largest")] == [1, 4, 8, 12]
    assert len(events.Tags()["histograms"]) == 5 + 1
    assert events.Images("input_data/auto")[0].width == 4 * 6
    nodes = {node.name: node for node in events.Graph().node}
    (conv,) = [node for node in nodes.values() if node.op == "Conv2D"]
    assert "/conv-Conv2d/" in conv.name
    assert len(conv.input) == 2
    assert all(name in nodes for node in nodes.values() for name in node.input)


def test_only_what_is_specified():
    collect(collect_specified_data={"histogram_regular": ".*bias"}, keep_default_action=False)
    tags = board().Tags()
    assert (tags["scalars"], tags["graph"]) == (["largest"], False)
    assert set(tags["histograms"]) == {"spread", "layers.0.bias/auto", "layers.1.bias/auto"}
    with pytest.raises(ValueError, match="collect_all"):
        ascus.SummaryCollector("summary", collect_specified_data={"collect_all": True})
    with pytest.raises(ValueError, match="only one SummaryCollector"):
        model().train(1, dataset(), [ascus.SummaryCollector("summary") for _ in range(2)])


def events_in(path):
    contents = Path(path).read_bytes()
    while contents:
        size = int.from_bytes(contents[:8], "little")
        yield contents[12 : 12 + size]
        contents = contents[16 + size :]


PEER = """
import json, sys
from mindspore.train import lineage_pb2, summary_pb2

def text(value):
    # The library's own printer fails on MindSpore's maps.
    if not hasattr(value, "ListFields"):
        return json.dumps(round(value, 6) if isinstance(value, float) else value, default=len)
    listed = [(f, x) for f, xs in value.ListFields() for x in (xs if hasattr(xs, "extend") else [xs])]
    return "".join(f.name + (" { %s} " if f.message_type else ": %s ") % text(x) for f, x in listed)

kinds = summary_pb2.Event, lineage_pb2.LineageEvent
files = zip(kinds, json.load(sys.stdin))
found = ["".join(text(kind.FromString(bytes.fromhex(x))) for x in file) for kind, file in files]
json.dump(found, open("read.json", "w"))
"""


def test_mindspore_reads_the_graph_and_the_lineage(mindspore_python):
    losses = collect(custom_lineage_data={"note": "a", "count": 3, "rate": 0.5})
    files = [
        [x.hex() for x in events_in(next(Path("summary").glob(f"*_{end}")))] for end in ("MS", "lineage")
    ]
    subprocess.run([mindspore_python, "-c", PEER], input=json.dumps(files), text=True, check=True)
    events, lineage = (" ".join(text.split()) for text in json.loads(Path("read.json").read_text()))
    assert 'op_type: "Conv2D" scope: "Default/network-WithLossCell/_backbone-Reporting/conv-Conv2d"' in events
    for part in (
        'optimizer: "Momentum" learning_rate: 0.1',
        'epoch: 2 parallel_mode: "stand_alone" device_num: 1 batch_size: 4 }',
        "train_dataset { train_dataset_size: 24",
        f'network: "Reporting" loss: {str(losses[-1])[:5]}',
        'evaluation_lineage { metric: "{\\"acc',
        'map_str { key: "note" value: "a"',
        'map_int32 { key: "count" value: 3',
        'map_double { key: "rate" value: 0.5',
        "dataset_graph { children {",
    ):
        assert part in lineage


def fields(message, *path):
    for number in path:
        message = dict(_io.fields_of(message))[number]
    return message


def test_a_landscape_has_the_losses_of_the_path_and_around_it():
    settings = {"landscape_size": 5, "unit": "epoch", "num_samples": 24, "intervals": [[1, 2, 3]]}
    collector = ascus.SummaryCollector("summary", collect_specified_data={"collect_landscape": settings})
    history = ascus.History()
    model(metrics={"loss"}).fit(3, dataset(), dataset(), callbacks=[collector, history])

    def made():
        return model(net := Net(), metrics={"loss"}), net, dataset(), {"loss": nn.Loss()}

    landscape = ascus.SummaryLandscape("summary")
    landscape.gen_landscapes_with_multi_process(made, output="land")
    path, final = (
        fields(value, 10)
        for _, value in _io.fields_of(fields(list(events_in(next(Path("land").glob("*_MS"))))[1], 5))
    )

    def floats(message, *numbers):
        return np.frombuffer(fields(message, *numbers, 3), np.float32)

    np.testing.assert_allclose(floats(path, 2, 2, 3), history.history["loss"], rtol=1e-4)
    assert floats(path, 2, 2, 1)[-1] == 0
    heights = floats(final, 1, 3).reshape(5, 5)
    assert heights[2, 2] == pytest.approx(history.history["loss"][-1], rel=1e-4)
    assert heights.max() > heights[2, 2]
    landscape.clean_ckpt()
    with pytest.raises(ValueError, match="Train with collect_landscape first"):
        landscape.gen_landscapes_with_multi_process(made)
