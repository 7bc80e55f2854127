"""The guide's distributed pages in their own spellings. `tests/distributed` has the larger jobs."""

from contextlib import closing

import mindspore
import numpy as np
import pytest
from mindspore import Parameter, Tensor, context, nn, ops
from mindspore.communication.management import get_group_size, get_rank
from mindspore.context import ParallelMode

from tests.distributed.pool import Pool
from tests.guide.helpers import assert_close, floats

X = np.arange(16, dtype=np.float32).reshape(4, 4) / 16
WEIGHT = np.arange(16, dtype=np.float32).reshape(4, 4) / 8 - 1


@pytest.fixture(scope="module")
def on_two_ranks():
    def run(function, *args):
        outcomes = pool.outcomes(function, *args)
        for outcome in outcomes:
            if isinstance(outcome, BaseException):
                raise outcome
        return outcomes

    with closing(Pool(2)) as pool:
        yield run


class Product(nn.Cell):
    def __init__(self, weight=WEIGHT, **options):
        super().__init__()
        self.weight, self.matmul = Parameter(floats(weight), **options), ops.MatMul()

    def construct(self, x):
        return self.matmul(x, self.weight)


class Squares(nn.Cell):
    def __init__(self, *layers):
        super().__init__()
        self.layers = nn.SequentialCell(*layers)

    def construct(self, x):
        return (self.layers(x) ** 2).sum()


def losses(net, x, weights=None):
    step = nn.TrainOneStepCell(net, nn.Momentum(weights or net.trainable_params(), 0.01, 0.9))
    return [step(floats(x)).item() for _ in range(3)]


def in_parallel(parallel_mode):
    context.set_context(mode=context.GRAPH_MODE)
    context.set_auto_parallel_context(parallel_mode=parallel_mode, device_num=get_group_size())
    if parallel_mode == ParallelMode.HYBRID_PARALLEL:
        own = Product(np.split(WEIGHT, 2, axis=1)[get_rank()], layerwise_parallel=True)
        found = losses(Squares(own), X)
    else:
        (layer := Product()).matmul.shard(((1, 1), (1, 2)))
        (net := Squares(layer)).set_auto_parallel()
        found = losses(net, np.split(X, 2)[get_rank()])
        if parallel_mode != ParallelMode.DATA_PARALLEL:
            return found
    return ops.AllReduce(op="sum")(floats(found)).tolist()


@pytest.mark.parametrize("name", ["DATA_PARALLEL", "HYBRID_PARALLEL", "SEMI_AUTO_PARALLEL", "AUTO_PARALLEL"])
def test_distributed_training(on_two_ranks, name):
    """The loss is a sum, so summing the ranks' gradients, as is the default, follows one process."""
    assert_close(on_two_ranks(in_parallel, getattr(ParallelMode, name)), [losses(Squares(Product()), X)] * 2)


def normalised_together():
    return (
        nn.GlobalBatchNorm(4, device_num_each_group=2)
        .set_train()(floats(np.split(X, 2)[get_rank()]))
        .asnumpy()
    )


def test_global_batch_norm_spans_its_group(on_two_ranks):
    assert_close(np.concatenate(on_two_ranks(normalised_together)), nn.BatchNorm1d(4).set_train()(floats(X)))


def test_auto_parallel():
    defaults = {
        "device_num": 1,
        "global_rank": 0,
        "gradients_mean": False,
        "parallel_mode": "stand_alone",
        "all_reduce_fusion_config": [],
        "enable_parallel_optimizer": False,
        "parameter_broadcast": False,
        "gradient_fp32_sync": True,
        "auto_parallel_search_mode": "recursive_programming",
        "strategy_ckpt_load_file": "",
        "strategy_ckpt_save_file": "",
        "full_batch": False,
        "pipeline_stages": 1,
    }
    values = (
        8,
        3,
        True,
        "auto_parallel",
        [20, 35],
        True,
        True,
        False,
        "dynamic_programming",
        "a",
        "b",
        True,
        2,
    )
    changed = dict(zip(defaults, values, strict=True))
    try:
        context.set_auto_parallel_context(**changed)
        assert {key: context.get_auto_parallel_context(key) for key in changed} == changed
        for key, value in [("device_num", 0), ("device_num", 4097), ("grad_accumulation_step", 4)]:
            with pytest.raises(ValueError, match=key):
                context.set_auto_parallel_context(**{key: value})
    finally:
        context.reset_auto_parallel_context()
    assert {key: context.get_auto_parallel_context(key) for key in defaults} == defaults

    mul = ops.Mul()
    assert mul.add_prim_attr("fusion", 2).add_prim_attr("cross_batch", True) is mul
    assert (mul.attrs["fusion"], mul.attrs["cross_batch"]) == (2, True)
    assert Product().set_comm_fusion(3).weight.comm_fusion == 3


def in_stages(stages):
    if stages > 1:
        context.set_auto_parallel_context(
            parallel_mode=ParallelMode.SEMI_AUTO_PARALLEL, pipeline_stages=stages
        )
    first, second = Product(), Product()
    second.weight = first.weight
    for stage, cell in enumerate((first, second)):
        cell.pipeline_stage = stage
        cell.weight.add_pipeline_stage(stage)
    net = nn.PipelineCell(Squares(first, second), 4)
    return losses(net, X, net.infer_param_pipeline_stage())


def test_apply_pipeline_parallel(on_two_ranks):
    expected = in_stages(1)
    assert_close(expected[0], ((X @ WEIGHT @ WEIGHT) ** 2).sum())
    assert_close(on_two_ranks(in_stages, 2), [expected] * 2, 1e-4)


@pytest.mark.parametrize("kind", [nn.FTRL, nn.LazyAdam])
def test_apply_host_device_training(kind, mode):
    lookup = nn.EmbeddingLookup(6, 2, "ones", target="CPU", sparse=True)
    optimizer = kind(lookup.trainable_params(), learning_rate=0.1)
    optimizer.target = "CPU"
    step = nn.TrainOneStepCell(Squares(lookup), optimizer)
    for ids in ([1, 4], [2, 2]):
        before = lookup.embedding_table.asnumpy().copy()
        step(Tensor(ids, mindspore.int32))
        assert set(np.nonzero(lookup.embedding_table.asnumpy() != before)[0]) == set(ids)


def test_save_load_model_hybrid_parallel(tmp_path):
    whole = np.arange(64, dtype=np.float32).reshape(8, 8)
    merged = [
        {
            "name": name,
            "data": mindspore.merge_sliced_parameter(
                [Parameter(floats(x), name) for x in np.split(whole, 4)]
            ),
        }
        for name in ("weight", "moments.weight")
    ]
    mindspore.save_checkpoint(merged, path := str(tmp_path / "merged.ckpt"))
    loaded = mindspore.load_checkpoint(path)
    for parameter in loaded.values():
        assert_close(parameter, whole, 0)
        parameter.set_data(floats(np.split(parameter.data.asnumpy(), 2)[1]), True)
    optimizer = nn.Momentum((net := Product(np.zeros((4, 8)))).trainable_params(), 0.1, 0.9)
    mindspore.load_param_into_net(optimizer, loaded)
    assert_close(net.weight, whole[4:], 0)
    assert_close(optimizer.moments[0], whole[4:], 0)


def test_the_parameter_server_settings_are_reset():
    mindspore.set_ps_context(enable_ps=True)
    assert mindspore.get_ps_context("enable_ps")
    mindspore.reset_ps_context()
    assert not mindspore.get_ps_context("enable_ps")
