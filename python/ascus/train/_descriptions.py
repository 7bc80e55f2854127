"""The messages that describe a run in a summary: its graph, its settings, and its dataset."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ascus import _core, log
from ascus._compile._function import Compiled, Options
from ascus._compile._jit import _line_of
from ascus._observing import names
from ascus._protobuf import message
from ascus._tensor import Tensor
from ascus.nn import Cell
from ascus.train._callback import mean_loss

Nodes = Sequence[_core.NodeReport]


def nodes_of(network: Cell, inputs: Sequence[Any] | None = None) -> Nodes:
    """Those of the graph that it has been compiled to, or else would be for `inputs`.

    None if there is no graph.
    """
    compiled = vars(network).get("_compiled")
    traces = (
        [trace for variants in compiled.cache.variants.values() for trace in variants.traces]
        if compiled
        else []
    )
    if traces or inputs is None:
        return _core.report_nodes(traces[-1].graph) if traces else ()
    try:
        apart = Compiled(network.cls_name, _line_of(network.construct), Options())
        trace, _ = apart.trace_apart(
            network, tuple(inputs), [()] * sum(isinstance(x, Tensor) for x in inputs)
        )
    except Exception as error:
        log.warning(f"The summary has no graph, since {network.cls_name} cannot be compiled: {error}")
        return ()
    return _core.report_nodes(trace.graph)


def _full_names(nodes: Nodes) -> list[str]:
    return [f"{names.scope_of(node.source)}/{names.op_type(node.op)}-op{i}" for i, node in enumerate(nodes)]


def mindspore_graph(nodes: Nodes) -> bytes:
    """A GraphProto, in which nodes are named by number."""
    fields: list[tuple[int, bytes]] = []
    for number, (node, name) in enumerate(zip(nodes, _full_names(nodes), strict=True)):
        if node.op in ("input", "constant"):
            fields.append((3 if node.op == "input" else 5, message((1, str(number)))))
            continue
        inputs = ((1, message((1, str(each)))) for each in node.inputs)
        described = (2, str(number)), (3, names.op_type(node.op)), (4, names.scope_of(node.source)), (8, name)
        fields.append((1, message(*inputs, *described)))
    return message(*fields)


def tensorboard_graph(nodes: Nodes) -> bytes:
    """A GraphDef, in which each node has its results' types as an attribute."""
    full = _full_names(nodes)

    def described(node: _core.NodeReport, name: str) -> bytes:
        types = message((1, "types"), (2, message((2, ", ".join(node.types)))))
        return message(
            (1, name), (2, names.op_type(node.op)), *((3, full[each]) for each in node.inputs), (5, types)
        )

    return message(*((1, described(node, name)) for node, name in zip(nodes, full, strict=True)))


def _stages(dataset: Any) -> list[Any]:
    """Along its first inputs, back to the source."""
    inputs = getattr(dataset, "children", None)
    return [dataset, *(_stages(inputs[0]) if inputs else ())]


def _dataset_fields(dataset: Any, steps: int) -> tuple[bytes, int]:
    """Its path and number of rows, and its batch size."""
    source, batch = (
        _stages(dataset)[-1],
        dataset.get_batch_size() if hasattr(dataset, "get_batch_size") else 1,
    )
    path = next(
        (str(x) for key in ("dataset_dir", "dataset_files") if (x := getattr(source, key, None))), None
    )
    batch = batch if isinstance(batch, int) and batch > 0 else 1
    return message((1, path), (2, min(max(steps, 0) * batch, 2**31 - 1))), batch


def train_lineage(state: Any) -> bytes:
    optimizer = state.get("optimizer") or getattr(state.train_network, "optimizer", None)
    rate, loss, file = (
        getattr(optimizer, "learning_rate", None),
        mean_loss(state.net_outputs),
        state.latest_ckpt_file,
    )
    data, batch = _dataset_fields(state.train_dataset, state.batch_num)
    settings = message(
        (1, optimizer and type(optimizer).__name__),
        (2, np.float32(rate.item()) if isinstance(rate, Tensor) and rate.size == 1 else None),
        (3, None if state.loss_fn is None else type(state.loss_fn).__name__),
        (4, state.epoch_num),
        (5, state.parallel_mode),
        (6, state.device_number),
        (8, batch),
    )
    algorithm = message((1, type(state.network).__name__), (2, None if loss is None else np.float32(loss)))
    model = message((3, file), (4, os.path.getsize(file))) if file and os.path.isfile(file) else b""
    return message((1, settings), (2, data), (3, algorithm), (4, model))


def eval_lineage(state: Any) -> bytes:
    metrics = json.dumps(state.metrics, default=lambda x: x.tolist() if hasattr(x, "tolist") else str(x))
    return message((2, metrics), (3, _dataset_fields(state.valid_dataset, state.batch_num)[0]))


def dataset_graph(dataset: Any) -> bytes:
    name = dataset._stage_name() if hasattr(dataset, "_stage_name") else type(dataset).__name__
    parameters = message((1, message((1, "op_type"), (2, name))))
    return message(
        *((1, dataset_graph(child)) for child in getattr(dataset, "children", ())), (2, parameters)
    )


def custom_lineage(values: Mapping[str, str | int | float]) -> bytes:
    def entry(key: str, value: str | float) -> bytes:
        is_small = isinstance(value, int) and abs(value) < 2**31
        number, stored = (
            (4, value) if isinstance(value, str) else (3, int(value)) if is_small else (5, float(value))
        )
        return message((number, message((1, key), (2, stored))))

    return message(*((1, entry(key, value)) for key, value in values.items()))
