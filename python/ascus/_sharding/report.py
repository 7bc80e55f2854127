"""What `explain` says of a function that was divided among ranks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ascus import _core

if TYPE_CHECKING:
    from ascus._parameter import Parameter
    from ascus._sharding.slices import Slice


class Sharding(NamedTuple):
    """One rank's part in the plan."""

    rank: int
    device_num: int
    #: For each Parameter, its whole shape, the number of parts along each axis, and its stage if it has one.
    parameters: dict[str, tuple[tuple[int, ...], tuple[int, ...], int | None]]
    parameter_bytes: int
    #: Of its products and convolutions, in one call.
    flops: float
    transfers: list[_core.Transfer]
    #: Its turns in a pipeline: "F2" is the forward pass of micro-batch 2, and "B2'" its backward pass's later
    #: leg.
    schedule: list[str]

    @classmethod
    def of(
        cls, plan: _core.Plan, told: _core.PlanSettings, parts: Sequence[tuple[Parameter, Slice]]
    ) -> Sharding:
        legs = sorted({leg for _, _, leg in plan.turns})
        return cls(
            told.rank,
            told.stage_count * told.stage_size,
            {x.name: (part.whole, part.arrangement.counts, part.arrangement.stage) for x, part in parts},
            sum(x.nbytes for x, _ in parts),
            plan.flops,
            plan.transfers,
            [f"{'FB'[is_backward]}{micro}" + "'" * legs.index(leg) for is_backward, micro, leg in plan.turns],
        )

    @property
    def bytes_moved(self) -> int:
        """How many it receives in one call."""
        return sum(transfer.bytes for transfer in self.transfers)

    def __str__(self) -> str:
        work = f"receives {self.bytes_moved:,} bytes and computes {self.flops:,.0f} flops a call"
        lines = [
            (
                f"  rank {self.rank} of {self.device_num}: holds "
                f"{self.parameter_bytes:,} bytes of Parameters, {work}"
            )
        ]
        for name, (shape, counts, stage) in self.parameters.items():
            if max(counts, default=1) > 1 or stage is not None:
                lines.append(
                    f"    {name} {shape}: in {counts} parts"
                    + ("" if stage is None else f", on stage {stage}")
                )
        alike = Counter((t.kind, t.whole, t.rank_count, t.bytes, t.source) for t in self.transfers)
        for (kind, whole, ranks, size, source), count in alike.items():
            times = f"{count} x " if count > 1 else ""
            lines.append(f"    {times}{kind} of {whole} among {ranks}: {size:,} bytes  # {source}")
        return "\n".join(lines + [f"    turns: {' '.join(self.schedule)}"] * bool(self.schedule))
