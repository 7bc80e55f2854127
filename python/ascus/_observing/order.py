"""Checking that the ranks' collectives come in orders that fit together."""

from __future__ import annotations

import csv
import glob
import io
import os
import re
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ascus import _arguments, _core
from ascus._observing.files import write_table
from ascus._text_files import read_text
from ascus.communication import _world
from ascus.communication._collectives import Meeting

_FILE = os.path.join("execute_order", "comm_execute_order.csv")


class Call(NamedTuple):
    """A collective of a group, or some messages."""

    task: str
    group: tuple[int, ...]
    #: Gradients are summed on a thread of their own, and so have an order of their own.
    lane: int
    tag: int
    destinations: tuple[int, ...]
    sources: tuple[int, ...]


def take_calls() -> list[Call]:
    """Ends the log of this rank's."""
    _core.drain_lanes()
    return [
        Call(
            each.task,
            tuple(each.group),
            each.is_of_gradients + 0,
            each.tag,
            *map(tuple, (each.destinations, each.sources)),
        )
        for each in _core.log_meetings(False)
    ]


def save(calls: Sequence[Call]) -> None:
    """Under `rank_<r>` in the working folder."""
    rows = (["-".join(map(str, x)) if isinstance(x, tuple) else x for x in call] for call in calls)
    write_table(os.path.abspath(os.path.join(f"rank_{_world.get_rank()}", _FILE)), Call._fields, rows)


def _load(path: str) -> list[Call]:
    def ranks(text: str) -> tuple[int, ...]:
        return tuple(map(int, filter(None, text.split("-"))))

    try:
        return [
            Call(
                row["task"],
                ranks(row["group"]),
                int(row["lane"]),
                int(row["tag"]),
                ranks(row["destinations"]),
                ranks(row["sources"]),
            )
            for row in csv.DictReader(io.StringIO(read_text(path), newline=""))
        ]
    except (AttributeError, KeyError, TypeError, ValueError, csv.Error):
        raise ValueError(f"{path!r} is not an execution order that Ascus saved") from None


def _fault(orders: Mapping[int, Sequence[Call]], lane: int) -> str | None:
    """Plays the calls out. Ranks that have no order here are taken to do as they should."""
    queues = {rank: deque(call for call in calls if call.lane == lane) for rank, calls in orders.items()}
    sent: Counter[tuple[int, int, int]] = Counter()

    def awaited(rank: int) -> list[int]:
        """Whom its next call waits for. If nobody, the call is made."""
        call = queues[rank][0]
        if call.destinations or call.sources:
            sent.update((rank, peer, call.tag) for peer in call.destinations if peer in queues)
            queues[rank][0] = call._replace(group=(), destinations=())
            wanted = Counter((peer, rank, call.tag) for peer in call.sources if peer in queues)
            late, done = [peer for peer, _, _ in wanted - sent], [rank]
            sent.subtract(() if late else wanted)
        else:
            done = [peer for peer in dict.fromkeys((rank, *call.group)) if peer in queues]
            late = [peer for peer in done if not queues[peer] or queues[peer][0] != call]
        for peer in () if late else done:
            queues[peer].popleft()
        return late

    while any(queues.values()):
        before = sum(map(len, queues.values())), sent.total()
        waits = {rank: late for rank in queues if queues[rank] and (late := awaited(rank))}
        if before == (sum(map(len, queues.values())), sent.total()):
            return _chain(waits, queues)
    if unread := [key for key, count in sent.items() if count]:
        return "rank {} sends rank {} a message with the tag {}, which is never received".format(*unread[0])
    return None


def _chain(waits: Mapping[int, Sequence[int]], queues: Mapping[int, deque[Call]]) -> str:
    rank, links = min(waits), dict[int, str]()
    while rank in waits and rank not in links:
        call, peer = queues[rank][0], waits[rank][0]
        among = f" among {list(call.group)}" if call.group else ""
        links[rank], rank = f"rank {rank} waits in {call.task}{among} for rank {peer}", peer
    return "; ".join(links.values()) + ("" if rank in waits else ", which has finished")


def _verify(orders: Mapping[int, Sequence[Call]]) -> None:
    for lane in sorted({call.lane for calls in orders.values() for call in calls}):
        if fault := _fault(orders, lane):
            raise RuntimeError(f"the ranks' orders do not fit together: {fault}")
    print(f"The orders of {len(orders)} rank(s) fit together, in {sum(map(len, orders.values()))} calls.")


def comm_exec_order_check(action: str) -> None:
    """With "start", logs this rank's collectives.

    With "end", on all ranks, saves the logs and compares them.
    """
    if _arguments.one_of("comm_exec_order_check", "action", action, "start", "end") == "start":
        _core.log_meetings(True)
        return
    save(calls := take_calls())
    everyones = Meeting("comm_exec_order_check").all_gather_objects(calls) if _world.is_connected() else None
    _verify(dict(enumerate(everyones)) if everyones else {_world.get_rank(): calls})


def runtime_execution_order_check(folders_: str | Sequence[str], all_rank: int | None = None) -> None:
    """Raises RuntimeError if the ranks' saved orders mismatch or deadlock.

    A dry run of each rank saves its own. The folders are `rank_<r>`, or those above them. With `all_rank`,
    there must be orders of that many ranks.
    """
    owner, orders = "runtime_execution_order_check", {}
    for folder in [folders_] if isinstance(folders_, str | os.PathLike) else folders_:
        for each in (
            os.path.abspath(folder),
            *glob.glob(os.path.join(glob.escape(os.fspath(folder)), "rank_*")),
        ):
            rank = re.fullmatch(r"rank_(\d+)", os.path.basename(each))
            if rank and os.path.isfile(path := os.path.join(each, _FILE)):
                orders[int(rank[1])] = _load(path)
    count = 0 if all_rank is None else _arguments.integer(owner, "all_rank", all_rank, at_least=1)
    if (
        missing := next((rank for rank in range(count) if rank not in orders), None)
    ) is not None or not orders:
        raise ValueError(
            f"{owner}: found no rank_{'<r>' if missing is None else missing}/{_FILE} in {folders_!r}"
        )
    _verify(dict(sorted(orders.items())))
