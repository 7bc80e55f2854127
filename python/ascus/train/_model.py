"""The loops of training, evaluation and prediction."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from typing import Any, TypeAlias

from ascus import _arguments, context, nn
from ascus._observing import scopes
from ascus._sharding import settings
from ascus.amp._managers import LossScaleManager
from ascus.amp._training import recipe
from ascus.nn._wrappers import broadcast_if_asked
from ascus.train._callback import Callback, Run, mean_loss
from ascus.train._checkpoint import CheckpointConfig, ModelCheckpoint
from ascus.train._feeding import (
    Row,
    checked_sink_size,
    endless_rows,
    epochs_from,
    is_endless,
    prefetched,
    size_of,
)
from ascus.train._metrics import Loss, Metric, get_metrics
from ascus.train._restarts import Ledger
from ascus.train._resumable import Resumable

Callbacks: TypeAlias = Callback | Sequence[Callback] | None


class Model:
    """Trains, evaluates and runs a network. In graph mode each step is one compiled call.

    Without `loss_fn`, the network takes a whole row and returns the loss; without `optimizer`, it updates
    itself. `metrics` is a set of names or a dict of Metrics. They receive the outputs of `eval_network`,
    where `eval_indexes` may give the positions of the loss, the predictions and the labels.
    `amp_level`, `boost_level` and the further keywords are those of `amp.build_train_network`.
    """

    def __init__(
        self,
        network: nn.Cell,
        loss_fn: nn.Cell | None = None,
        optimizer: nn.Optimizer | None = None,
        metrics: Mapping[str, Metric] | Set[str] | None = None,
        eval_network: nn.Cell | None = None,
        eval_indexes: list[int] | None = None,
        amp_level: str = "O0",
        boost_level: str = "O0",
        **kwargs: Any,
    ) -> None:
        older_boost_level = kwargs.pop("acc_level", "O0")
        precision = recipe(
            "Model", amp_level, older_boost_level if boost_level == "O0" else boost_level, kwargs
        )
        if optimizer is None and kwargs.get("loss_scale_manager") is not None:
            raise ValueError("Model: a loss_scale_manager needs an optimizer")
        self._network = _arguments.of_type("Model", "network", network, nn.Cell)
        self._loss_fn = loss_fn
        self._metric_fns = get_metrics(metrics)

        network, optimizer = precision.boosted(network, optimizer)
        self._optimizer = optimizer
        network = self._predict_network = precision.convert(network)
        with_loss = precision.with_loss(network, loss_fn)
        self._train_network = with_loss if optimizer is None else precision.step(with_loss, optimizer)
        is_checked = optimizer is not None and isinstance(
            self._train_network, nn.TrainOneStepWithLossScaleCell
        )
        self._loss_scale_manager = (
            precision.manager if is_checked and isinstance(precision.manager, LossScaleManager) else None
        )

        self._eval_takes_pairs = eval_network is None
        if eval_network is None and loss_fn is not None:
            eval_network, eval_indexes = nn.WithEvalCell(network, loss_fn, precision.level != "O0"), [0, 1, 2]
        if eval_network is None and self._metric_fns:
            raise ValueError("Model: metrics need a loss_fn or an eval_network")
        if eval_indexes is not None and (not isinstance(eval_indexes, list) or len(eval_indexes) != 3):
            raise ValueError(
                "Model: eval_indexes must list the positions of the loss, the predictions and the labels, "
                f"but got {eval_indexes!r}"
            )
        self._eval_network = eval_network
        self._eval_indexes = eval_indexes

    @property
    def train_network(self) -> nn.Cell:
        """The Cell that takes one step of training."""
        return self._train_network

    @property
    def eval_network(self) -> nn.Cell | None:
        """The Cell that takes one step of evaluation."""
        return self._eval_network

    @property
    def predict_network(self) -> nn.Cell:
        """The network, in the precision that `amp_level` chose."""
        return self._predict_network

    def build(
        self,
        train_dataset: Any = None,
        valid_dataset: Any = None,
        sink_size: int = -1,
        epoch: int = 1,
        sink_mode: bool = True,
    ) -> None:
        """In graph mode, compiles the steps for these datasets' first rows, ahead of `train` and `eval`."""
        checked_sink_size("Model.build", sink_size)
        _arguments.integer("Model.build", "epoch", epoch, at_least=1)
        if train_dataset is None and valid_dataset is None:
            raise ValueError("Model.build: give a train_dataset, a valid_dataset or both")
        if valid_dataset is not None:
            self._evaluation_state("Model.build", valid_dataset, sink_mode)
        steps = ((self._train_network, train_dataset, True), (self._eval_network, valid_dataset, False))
        for step, dataset, is_training in steps:
            if step is not None and dataset is not None:
                size_of("Model.build", dataset)
                if context.get_context("mode") == context.GRAPH_MODE or step._is_divided():
                    step.set_train(is_training).compile(*next(endless_rows(dataset)))

    def infer_train_layout(
        self, train_dataset: Any, dataset_sink_mode: bool = True, sink_size: int = -1
    ) -> dict[str, Any]:
        """Compiles the training step for the dataset's rows, and returns how that has cut each Parameter."""
        checked_sink_size("Model.infer_train_layout", sink_size)
        size_of("Model.infer_train_layout", train_dataset)
        return _layouts(self._train_network.set_train(True), next(endless_rows(train_dataset)))

    def infer_predict_layout(self, *predict_data: Any, skip_backend_compile: bool = False) -> dict[str, Any]:
        """Compiles the network for such inputs, and returns how that has cut each Parameter.

        Kernels come later.
        """
        return _layouts(self._predict_network.set_train(False), predict_data)

    def train(
        self,
        epoch: int,
        train_dataset: Any,
        callbacks: Callbacks = None,
        dataset_sink_mode: bool = False,
        sink_size: int = -1,
        initial_epoch: int = 0,
    ) -> None:
        """Trains from after `initial_epoch` to the end of `epoch`.

        With `dataset_sink_mode`, a positive `sink_size` makes an epoch that many steps, each epoch going
        on from where the last stopped.
        """
        run = self._training_run("Model.train", epoch, train_dataset, callbacks, dataset_sink_mode)
        self._train(run, sink_size, initial_epoch)

    def fit(
        self,
        epoch: int,
        train_dataset: Any,
        valid_dataset: Any = None,
        valid_frequency: int | list[int] = 1,
        callbacks: Callbacks = None,
        dataset_sink_mode: bool = False,
        valid_dataset_sink_mode: bool = False,
        sink_size: int = -1,
        initial_epoch: int = 0,
    ) -> None:
        """Like `train`, but evaluates every `valid_frequency` epochs, or after those that it lists."""
        run = self._training_run("Model.fit", epoch, train_dataset, callbacks, dataset_sink_mode)
        run.check_modes_are_told_apart()
        if valid_dataset is None:
            self._train(run, sink_size, initial_epoch)
            return
        evaluation = self._evaluation_state("Model.fit", valid_dataset, valid_dataset_sink_mode)
        validated: Sequence[int]
        if isinstance(valid_frequency, list):
            validated = valid_frequency
        else:
            period = _arguments.integer("Model.fit", "valid_frequency", valid_frequency, at_least=1)
            validated = range(period, epoch + 1, period)

        def validate() -> None:
            if run.state.cur_epoch_num in validated:
                # Both modes share one state, so that callbacks can pass notes between them.
                training = {key: run.state[key] for key in (*evaluation, "net_outputs") if key in run.state}
                run.state.update(evaluation)
                try:
                    self._evaluate(run)
                finally:
                    run.state.update(training)

        self._train(run, sink_size, initial_epoch, validate)

    def eval(
        self, valid_dataset: Any, callbacks: Callbacks = None, dataset_sink_mode: bool = False
    ) -> dict[str, Any]:
        """The value of each metric over the dataset."""
        state = self._evaluation_state("Model.eval", valid_dataset, dataset_sink_mode)
        run = Run("Model.eval", callbacks, network=self._network, **state)
        with run.entered():
            return self._evaluate(run)

    def predict(self, *predict_data: Any, backend: str | None = None, config: object = None) -> Any:
        """The network's output, out of training mode."""
        if backend is not None or config is not None:
            raise NotImplementedError(
                "Model.predict: backend and config, for MindSpore Lite, are not supported"
            )
        return self._predict_network.set_train(False)(*predict_data)

    def _training_run(self, caller: str, epoch: int, dataset: Any, callbacks: Callbacks, sink: bool) -> Run:
        return Run(
            caller,
            callbacks,
            mode="train",
            network=self._network,
            train_network=self._train_network,
            loss_fn=self._loss_fn,
            optimizer=self._optimizer,
            train_dataset=dataset,
            train_dataset_element=None,
            dataset_sink_mode=sink,
            epoch_num=_arguments.integer(caller, "epoch", epoch, at_least=1),
            batch_num=size_of(caller, dataset),
            cur_step_num=0,
            net_outputs=None,
            latest_ckpt_file=None,
            last_save_ckpt_step=None,
            parallel_mode=settings.current.parallel_mode,
            device_number=settings.current.get("device_num"),
            _ledger=Ledger.if_restartable(),
        )

    def _train(
        self, run: Run, sink_size: int, initial_epoch: int, validate: Callable[[], None] | None = None
    ) -> None:
        state, stopped = run.state, run.context.get_stop_requested
        first, last = (
            _arguments.integer("Model", "initial_epoch", initial_epoch, at_least=0) + 1,
            state.epoch_num,
        )
        if first > last:
            raise ValueError(f"Model: initial_epoch ({initial_epoch}) must be less than epoch ({last})")
        is_sliced = checked_sink_size("Model", sink_size) > 0 and state.dataset_sink_mode
        state["_is_sliced"] = is_sliced
        state.batch_num = sink_size if is_sliced else state.batch_num
        broadcast_if_asked(self._train_network)
        if resumable := next((each for each in run.callbacks if isinstance(each, Resumable)), None):
            state.cur_step_num = state["_resumed_step"] = resumable._resume(state)
        elif state["_ledger"] is not None:
            configs = [c._config for c in run.callbacks if isinstance(c, ModelCheckpoint)] or [
                CheckpointConfig()
            ]
            state.cur_step_num = state["_resumed_step"] = state["_ledger"].resume(
                state, (configs[0].enc_key, configs[0].enc_mode)
            )
        # An epoch that was finished still gets its end announced, which may be when it is validated.
        has_epochs = is_sliced or not is_endless(state.train_dataset)
        epochs_done = max(state.cur_step_num - 1, 0) // state.batch_num if has_epochs else 0
        rows_done = state.cur_step_num - epochs_done * state.batch_num
        initial_epoch, first = initial_epoch + epochs_done, first + epochs_done
        if is_sliced:
            epochs = _slices(state.train_dataset, sink_size, initial_epoch)
        else:
            # A run that is resumed may be past its last epoch.
            count = max(last - first + 1, 1)
            epochs = itertools.repeat(epochs_from(state.train_dataset, initial_epoch, count))

        state.cur_epoch_num = initial_epoch
        with run.entered():
            run.announce("on_train_begin")
            for number, rows in zip(range(first, last + 1), epochs, strict=False):
                state.update(cur_epoch_num=number, metrics=None, eval_results=None)
                run.announce("on_train_epoch_begin")
                left = itertools.islice(rows, rows_done, None) if number == first and rows_done else rows
                for row in prefetched(left) if state.dataset_sink_mode else left:
                    self._train_step(run, row)
                    if stopped():
                        break
                if validate is not None:
                    validate()
                run.announce("on_train_epoch_end")
                if stopped():
                    break
            run.announce("on_train_end")

    def _train_step(self, run: Run, row: Row) -> None:
        if self._loss_fn is not None:
            _check_is_pair(row)
        state = run.state
        state["cur_step_num"] += 1
        state["train_dataset_element"] = row
        run.announce("on_train_step_begin")
        # At every step, since a callback may have evaluated the same Cells.
        state["net_outputs"] = self._train_network.set_train(True)(*row)
        if self._loss_scale_manager is not None:
            self._loss_scale_manager.update_loss_scale(bool(state["net_outputs"][1]))
        run.announce("on_train_step_end")
        if scopes.on_model_step is not None:
            scopes.on_model_step()

    def _evaluation_state(self, caller: str, dataset: Any, sink: bool) -> dict[str, Any]:
        if not self._metric_fns:
            raise ValueError(f"{caller}: there is nothing to measure; give the Model some metrics")
        return {
            "mode": "eval",
            "eval_network": self._eval_network,
            "valid_dataset": dataset,
            "dataset_sink_mode": sink,
            "batch_num": size_of(caller, dataset),
            "cur_step_num": 0,
        }

    def _evaluate(self, run: Run) -> dict[str, Any]:
        state = run.state
        losses = []
        for metric in self._metric_fns.values():
            metric.clear()
        run.announce("on_eval_begin")
        run.announce("on_eval_epoch_begin")
        for row in state.valid_dataset.create_tuple_iterator(num_epochs=1):
            if self._eval_takes_pairs:
                _check_is_pair(row)
            state.update(cur_step_num=state.cur_step_num + 1, eval_dataset_element=row)
            run.announce("on_eval_step_begin")
            outputs = state.net_outputs = state.eval_network.set_train(False)(*row)
            run.announce("on_eval_step_end")
            if (loss := self._update_metrics(outputs)) is not None:
                losses.append(loss)
            # In `fit`, the request is about training: the validation of its last epoch is still whole.
            if run.context.get_stop_requested() and "train_network" not in state:
                break
        run.announce("on_eval_epoch_end")
        results = {name: metric.eval() for name, metric in self._metric_fns.items()}
        state.metrics = results
        state.eval_results = results | ({"eval_loss": sum(losses) / len(losses)} if losses else {})
        run.announce("on_eval_end")
        return results

    def _update_metrics(self, outputs: Any) -> float | None:
        """Gives each metric its part of a step's outputs. Returns the loss, if its position is known."""
        outputs = outputs if isinstance(outputs, tuple | list) else (outputs,)
        if self._eval_indexes is None:
            for metric in self._metric_fns.values():
                metric.update(*outputs)
            return None
        if not all(-len(outputs) <= index < len(outputs) for index in self._eval_indexes):
            raise ValueError(
                f"Model: eval_indexes is {self._eval_indexes}, but eval_network gave {len(outputs)} outputs"
            )
        loss, predictions, labels = (outputs[index] for index in self._eval_indexes)
        for metric in self._metric_fns.values():
            metric.update(*((loss,) if isinstance(metric, Loss) else (predictions, labels)))
        return mean_loss(loss)


def _layouts(network: nn.Cell, inputs: Row) -> dict[str, Any]:
    if not network._is_divided():
        raise RuntimeError(
            "Model: a network has layouts only under AutoParallel, or in an auto-parallel mode"
        )
    network.compile(*inputs)
    return network.parameter_layout_dict


def _slices(dataset: Any, size: int, done: int) -> Iterator[Iterable[Row]]:
    """Endless runs of `size` rows, which pass through the dataset again and again, after `done` of them."""
    rows = dataset.get_dataset_size()
    passes, rest = divmod(done * size, rows) if rows > 0 and not is_endless(dataset) else (0, done * size)
    stream = itertools.islice(endless_rows(dataset, passes), rest, None)
    return (itertools.islice(stream, size) for _ in itertools.count())


def _check_is_pair(row: Row) -> None:
    if len(row) != 2:
        raise ValueError(
            f"Model: with a loss_fn, each row must be (data, label), but the dataset has {len(row)} columns"
        )
