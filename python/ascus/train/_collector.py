"""A callback that writes a run's summaries."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, Self

from ascus import _arguments
from ascus._serialization.arguments import FileName
from ascus._tensor import Tensor
from ascus.train import _descriptions
from ascus.train._callback import Callback, RunContext, mean_loss
from ascus.train._events import SummaryRecord
from ascus.train._landscape import Trajectory

_SWITCHES = tuple(
    f"collect_{what}"
    for what in ("metric", "graph", "train_lineage", "eval_lineage", "input_data", "dataset_graph")
)
_USUAL_HISTOGRAMS, _USUAL_TENSOR_STEPS = 5, 20


class SummaryCollector(Callback):
    """Records at the first step and every `collect_freq`-th: the loss, images, weights and summary ops.

    It also records the graph, the dataset's stages, the run's settings and, after evaluation, the metrics.
    `collect_specified_data` switches each on or off, such as `{"collect_graph": False}`. Its
    `histogram_regular` picks the weights by name, in place of the first five, and `collect_landscape`
    prepares for `SummaryLandscape`.
    """

    def __init__(
        self,
        summary_dir: FileName,
        collect_freq: int = 10,
        num_process: int = 32,
        collect_specified_data: Mapping[str, Any] | None = None,
        keep_default_action: bool = True,
        custom_lineage_data: Mapping[str, str | int | float] | None = None,
        collect_tensor_freq: int | None = None,
        max_file_size: int | None = None,
        export_options: Mapping[str, Any] | None = None,
    ) -> None:
        owner = "SummaryCollector"
        self._frequency = _arguments.integer(owner, "collect_freq", collect_freq, at_least=1)
        self._tensor_frequency = collect_tensor_freq
        if collect_tensor_freq is not None:
            _arguments.integer(owner, "collect_tensor_freq", collect_tensor_freq, at_least=1)
        given = _arguments.of_type(owner, "collect_specified_data", collect_specified_data, dict, type(None))
        is_usual = _arguments.flag(owner, "keep_default_action", keep_default_action) or given is None
        given = given or {}
        for key in given:
            _arguments.one_of(owner, "each key", key, *_SWITCHES, "histogram_regular", "collect_landscape")
        self._wanted = {key for key in _SWITCHES if _arguments.flag(owner, key, given.get(key, is_usual))}
        self._has_histograms = is_usual or "histogram_regular" in given
        pattern = _arguments.of_type(
            owner, "histogram_regular", given.get("histogram_regular"), str, type(None)
        )
        try:
            self._pattern = None if pattern is None else re.compile(pattern)
        except re.error as error:
            raise ValueError(f"{owner}: histogram_regular is not a regular expression: {error}") from None
        self._custom = _arguments.of_type(owner, "custom_lineage_data", custom_lineage_data or {}, dict)
        for key, value in self._custom.items():
            _arguments.of_type(owner, _arguments.of_type(owner, "each key", key, str), value, str, int, float)
        self._arguments = (
            summary_dir,
            "events",
            "_MS",
            num_process,
            None,
            max_file_size,
            False,
            export_options,
        )
        # Making one checks its arguments, and writes no file.
        self._record = SummaryRecord(*self._arguments)
        self._record.close()
        landscape = given.get("collect_landscape")
        self._trajectory = None if landscape is None else Trajectory(summary_dir, landscape)
        #: The latest of training, which an evaluation's results are recorded at too.
        self._step, self._is_first = 0, True

    def __enter__(self) -> Self:
        self._record, self._is_first = SummaryRecord(*self._arguments), True
        return self

    def __exit__(self, *error: object) -> None:
        self._record.close()

    def begin(self, run_context: RunContext) -> None:
        """Refuses a second collector, which would write the same files."""
        if sum(isinstance(each, SummaryCollector) for each in run_context.original_args().list_callback) > 1:
            raise ValueError("a run can have only one SummaryCollector")

    def on_train_step_end(self, run_context: RunContext) -> None:
        """Records, if it is time."""
        state, record = run_context.original_args(), self._record
        step, is_first, self._is_first = state.cur_step_num, self._is_first, False
        self._step = step
        if self._trajectory is not None:
            self._trajectory.note(state, "step")
        if is_first:
            self._describe(state)
        has_tensors = is_first or step % self._tensor_steps(state) == 0
        has_the_rest = is_first or step % self._frequency == 0
        if has_the_rest:
            self._add_values(state)
        record.record(step, plugin_filter=lambda kind: has_tensors if kind == "tensor" else has_the_rest)

    def on_train_epoch_end(self, run_context: RunContext) -> None:
        """Saves the weights for a landscape, if they are wanted."""
        if self._trajectory is not None:
            self._trajectory.note(run_context.original_args(), "epoch")

    def on_train_end(self, run_context: RunContext) -> None:
        """Records the run's settings and its last loss."""
        state = run_context.original_args()
        if self._trajectory is not None:
            self._trajectory.finish(state)
        self._add_lineage(state, "train_lineage", _descriptions.train_lineage)

    def on_eval_end(self, run_context: RunContext) -> None:
        """Records the metrics."""
        self._record.set_mode("eval")
        state = run_context.original_args()
        for name, value in state.metrics.items() if "collect_metric" in self._wanted else ():
            if isinstance(value, int | float):
                self._record.add_value("scalar", name, Tensor(float(value)))
        self._add_lineage(state, "eval_lineage", _descriptions.eval_lineage)
        self._record.set_mode("train")

    def _tensor_steps(self, state: Any) -> int:
        collected = state.epoch_num * max(state.batch_num, 0) // self._frequency
        return self._tensor_frequency or self._frequency * max(-(-collected // (_USUAL_TENSOR_STEPS - 1)), 1)

    def _describe(self, state: Any) -> None:
        if "collect_graph" in self._wanted:
            self._record._add_graph(_descriptions.nodes_of(state.train_network, state.train_dataset_element))
        if "collect_dataset_graph" in self._wanted:
            self._record.add_value(
                "dataset_graph", "train_dataset", _descriptions.dataset_graph(state.train_dataset)
            )

    def _add_values(self, state: Any) -> None:
        if "collect_metric" in self._wanted and (loss := mean_loss(state.net_outputs)) is not None:
            self._record.add_value("scalar", "loss/auto", Tensor(loss))
        first = state.train_dataset_element[0]
        is_image = isinstance(first, Tensor) and first.ndim == 4 and first.shape[1] in (1, 3) and first.size
        if "collect_input_data" in self._wanted and is_image:
            self._record.add_value("image", "input_data/auto", first)
        weights = [x for x in state.network.trainable_params() if self._has_histograms]
        chosen = (
            [x for x in weights if self._pattern.match(x.name)]
            if self._pattern
            else weights[:_USUAL_HISTOGRAMS]
        )
        for weight in chosen:
            self._record.add_value("histogram", f"{weight.name}/auto", weight)

    def _add_lineage(self, state: Any, kind: str, describe: Any) -> None:
        if f"collect_{kind}" in self._wanted:
            self._record.add_value(kind, kind, describe(state))
        if self._custom:
            self._record.add_value(
                "custom_lineage_data", "custom", _descriptions.custom_lineage(self._custom)
            )
        self._record.record(self._step)
