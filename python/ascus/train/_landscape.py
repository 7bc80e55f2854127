"""The loss over a plane of weights (Li et al., 2018): that of the training path, or one around its end."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ascus import _arguments, ops
from ascus._protobuf import message
from ascus._serialization import load_checkpoint, save_checkpoint
from ascus._serialization.arguments import FileName
from ascus._tensor import Tensor
from ascus._text_files import read_json
from ascus.train._callback import mean_loss
from ascus.train._events import SummaryRecord

_FOLDER, _METADATA = "ckpt_dir", "train_metadata.json"
_DEFAULTS: dict[str, Any] = {
    "landscape_size": 40,
    "unit": "step",
    "create_landscape": {"train": True, "result": True},
    "num_samples": 128,
    "intervals": [],
}
_FLOAT32 = 11
#: How far the plane reaches beyond the path, as a share of that.
_MARGIN = 0.3
_USUAL_POINTS = 5


def _checked(given: Mapping[str, Any]) -> dict[str, Any]:
    owner = "collect_landscape"
    for key, value in _arguments.of_type(owner, "it", given, dict).items():
        _arguments.of_type(
            owner, key, value, type(_DEFAULTS[_arguments.one_of(owner, "each key", key, *_DEFAULTS)])
        )
    settings = _DEFAULTS | dict(given)
    _arguments.number(owner, "landscape_size", settings["landscape_size"], "[3, 256]")
    _arguments.one_of(owner, "unit", settings["unit"], "step", "epoch")
    _arguments.integer(owner, "num_samples", settings["num_samples"], at_least=1)
    for key, value in settings["create_landscape"].items():
        _arguments.flag(owner, _arguments.one_of(owner, "each landscape", key, "train", "result"), value)
    for interval in settings["intervals"]:
        if len({_arguments.integer(owner, "each point", point, at_least=1) for point in interval}) < 3:
            raise ValueError(f"{owner}: each interval needs three points or more, but one is {interval}")
    return settings


class Trajectory:
    """Saves the weights at the points of the intervals; without any, at five points of the run."""

    def __init__(self, summary_dir: FileName, settings: Mapping[str, Any]) -> None:
        self._folder, self._settings = (
            os.path.join(os.path.realpath(summary_dir), _FOLDER),
            _checked(settings),
        )
        self._saved: list[int] = []

    def _intervals(self, state: Any) -> list[list[int]]:
        last = state.epoch_num * (state.batch_num if self._settings["unit"] == "step" else 1)
        usual = sorted({1 + (last - 1) * i // (_USUAL_POINTS - 1) for i in range(_USUAL_POINTS)})
        return self._settings["intervals"] or [usual]

    def note(self, state: Any, unit: str) -> None:
        point = state[f"cur_{unit}_num"]
        if unit == self._settings["unit"] and any(point in interval for interval in self._intervals(state)):
            self._save(state, str(point))
            self._saved.append(point)

    def _save(self, state: Any, name: str) -> None:
        os.makedirs(self._folder, exist_ok=True)
        save_checkpoint(state.network, os.path.join(self._folder, f"{name}.ckpt"))

    def finish(self, state: Any) -> None:
        self._save(state, "final")
        reached = [
            [point for point in interval if point in self._saved] for interval in self._intervals(state)
        ]
        settings = self._settings | {"intervals": [interval for interval in reached if len(interval) >= 3]}
        with open(os.path.join(self._folder, _METADATA), "w") as file:
            json.dump({"settings": settings, "step_per_epoch": state.batch_num}, file)


def _points(*axes: Sequence[float] | Tensor) -> bytes:
    def encoded(values: Any) -> bytes:
        array = np.asarray(values.asnumpy() if isinstance(values, Tensor) else values, "<f4")
        return message(*((1, size) for size in array.shape), (2, _FLOAT32), (3, array.tobytes()))

    return message(*enumerate(map(encoded, axes), 1))


class _Terrain:
    """A network whose trained weights are one vector."""

    def __init__(self, network: Any, loss_of: Callable[[], float], folder: str) -> None:
        self._network, self._loss_of, self._folder = network, loss_of, folder
        self.weights = network.trainable_params()

    def load(self, name: object) -> Tensor:
        """Its running statistics stay as they are in this checkpoint."""
        if not os.path.isfile(path := os.path.join(self._folder, f"{name}.ckpt")):
            raise ValueError(f"SummaryLandscape: the weights at {name} were not collected")
        load_checkpoint(path, self._network)
        return ops.cat([weight.flatten().float() for weight in self.weights])

    def loss_at(self, vector: Tensor) -> float:
        for weight, part in zip(self.weights, ops.split(vector, [x.size for x in self.weights]), strict=True):
            weight.set_data(part.reshape(weight.shape).astype(weight.dtype))
        return self._loss_of()

    def grid(self, centre: Tensor, directions: Tensor, xs: Tensor, ys: Tensor) -> bytes:
        heights = [
            [self.loss_at(centre + Tensor([x, y]) @ directions) for x in xs.tolist()] for y in ys.tolist()
        ]
        return _points(*ops.meshgrid(xs, ys), np.array(heights).tolist())

    def along_path(self, interval: Sequence[int], size: int) -> list[tuple[int, bytes]]:
        """On the two main directions of the path, around its last point."""
        path = ops.stack([self.load(point) for point in interval])
        offsets = path - path[-1]
        directions = ops.svd(offsets[:-1])[2][:, :2].T
        xs, ys = (offsets @ directions.T).T
        reach = [_MARGIN * float(each.max() - each.min()) or 1.0 for each in (xs, ys)]
        axes = (
            ops.linspace(float(x.min()) - r, float(x.max()) + r, size)
            for x, r in zip((xs, ys), reach, strict=True)
        )
        losses = [self.loss_at(weights) for weights in path]
        visited = message(*((1, point) for point in interval), (2, _points(xs, ys, losses)))
        return [
            (1, self.grid(path[-1], directions, *axes)),
            (2, visited),
            (4, _points([0], [0], losses[-1:])),
        ]

    def around_result(self, size: int) -> list[tuple[int, bytes]]:
        """On two random directions, in which each filter is as long as that of the weights."""
        centre = self.load("final")

        def direction(weight: Tensor) -> Tensor:
            if weight.ndim < 2:
                return ops.zeros(weight.size)
            filters = weight.float().flatten(start_dim=1)
            drawn = ops.randn(*filters.shape)
            return (drawn * (ops.norm(filters, dim=1) / ops.norm(drawn, dim=1))[:, None]).flatten()

        directions, axis = (
            ops.stack([ops.cat(list(map(direction, self.weights))) for _ in range(2)]),
            ops.linspace(-1, 1, size),
        )
        return [
            (4, _points([0], [0], [self.loss_at(centre)])),
            (1, self.grid(centre, directions, axis, axis)),
        ]


class SummaryLandscape:
    """Computes loss landscapes from the weights that a `SummaryCollector` with `collect_landscape` saved."""

    def __init__(self, summary_dir: FileName) -> None:
        self._summary_dir = os.path.realpath(
            _arguments.of_type("SummaryLandscape", "summary_dir", summary_dir, str, os.PathLike)
        )
        self._folder = os.path.join(self._summary_dir, _FOLDER)

    def gen_landscapes_with_multi_process(
        self,
        callback_fn: Callable[[], tuple[Any, Any, Any, Any]],
        collect_landscape: Mapping[str, Any] | None = None,
        device_ids: Sequence[int] | None = None,
        output: FileName | None = None,
    ) -> None:
        """Adds them to the summary, in this process.

        `callback_fn` returns a Model, its network, a dataset and metrics.
        """
        _arguments.of_type("SummaryLandscape", "device_ids", device_ids, list, tuple, type(None))
        if not os.path.isfile(path := os.path.join(self._folder, _METADATA)):
            raise ValueError(
                f"SummaryLandscape: {path!r} does not exist. Train with collect_landscape first."
            )
        metadata = read_json(path, "the landscape's metadata")
        settings = _checked(metadata["settings"] | dict(collect_landscape or {}))
        model, network, dataset, _ = _arguments.function("SummaryLandscape", "callback_fn", callback_fn)()
        rows = list(
            dataset.take(-(-settings["num_samples"] // dataset.get_batch_size())).create_tuple_iterator(
                num_epochs=1
            )
        )
        evaluate, position = model.eval_network.set_train(False), (model._eval_indexes or [0])[0]

        def loss() -> float:
            outputs = (evaluate(*row) for row in rows)
            return sum(
                mean_loss(x[position] if isinstance(x, tuple | list) else x) or 0.0 for x in outputs
            ) / len(rows)

        terrain, size = _Terrain(network, loss, self._folder), settings["landscape_size"]
        wanted = _DEFAULTS["create_landscape"] | settings["create_landscape"]
        made = {
            f"landscape_{number}": ("PCA", terrain.along_path(sorted(set(interval)), size))
            for number, interval in enumerate(settings["intervals"] if wanted["train"] else ())
        }
        if wanted["result"]:
            made["landscape_final"] = "Random", terrain.around_result(size)
        with SummaryRecord(output or self._summary_dir, raise_exception=True) as record:
            for name, (method, fields) in made.items():
                described = message((1, method), (2, settings["unit"]), (3, metadata["step_per_epoch"]))
                record.add_value("LANDSCAPE", name, message(*fields, (3, described)))
            record.record(0)

    def clean_ckpt(self) -> None:
        """Deletes the weights that were collected."""
        shutil.rmtree(self._folder, ignore_errors=True)
