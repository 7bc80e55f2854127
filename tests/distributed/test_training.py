"""Every way to share training follows the loss of one process."""

import gc
from functools import cache

import numpy as np
import pytest

import ascus
from ascus import Tensor, nn, ops
from ascus.communication import get_group_size, get_rank
from ascus.parallel.auto_parallel import AutoParallel
from ascus.parallel.distributed import DistributedDataParallel
from ascus.parallel.nn import GradAccumulation, Pipeline, PipelineGradReducer
from tests.distributed.networks import Cnn, Transformer, built, losses, place_in_stages

KINDS = pytest.mark.parametrize("kind", [Transformer, Cnn])
SIZES = pytest.mark.parametrize("size", [2, 4])


@cache
def alone(kind, micro_batches=1, **settings):
    net = built(kind, **settings)
    found = losses(nn.TrainOneStepCell(GradAccumulation(net, micro_batches), net.optimizer()), kind)
    assert found[-1] < 0.95 * found[0]
    return found


def follow(found, expected):
    for each in found:
        np.testing.assert_allclose(each, expected, rtol=0, atol=1e-4)


def own_share():
    return get_rank(), get_group_size()


def synchronised(kind):
    return built(kind, **({"norm": nn.SyncBatchNorm} if kind is Cnn else {}))


def in_data_parallel(kind, parallel_mode, mode):
    ascus.set_context(mode=mode)
    fusion = {"allreduce": {"mode": "size", "config": 0.002}}
    ascus.set_auto_parallel_context(parallel_mode=parallel_mode, gradients_mean=True, comm_fusion=fusion)
    net = synchronised(kind)
    return losses(nn.TrainOneStepCell(net, net.optimizer()), kind, share=own_share())


@KINDS
@SIZES
@pytest.mark.parametrize("parallel_mode", ["data_parallel", "hybrid_parallel"])
def test_data_parallel(on_ranks, kind, size, parallel_mode, mode):
    follow([np.mean(on_ranks(size, in_data_parallel, kind, parallel_mode, mode), 0)], alone(kind))


def with_wrapper(kind):
    ascus.set_seed(get_rank())
    net = kind(**({"norm": nn.SyncBatchNorm} if kind is Cnn else {})).set_train()
    wrapped, optimizer = DistributedDataParallel(net, bucket_cap_mb=0.002), net.optimizer()

    def step(*batch):
        loss, grads = ascus.value_and_grad(wrapped, None, optimizer.parameters)(*batch)
        optimizer(grads)
        wrapped.zero_grad()
        return loss

    return losses(step, kind, share=own_share())


@KINDS
@SIZES
def test_distributed_data_parallel(on_ranks, kind, size):
    follow([np.mean(on_ranks(size, with_wrapper, kind), 0)], alone(kind))


def divided(
    kind, how="semi_auto", model=0, level=None, stages=1, micro=1, is_whole=False, settings=None, **pipeline
):
    """`model` is the number of ranks that share each layer; 0 shards nothing by hand."""
    net, size = built(kind, **settings or {}), get_group_size() // stages
    if model:
        net.shard_by_hand(size // model, model)
    place_in_stages(net, stages, pipeline.get("interleave", False))
    parallel = AutoParallel(Pipeline(net, micro) if micro > 1 else net, how)
    parallel.pipeline(stages, **pipeline)
    parallel.dataset_strategy("full_batch" if is_whole else "data_parallel")
    if level:
        parallel.hsdp(threshold=0, optimizer_level=level)
    share = (0, 1) if is_whole else (get_rank() % size, size)
    return losses(nn.TrainOneStepCell(parallel, net.optimizer()), kind, share=share)


MODES = {
    "no strategy": {},
    "by hand": {"model": 2},
    "by hand, on the full batch": {"model": 2, "is_whole": True},
    "propagation": {"how": "sharding_propagation", "model": 2},
    "search": {"how": "recursive_programming"},
    "optimizer level 1": {"level": "level1", "micro": 2},
    "optimizer level 2": {"level": "level2", "micro": 2},
    "optimizer level 3": {"level": "level3"},
    "gpipe": {"stages": 2, "micro": 4, "scheduler": "gpipe"},
    "1f1b": {"stages": 2, "micro": 4},
    "interleaved": {"stages": 2, "micro": 4, "interleave": True},
}


@KINDS
@SIZES
@pytest.mark.parametrize("name", MODES)
def test_divided(on_ranks, kind, size, name):
    follow(on_ranks(size, divided, kind, **MODES[name]), alone(kind, MODES[name].get("micro", 1)))


@KINDS
@pytest.mark.parametrize(
    "options", [{"model": 4}, {"stages": 4, "micro": 4}, {"model": 2, "level": "level3"}], ids=str
)
def test_four_ways(on_ranks, kind, options):
    follow(on_ranks(4, divided, kind, **options), alone(kind, options.get("micro", 1)))


@KINDS
@pytest.mark.parametrize("more", [{}, {"level": "level2", "interleave": True}], ids=str)
def test_data_operator_and_pipeline_together(on_ranks, kind, more):
    follow(on_ranks(8, divided, kind, model=2, stages=2, micro=4, **more), alone(kind, 4))


@pytest.mark.parametrize("options", [{"model": 2}, {"stages": 2, "micro": 2, "level": "level1"}], ids=str)
def test_dropout_and_tied_weights(on_ranks, options):
    settings = {"dropout": 0.2, "is_tied": True}
    follow(
        on_ranks(4, divided, Transformer, settings=settings, **options),
        alone(Transformer, options.get("micro", 1), **settings),
    )


def by_context(kind, **keys):
    ascus.set_auto_parallel_context(full_batch=True, **keys)
    net = built(kind)
    net.shard_by_hand(1, 2)
    place_in_stages(net, stages := keys.get("pipeline_stages", 1))
    return losses(nn.TrainOneStepCell(nn.PipelineCell(net, stages), net.optimizer()), kind)


@KINDS
@pytest.mark.parametrize(
    "keys",
    [
        {"parallel_mode": "semi_auto_parallel", "pipeline_stages": 2},
        {
            "parallel_mode": "auto_parallel",
            "search_mode": "dynamic_programming",
            "enable_parallel_optimizer": True,
        },
    ],
    ids=["semi", "auto"],
)
def test_the_context_divides_too(on_ranks, kind, keys):
    follow(on_ranks(4, by_context, kind, **keys), alone(kind, keys.get("pipeline_stages", 1)))


def clipped_steps(is_divided, is_outside):
    """With a norm over all gradients, and an optimizer with norms of its own."""
    net = built(Transformer)
    place_in_stages(net, 2)
    net.shard_by_hand(1, 2)
    optimizer = nn.Lamb(net.trainable_params(), 0.01, eps=1e-3)
    gradients = ascus.value_and_grad(Pipeline(net, 2), None, optimizer.parameters)
    reducer = PipelineGradReducer(optimizer.parameters)

    def step(*batch):
        loss, grads = gradients(*batch)
        optimizer(ops.clip_by_global_norm(reducer(grads), 0.5))
        return loss

    inner = gradients if is_outside else step
    if is_divided:
        inner = AutoParallel(inner)
        inner.pipeline(2)
        inner.dataset_strategy("full_batch")

    def outside(*batch):
        loss, grads = inner(*batch)
        optimizer(grads)
        return loss

    return losses(outside if is_outside else inner, Transformer, range(4))


@pytest.mark.parametrize("is_outside", [False, True], ids=["optimizer inside", "optimizer outside"])
def test_norms_are_of_whole_tensors(on_ranks, is_outside):
    follow(on_ranks(4, clipped_steps, True, is_outside), clipped_steps(False, is_outside))


def scaled_steps(is_divided):
    net = built(Cnn)
    net.shard_by_hand(1, 2)
    inner = AutoParallel(net) if is_divided else net
    if is_divided:
        inner.dataset_strategy("full_batch")
    step = nn.TrainOneStepWithLossScaleCell(inner, net.optimizer(), nn.DynamicLossScaleUpdateCell(256, 2, 2))
    found = []
    for number in range(5):
        images, labels = Cnn.batch(number)
        images[0, 0, 0, 0] = np.inf if number == 2 else 0
        found.append([float(x) for x in step(Tensor(images), Tensor(labels))])
    gathered = (
        [t.whole for t in ascus.explain(step, Tensor(images), Tensor(labels)).graphs[0].sharding.transfers]
        if is_divided
        else []
    )
    return found, gathered


def test_an_overflow_skips_the_update_without_gathering_weights(on_ranks):
    expected, _ = scaled_steps(False)
    assert [overflow for _, overflow, _ in expected] == [0, 0, 1, 0, 0]
    for found, gathered in on_ranks(2, scaled_steps, True):
        follow([found], expected)
        assert not {"Float32[16, 8, 3, 3]", "Float32[8, 64]"} & set(gathered)


def held_share(how):
    net = built(Transformer, width=64)
    step = nn.TrainOneStepCell(parallel := AutoParallel(Pipeline(net, 4)), net.optimizer())
    parallel.dataset_strategy("full_batch")
    whole = sum(x.nbytes for x in step.get_parameters())
    if how == "operators":
        net.shard_by_hand(1, 4)
    elif how == "stages":
        place_in_stages(net, 4)
        parallel.pipeline(4)
    else:
        parallel.hsdp(threshold=0, optimizer_level=how)
    losses(step, Transformer, range(1))
    by_shapes = sum(x.nbytes for x in step.get_parameters())
    return by_shapes / whole, step


def measured_share(how):
    by_shapes, step = held_share(how)
    whole = sum(np.prod(layout.full_shape) * 4 for layout in step.parameter_layout_dict.values())
    gc.collect()
    before = ascus.runtime.memory_allocated()
    del step
    gc.collect()
    return by_shapes, (before - ascus.runtime.memory_allocated()) / whole


@pytest.mark.parametrize("how", ["operators", "stages", "level1", "level2", "level3"])
def test_each_of_four_ranks_holds_under_30_percent(on_ranks, how):
    for by_shapes, by_allocator in on_ranks(4, measured_share, how):
        assert 0.2 < by_shapes < 0.3
        assert 0.2 < by_allocator < 0.3
