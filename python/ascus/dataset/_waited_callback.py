"""`WaitedDSCallback`, apart from the other callbacks because it loads `ascus.train`."""

from ascus.dataset._callbacks import DSCallback, DSRunContext
from ascus.dataset._planner import Event, Planner
from ascus.dataset._waiting import Count
from ascus.train import Callback, RunContext


class WaitedDSCallback(Callback, DSCallback):
    """Given both to a `map` and to `Model.train`, holds the `map` until training has used its earlier rows.

    `step_size` is the number of rows in a training step: usually the batch size.
    """

    #: The pipeline's batches whose training step has not ended.
    _untrained: Count | None = None
    _train_context: RunContext | None = None

    def sync_epoch_begin(self, train_run_context: RunContext, ds_run_context: DSRunContext) -> None:
        """After a training epoch, and before the pipeline begins the next."""

    def sync_step_begin(self, train_run_context: RunContext, ds_run_context: DSRunContext) -> None:
        """After a training step, and before the `map` begins the next step's rows."""

    def step_end(self, run_context: RunContext) -> None:
        """Lets the pipeline go on."""
        # With no batch outstanding, the step is of an evaluation between epochs.
        if self._untrained is not None and self._untrained.value > 0:
            self._train_context = run_context
            self._untrained.add(-1)

    def ds_epoch_begin(self, ds_run_context: DSRunContext) -> None:
        """Waits for training, and calls `sync_epoch_begin`."""
        if ds_run_context.cur_epoch_num > 1 and (context := self._wait_for_training()) is not None:
            self.sync_epoch_begin(context, ds_run_context)

    def ds_step_begin(self, ds_run_context: DSRunContext) -> None:
        """Waits for training, and calls `sync_step_begin`."""
        if (
            ds_run_context.cur_step_num > self.step_size
            and (context := self._wait_for_training()) is not None
        ):
            self.sync_step_begin(context, ds_run_context)

    def _join(self, planner: Planner) -> None:
        untrained = self._untrained = Count(planner.waiting)
        self._train_context = None
        planner.output_watchers.append(lambda event: untrained.add(int(event is Event.ROW)))

    def _wait_for_training(self) -> RunContext | None:
        untrained = self._untrained
        if untrained is not None and not untrained.waiting.until(lambda: untrained.value == 0):
            raise RuntimeError(
                f"no training step ended for {untrained.waiting.timeout} s. Give this {type(self).__name__} "
                "to Model.train too"
            )
        return self._train_context
