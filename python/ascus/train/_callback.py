"""The protocol between the training loop and the code that watches it."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import TracebackType
from typing import Any, Self, TypeAlias

import numpy as np

from ascus import _arguments
from ascus._tensor import Tensor

_SHARED_EVENTS = ("begin", "epoch_begin", "step_begin", "step_end", "epoch_end", "end")


class RunState(dict[str, Any]):
    """What callbacks know of a run: a dict whose items are also attributes. They may add their own."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"the run has no {name!r}; it has {', '.join(self)}") from None

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value


def step_in_epoch(state: Any) -> int:
    """The current step, counted from 1 within its epoch. With no `batch_num` above 0, there is one epoch."""
    step: int = state.cur_step_num
    return (step - 1) % int(state.batch_num) + 1 if state.batch_num > 0 else step


def mean_loss(outputs: object) -> float | None:
    """The mean of a step's first output, if that is a tensor."""
    loss = outputs[0] if isinstance(outputs, tuple | list) and outputs else outputs
    return float(loss.asnumpy().mean(dtype=np.float64)) if isinstance(loss, Tensor) else None


class RunContext:
    """What a callback receives: the state of the run, and the means to stop it."""

    def __init__(self, original_args: dict[str, Any]) -> None:
        if not isinstance(original_args, dict):
            raise TypeError(f"RunContext: expected a dict, but got {type(original_args).__name__}")
        self._original_args = original_args
        self._stop_requested = False

    def original_args(self) -> Any:
        """The state of the run: `cur_epoch_num`, `cur_step_num`, `batch_num`, `net_outputs` and so on."""
        return self._original_args

    def request_stop(self) -> None:
        """Ends training after this step. The callbacks for the end of the epoch and of the run still come."""
        self._stop_requested = True

    def get_stop_requested(self) -> bool:
        """Whether any callback has called `request_stop`."""
        return self._stop_requested


_Listener: TypeAlias = Callable[[RunContext], object] | None


class Callback:
    """Code that `Model` calls at the events of a run. Override the methods for those that you need.

    Each `on_train_*` and `on_eval_*` method calls the one without that prefix. The run as a whole happens
    inside `with callback:`, so `__exit__` is called even after an error.
    """

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        pass

    def begin(self, run_context: RunContext) -> None:
        """Before training or evaluation."""

    def epoch_begin(self, run_context: RunContext) -> None:
        """Before each epoch of training or evaluation."""

    def step_begin(self, run_context: RunContext) -> None:
        """Before each step of training or evaluation."""

    def step_end(self, run_context: RunContext) -> None:
        """After each step of training or evaluation."""

    def epoch_end(self, run_context: RunContext) -> None:
        """After each epoch of training or evaluation."""

    def end(self, run_context: RunContext) -> None:
        """After training or evaluation."""

    def on_train_begin(self, run_context: RunContext) -> None:
        """Before training."""
        self.begin(run_context)

    def on_train_epoch_begin(self, run_context: RunContext) -> None:
        """Before each epoch of training."""
        self.epoch_begin(run_context)

    def on_train_step_begin(self, run_context: RunContext) -> None:
        """Before each step of training."""
        self.step_begin(run_context)

    def on_train_step_end(self, run_context: RunContext) -> None:
        """After each step of training."""
        self.step_end(run_context)

    def on_train_epoch_end(self, run_context: RunContext) -> None:
        """After each epoch of training, and after its validation under `Model.fit`."""
        self.epoch_end(run_context)

    def on_train_end(self, run_context: RunContext) -> None:
        """After training."""
        self.end(run_context)

    def on_eval_begin(self, run_context: RunContext) -> None:
        """Before evaluation."""
        self.begin(run_context)

    def on_eval_epoch_begin(self, run_context: RunContext) -> None:
        """Before evaluation's one epoch."""
        self.epoch_begin(run_context)

    def on_eval_step_begin(self, run_context: RunContext) -> None:
        """Before each step of evaluation."""
        self.step_begin(run_context)

    def on_eval_step_end(self, run_context: RunContext) -> None:
        """After each step of evaluation."""
        self.step_end(run_context)

    def on_eval_epoch_end(self, run_context: RunContext) -> None:
        """After evaluation's one epoch."""
        self.epoch_end(run_context)

    def on_eval_end(self, run_context: RunContext) -> None:
        """After evaluation, with its results in the state's `metrics`."""
        self.end(run_context)


class LambdaCallback(Callback):
    """A callback made of functions, each of which takes the `run_context`."""

    def __init__(
        self,
        on_train_epoch_begin: _Listener = None,
        on_train_epoch_end: _Listener = None,
        on_train_step_begin: _Listener = None,
        on_train_step_end: _Listener = None,
        on_train_begin: _Listener = None,
        on_train_end: _Listener = None,
        on_eval_epoch_begin: _Listener = None,
        on_eval_epoch_end: _Listener = None,
        on_eval_step_begin: _Listener = None,
        on_eval_step_end: _Listener = None,
        on_eval_begin: _Listener = None,
        on_eval_end: _Listener = None,
    ) -> None:
        for event, listener in dict(locals()).items():
            if event.startswith("on_") and listener is not None:
                setattr(self, event, _arguments.function("LambdaCallback", event, listener))


class Run:
    """One call of `train`, `fit` or `eval`: its state, and the callbacks to tell of its events."""

    def __init__(self, caller: str, callbacks: object, **state: Any) -> None:
        given = [] if callbacks is None else callbacks
        self.callbacks: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
        for callback in self.callbacks:
            if not isinstance(callback, Callback):
                raise TypeError(
                    f"{caller}: each callback must be an instance of Callback, but got {callback!r}"
                )
        self.state = RunState(state, list_callback=self.callbacks)
        self.context = RunContext(self.state)

    @contextmanager
    def entered(self) -> Iterator[None]:
        with ExitStack() as stack:
            for callback in self.callbacks:
                stack.enter_context(callback)
            yield

    def announce(self, event: str) -> None:
        for callback in self.callbacks:
            getattr(callback, event)(self.context)

    def check_modes_are_told_apart(self) -> None:
        """Refuses a user's method that would be called for both training and validation."""
        for callback in self.callbacks:
            for event in _SHARED_EVENTS:
                if getattr(getattr(callback, event), "__module__", "").startswith(f"{__package__}."):
                    continue
                raise ValueError(
                    f"Model.fit: {type(callback).__name__}.{event} would be called in both training and "
                    f"validation. Name it on_train_{event} or on_eval_{event}."
                )
