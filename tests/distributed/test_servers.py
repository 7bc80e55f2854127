"""Weights that a parameter server keeps, and embedding tables that stay on the host."""

import json
import os
import re
import signal

import numpy as np
import pytest

import ascus
from ascus import Tensor, nn, ops
from tests.distributed.jobs import fails, succeeds

WORDS = 5000


class WideAndDeep(nn.Cell):
    def __init__(self, **lookup):
        super().__init__()
        self.wide, self.deep = (nn.EmbeddingLookup(WORDS, width, "uniform", **lookup) for width in (1, 8))
        self.hidden, self.out = nn.Dense(24, 8, activation="tanh"), nn.Dense(8, 1)

    def construct(self, ids, labels):
        logits = self.wide(ids).sum(1) + self.out(self.hidden(self.deep(ids).flatten(start_dim=1)))
        return ops.binary_cross_entropy_with_logits(logits, labels)


OPTIMIZERS = {
    "LazyAdam": lambda weights: nn.LazyAdam(weights, [0.05 / (1 + step) for step in range(10)], eps=1e-4),
    "FTRL": lambda weights: nn.FTRL(weights, learning_rate=0.3, l1=1e-4),
    "Momentum": lambda weights: nn.Momentum(weights, 0.3, 0.9),
}


def trained(optimizer, share=(0, 1), prepare=lambda net: None, target=None, **lookup):
    """The losses of ten steps, and the step."""
    ascus.set_seed(0)
    prepare(net := WideAndDeep(**lookup))
    step = nn.TrainOneStepCell(net, OPTIMIZERS[optimizer](net.trainable_params())).set_train()
    if target:
        step.optimizer.target = target
    found = []
    for number in range(10):
        ids = np.random.default_rng(number).integers(0, 20, (8, 3), np.int32) * 250
        batch = ids, (ids[:, :1] > 2000).astype(np.float32)
        found.append(float(step(*(Tensor(np.split(x, share[1])[share[0]]) for x in batch))))
    return found, step


def assert_same_state(path, step):
    saved, expected = ascus.load_checkpoint(path), {x.name: x.asnumpy() for x in step.get_parameters()}
    assert saved.keys() == expected.keys()
    for name, value in saved.items():
        np.testing.assert_allclose(value.asnumpy(), expected[name], atol=1e-4, err_msg=name)


SERVED = """
from tests.distributed.test_servers import trained
ascus.set_context(mode=int(os.environ["MODE"]))
ascus.set_ps_context(enable_ps=True)
init()
ascus.set_auto_parallel_context(parallel_mode="data_parallel", gradients_mean=True)

def prepare(net):
    for cell in (net.wide, net.deep, net.hidden):
        cell.set_param_ps()

found, step = trained(os.environ["OPTIMIZER"], (get_rank(), 2), prepare, vocab_cache_size=32)
say("losses", found)
say("bytes", sum(x.nbytes for x in step.get_parameters()))
ascus.save_checkpoint(step, f"rank{get_rank()}")
"""
ROLES = ["MS_SCHED", "MS_PSERVER", "MS_PSERVER", "MS_WORKER", "MS_WORKER"]


@pytest.mark.parametrize(("optimizer", "graph"), [("LazyAdam", 0), ("FTRL", 1), ("Momentum", 0)])
def test_two_workers_and_two_servers_follow_one_process(jobs, optimizer, graph):
    variables = {"MS_WORKER_NUM": 2, "MS_SERVER_NUM": 2, "OPTIMIZER": optimizer, "MODE": graph}
    jobs.script(SERVED)
    for process in [jobs.python(MS_ROLE=role, **variables) for role in ROLES]:
        succeeds(process)
    expected, step = trained(optimizer)
    assert expected[-1] < 0.9 * expected[0]
    found = np.mean([json.loads(each) for each in jobs.said("losses", range(2))], 0)
    np.testing.assert_allclose(found, expected, atol=1e-4)
    assert_same_state(jobs.folder / "rank1.ckpt", step)
    assert int(jobs.said("bytes", [0])[0]) < 0.02 * sum(x.nbytes for x in step.get_parameters())


def test_a_server_that_is_killed_ends_the_job(jobs):
    jobs.script("""
        from tests.distributed.test_servers import trained
        ascus.set_ps_context(enable_ps=True)
        init()
        while True:
            trained("FTRL", prepare=nn.Cell.set_param_ps)
            say("trained")
    """)
    scheduler, server, worker = (
        jobs.python(MS_ROLE=role, MS_WORKER_NUM=1, MS_SERVER_NUM=1) for role in ROLES[:2] + ROLES[-1:]
    )
    jobs.said("trained", [0])
    os.kill(server.pid, signal.SIGKILL)
    for process in (scheduler, worker):
        assert re.search(r"the job has failed: rank 1\b", fails(process))


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_a_table_on_the_host_trains_saves_and_loads_as_any_other(optimizer, mode, tmp_path):
    (found, step), (expected, plain) = trained(optimizer, vocab_cache_size=32), trained(optimizer)
    np.testing.assert_allclose(found, expected, atol=1e-5)
    assert step.network.deep.embedding_table.shape == (32, 8)
    ascus.save_checkpoint(step, tmp_path / "net")
    assert_same_state(tmp_path / "net.ckpt", plain)

    ascus.load_checkpoint(tmp_path / "net.ckpt", net := WideAndDeep(vocab_cache_size=4))
    ids = Tensor([[0, 250, 4999], [-1, WORDS, 500]])
    np.testing.assert_allclose(net.deep(ids).asnumpy(), plain.network.deep(ids).asnumpy(), atol=1e-5)


def test_a_cache_that_is_too_small_is_named(mode):
    with pytest.raises(RuntimeError, match=r"more than 4 different rows .* Raise vocab_cache_size"):
        trained("FTRL", vocab_cache_size=4)


def test_servers_must_be_asked_for():
    with pytest.raises(RuntimeError, match=r"call set_ps_context\(enable_ps=True\) and init\(\) first"):
        WideAndDeep().set_param_ps()
    with pytest.raises(ValueError, match="enable_ssl"):
        ascus.set_ps_context(enable_ssl=True)
