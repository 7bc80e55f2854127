"""Each collective, in each calling style. The checks run on the ranks."""

import numpy as np
import pytest

import ascus
from ascus import Parameter, Tensor, communication, mint, nn, ops
from ascus.communication import comm_func, get_rank
from ascus.mint import distributed as dist
from ascus.ops import communication as switchable
from ascus.parallel.distributed import DistributedDataParallel

SIZE = 4
RANKS = range(SIZE)
FOLDS = {"sum": np.sum, "max": np.max, "min": np.min, "prod": np.prod}
UNEVEN = [1, 0, 3, 4]


def of(rank, rows=8):
    return np.random.default_rng(rank).uniform(0.5, 2, (rows, 4))


ALL = np.stack([of(rank) for rank in RANKS])


def same(found, expected):
    expected = np.asarray(expected)
    assert found.shape == expected.shape
    np.testing.assert_allclose(found.asnumpy(), expected, 1e-12)


def rows(x, sizes=None):
    return np.split(x, SIZE if sizes is None else np.cumsum(sizes)[:-1])


def halo(xs, rank):
    """Ranks 0 and 1 lie side by side, above 2 and 3."""
    whole = np.block([[xs[0], xs[1]], [xs[2], xs[3]]])
    return whole[(slice(0, 9), slice(7, 16))[rank // 2], (slice(0, 6), slice(2, 8))[rank % 2]][None, None]


def neighbours(x):
    row, column = divmod(get_rank(), 2)
    steps = [(-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1)]
    peers = [2 * (row + r) + column + c if 0 <= row + r < 2 and 0 <= column + c < 2 else -1 for r, c in steps]
    return ops.NeighborExchangeV2(peers, [1, 1, 2, 2], peers, [1, 1, 2, 2], "NCHW")(x[None, None])


def next_and_last():
    return (get_rank() + 1) % SIZE, (get_rank() - 1) % SIZE


def ring(x):
    rank = get_rank()
    sent = ops.Send(7, (rank + 1) % SIZE)(x)
    return ops.Receive(7, (rank - 1) % SIZE, [8, 4], ascus.float64)(x) + sent


# Each operator, and what it gives a rank as a function of all ranks' inputs.
OPERATORS = {
    "AlltoAllVC": (
        lambda x: ops.AlltoAllVC(block_size=4, transpose=True)(x.flatten(), np.repeat(UNEVEN, SIZE).tolist()),
        lambda xs, r: np.concatenate([rows(x, UNEVEN)[r] for x in xs]).flatten(),
    ),
    "all_gather_matmul": (
        lambda x: ops.all_gather_matmul(x, x, "hccl_world_group", SIZE, trans_x2=True)[0],
        lambda xs, r: np.concatenate(xs) @ xs[r].T,
    ),
    "matmul_reduce_scatter": (
        lambda x: ops.matmul_reduce_scatter(x, x[:4], "hccl_world_group", SIZE),
        lambda xs, r: rows(sum(x @ x[:4] for x in xs))[r],
    ),
    "NeighborExchange": (
        lambda x: ops.NeighborExchange(*([p] for p in next_and_last()), [[8, 4]], [[8, 4]], x.dtype)([x])[0],
        lambda xs, r: xs[r - 1],
    ),
    "BatchISendIRecv": (
        lambda x: sum(ops.BatchISendIRecv(["isend", "irecv"], next_and_last(), [[8, 4]], [x.dtype])([x])),
        lambda xs, r: xs[r - 1],
    ),
    **{
        f"AllReduce {op}": (lambda x, op=op: ops.AllReduce(op)(x), lambda xs, r, f=f: f(xs, 0))
        for op, f in FOLDS.items()
    },
    "AllGather": (lambda x: ops.AllGather()(x), lambda xs, r: np.concatenate(xs)),
    "AllGatherV": (
        lambda x: ops.AllGatherV()(x.ravel()[: UNEVEN[get_rank()]], UNEVEN),
        lambda xs, r: np.concatenate([x.ravel()[:n] for x, n in zip(xs, UNEVEN, strict=True)]),
    ),
    "ReduceScatter": (lambda x: ops.ReduceScatter()(x), lambda xs, r: rows(xs.sum(0))[r]),
    "ReduceScatter max": (lambda x: ops.ReduceScatter("max")(x), lambda xs, r: rows(xs.max(0))[r]),
    "ReduceScatterV": (
        lambda x: ops.ReduceScatterV()(x[:, 0], Tensor(UNEVEN).tolist()),
        lambda xs, r: rows(xs.sum(0)[:, 0], UNEVEN)[r],
    ),
    "AlltoAll": (lambda x: ops.AlltoAll(SIZE, -1, 0)(x), lambda xs, r: np.concatenate(xs[:, :, r : r + 1])),
    "AlltoAllV": (
        lambda x: ops.AlltoAllV(block_size=4)(x.ravel(), UNEVEN, [UNEVEN[get_rank()]] * SIZE),
        lambda xs, r: np.concatenate([rows(x, UNEVEN)[r].ravel() for x in xs]),
    ),
    "Broadcast": (lambda x: ops.Broadcast(2)((x,))[0], lambda xs, r: xs[2]),
    "Reduce": (lambda x: ops.Reduce(1, "prod")(x), lambda xs, r: xs.prod(0) if r == 1 else np.zeros(1)),
    "CollectiveGather": (
        lambda x: ops.CollectiveGather(3)(x),
        lambda xs, r: np.concatenate(xs) if r == 3 else np.zeros(1),
    ),
    "CollectiveScatter": (lambda x: ops.CollectiveScatter(1)(x), lambda xs, r: rows(xs[1])[r]),
    "Send and Receive": (ring, lambda xs, r: xs[r - 1]),
    "NeighborExchangeV2": (neighbours, halo),
}


def check_operator(name, is_compiled):
    (function, expected), rank = OPERATORS[name], get_rank()
    weights = [np.random.default_rng(9 + r).normal(size=expected(ALL, r).shape) for r in RANKS]
    differentiated = ascus.value_and_grad(
        lambda x: ((y := function(x)) * Tensor(weights[rank]), y), has_aux=True
    )
    call = ascus.jit(differentiated, fullgraph=True) if is_compiled else differentiated
    direction = np.zeros_like(ALL)
    direction[rank] = np.random.default_rng(3).normal(size=ALL[0].shape)
    ahead, behind = (
        sum((expected(ALL + step * direction, r) * weights[r]).sum() for r in RANKS) for step in (1e-6, -1e-6)
    )
    for _ in range(2):
        (_, result), gradient = call(Tensor(ALL[rank]))
        same(result, expected(ALL, rank))
        assert (gradient.asnumpy() * direction[rank]).sum() == pytest.approx(
            (ahead - behind) / 2e-6, 1e-5, 1e-6
        )


@pytest.mark.parametrize("is_compiled", [False, True], ids=["eager", "compiled"])
@pytest.mark.parametrize("name", OPERATORS)
def test_operators_and_their_gradients(on_ranks, name, is_compiled):
    on_ranks(SIZE, check_operator, name, is_compiled)


def check_transforms():
    x = Tensor(ALL[get_rank()])
    same(ascus.vmap(ops.AllGather())(x), np.concatenate(ALL, 1))
    same(ascus.grad(ascus.jit(lambda x: ops.AllReduce()(x * x)))(x), 2 * SIZE * ALL[get_rank()])
    same(ascus.grad(ascus.grad(lambda x: ops.AllReduce()(x**3)))(x), 6 * SIZE * ALL[get_rank()])

    @ascus.jit(fullgraph=True)
    def until_large(x):
        while ops.AllReduce("max")(x.max()) < 100:
            x = ops.AllReduce()(x)
        ops.Barrier()()
        return x

    same(until_large(x), ALL.sum(0) * SIZE**3)


def test_collectives_compose_with_transforms(on_ranks):
    on_ranks(SIZE, check_transforms)


def check_dtypes_and_sizes():
    rank = get_rank()
    for dtype in (ascus.int8, ascus.uint16, ascus.int64, ascus.float16, ascus.complex64):
        for count in (0, 1, 100_003):
            total = ops.AllReduce()(ops.full((count,), rank + 1, dtype=dtype))
            assert total.dtype == dtype
            same(total, np.full(count, 10))
    # One by one, the ones would be rounded away.
    assert float(ops.AllReduce()(Tensor(256.0 if rank == 0 else 1.0, ascus.bfloat16))) == 260
    assert ops.AllReduce("min")(Tensor([True, rank > 0])).tolist() == [True, False]
    same(ops.AllGather()(Tensor(ALL[rank]).T[::-1]), np.concatenate([x.T[::-1] for x in ALL]))
    return ops.AllReduce()(ops.randn(50_000) * (rank + 1.37)).asnumpy().tobytes()


def test_any_dtype_size_and_strides_give_every_rank_the_same_bits(on_ranks):
    assert len(set(on_ranks(SIZE, check_dtypes_and_sizes))) == 1


def check_groups():
    rank = get_rank()
    members = [3, 1] if rank % 2 else [0, 2]
    communication.create_group("pair", members)
    assert communication.get_rank("pair") == members.index(rank) == communication.get_local_rank("pair")
    assert communication.get_world_rank_from_group_rank("pair", 0) == members[0]
    assert communication.get_group_rank_from_world_rank(members[1], "pair") == 1
    assert (communication.get_group_size("pair"), communication.get_local_rank_size()) == (2, SIZE)
    same(ops.AllGather("pair")(Tensor(ALL[rank])), np.concatenate(ALL[members]))
    with pytest.raises(ValueError, match="is not in the group"):
        comm_func.broadcast(Tensor(1), members[0] ^ 1, "pair")
    with pytest.raises(ValueError, match="another group is named"):
        communication.create_group("pair", [0])
    communication.destroy_group("pair")
    with pytest.raises(ValueError, match="no group named 'pair'"):
        ops.AllReduce(group="pair")
    group = dist.new_group([2, 1])
    assert (dist.get_rank(group), dist.get_world_size(group), dist.get_global_rank(group, 1)) == (
        [-1, 0, 1, -1][rank],
        2,
        2,
    )


def test_groups(on_ranks):
    on_ranks(SIZE, check_groups)


def check_returning_functions(async_op):
    rank = get_rank()
    x = Tensor(ALL[rank])
    pending = [
        (comm_func.all_reduce(x, "min", async_op=async_op), ALL.min(0)),
        (comm_func.all_gather_into_tensor(x, async_op=async_op), np.concatenate(ALL)),
        # The ranks need not agree on which calls they wait for.
        (comm_func.reduce_scatter_tensor(x, async_op=async_op and rank > 1), rows(ALL.sum(0))[rank]),
        (
            comm_func.all_to_all_single_with_output_shape(
                (SIZE * UNEVEN[rank], 4), x, [UNEVEN[rank]] * SIZE, UNEVEN, async_op=async_op
            ),
            np.concatenate([rows(each, UNEVEN)[rank] for each in ALL]),
        ),
    ]
    parts, handle = comm_func.all_to_all_with_output_shape(
        [(r + 1, 4) for r in RANKS], [x[: rank + 1]] * SIZE, async_op=async_op
    )
    assert (handle is not None) == async_op
    for (result, handle), expected in [*pending, *(((parts[r], handle), ALL[r, : r + 1]) for r in RANKS)]:
        handle and handle.wait()
        same(result, expected)
    same(x, ALL[rank])
    same(comm_func.reduce(x, 2), ALL.sum(0) if rank == 2 else [0])
    comm_func.barrier()


@pytest.mark.parametrize("async_op", [False, True])
def test_comm_func(on_ranks, async_op):
    on_ranks(SIZE, check_returning_functions, async_op)


def calls(x, rank):
    """Each function with its arguments, the first of which is its output, and what that is to become."""
    blank = lambda *shape: ops.zeros((*shape, 4), ascus.float64)  # noqa: E731
    own, matrix = UNEVEN[rank], UNEVEN * SIZE
    return [
        ("all_reduce", [x.copy(), "max"], ALL.max(0)),
        ("all_gather", [[blank(n) for n in UNEVEN], x[:own]], [ALL[r, : UNEVEN[r]] for r in RANKS]),
        ("all_gather_into_tensor", [blank(32), x], np.concatenate(ALL)),
        (
            "all_gather_into_tensor_uneven",
            [blank(8), x[:own], UNEVEN],
            np.concatenate([ALL[r, : UNEVEN[r]] for r in RANKS]),
        ),
        ("reduce_scatter", [blank(2), list(x.chunk(SIZE))], rows(ALL.sum(0))[rank]),
        ("reduce_scatter_tensor", [blank(2), x, "min"], rows(ALL.min(0))[rank]),
        ("reduce_scatter_tensor_uneven", [blank(own), x, UNEVEN], rows(ALL.sum(0), UNEVEN)[rank]),
        ("all_to_all", [[blank(2) for _ in RANKS], list(x.chunk(SIZE))], [rows(each)[rank] for each in ALL]),
        ("all_to_all_single", [blank(8), x], np.concatenate([rows(each)[rank] for each in ALL])),
        (
            "all_to_all_v_c",
            [blank(SIZE * own), x, matrix],
            np.concatenate([rows(each, UNEVEN)[rank] for each in ALL]),
        ),
        ("broadcast", [x.copy(), 3], ALL[3]),
        ("scatter", [blank(2), list(x.chunk(SIZE)), 1], rows(ALL[1])[rank]),
    ]


def all_same(found, expected):
    for pair in zip(found, expected, strict=True) if isinstance(expected, list) else [(found, expected)]:
        same(*pair)


def check_in_place(module, async_op):
    rank, module = get_rank(), {"mint": dist, "ops": switchable}[module]
    x = Tensor(ALL[rank])
    made = [
        (getattr(module, name)(*args, async_op=async_op), args[0], expected)
        for name, args, expected in calls(x, rank)
    ]
    total, gathered = x.copy(), [ops.zeros_like(x) for _ in RANKS]
    made.append((module.reduce(total, 1, async_op=async_op), total, ALL.sum(0) if rank == 1 else ALL[rank]))
    made.append(
        (
            module.gather(x, gathered if rank == 2 else None, 2, async_op=async_op),
            gathered,
            list(ALL * (rank == 2)),
        )
    )
    made.append((module.barrier(async_op=async_op), x, ALL[rank]))
    for handle, output, expected in made:
        assert (handle is not None) == async_op
        handle and handle.wait()
        all_same(output, expected)


@pytest.mark.parametrize("module", ["mint", "ops"])
@pytest.mark.parametrize("async_op", [False, True])
def test_in_place(on_ranks, module, async_op):
    on_ranks(SIZE, check_in_place, module, async_op)


def check_switched():
    rank = get_rank()
    x = Tensor(ALL[rank])
    switchable.set_comm_ops_inplace(False)
    try:
        for name, args, expected in calls(x, rank):
            result, _ = getattr(switchable, name)(*args)
            all_same(result, expected)
        same(ascus.grad(lambda x: switchable.all_gather_into_tensor(None, x)[0])(x), np.full((8, 4), SIZE))
        assert dist.all_reduce(x.copy()) is None
    finally:
        switchable.set_comm_ops_inplace(True)
    with pytest.raises(TypeError, match="the output must be given"):
        switchable.all_gather_into_tensor(None, x)
    with pytest.raises(
        ValueError, match=r"the output is Float64\[8, 4\], but the result is Float64\[32, 4\]"
    ):
        switchable.all_gather_into_tensor(x, x)


def test_ops_communication_can_return_its_results(on_ranks):
    on_ranks(SIZE, check_switched)


def check_messages():
    rank = get_rank()
    before, after, big = (rank - 1) % SIZE, (rank + 1) % SIZE, ops.full((500_000,), rank)
    first, second, tagged = (ops.zeros_like(big) for _ in range(3))
    handles = [dist.irecv(first, before), dist.irecv(second, before)]
    dist.send(big + 20, after, tag=5)
    dist.send(big, after)
    dist.isend(big + 10, after).wait()
    # What was sent is a copy.
    big[:] = -1
    for handle in handles[::-1]:
        handle.wait()
    dist.recv(tagged, before, tag=5)
    assert [set(x.tolist()) for x in (first, second, tagged)] == [{before}, {before + 10}, {before + 20}]

    for handle in dist.batch_isend_irecv(
        [dist.P2POp(dist.irecv, first[:2], after), dist.P2POp("isend", Tensor([rank, 9]), before)]
    ):
        handle.wait()
    assert first[:3].tolist() == [after, 9, before]
    received, _ = comm_func.batch_isend_irecv(
        [
            comm_func.P2POp("irecv", (1,), before, recv_dtype=ascus.int64),
            comm_func.P2POp("isend", Tensor([rank]), after),
        ]
    )
    assert received.tolist() == [before]


def test_messages(on_ranks):
    on_ranks(SIZE, check_messages)


def check_objects():
    rank = get_rank()
    items = [{"rank": r, "text": "x" * 3000 * r} for r in RANKS]
    everyones, gathered, one, listed = [None] * SIZE, [None] * SIZE, [None], [rank, "same"]
    dist.all_gather_object(everyones, items[rank])
    dist.gather_object(items[rank], gathered if rank == 1 else None, 1)
    dist.scatter_object_list(one, items if rank == 3 else None, 3)
    dist.broadcast_object_list(listed, 2)
    assert (everyones, gathered, one, listed) == (
        items,
        items if rank == 1 else [None] * SIZE,
        [items[rank]],
        [2, "same"],
    )


def test_objects(on_ranks):
    on_ranks(SIZE, check_objects)


def check_reducer(mode):
    ascus.set_context(mode=mode)
    rank = get_rank()
    weights = [
        Parameter(ops.zeros((4, 2)), name, layerwise_parallel=name == "own")
        for name in ("dense", "own", "half", "rows")
    ]
    sparse = ascus.RowTensor(Tensor([rank]), ops.ones((1, 2)), (4, 2))
    grads = (
        ops.full((4, 2), 1.0 * rank),
        ops.full((4, 2), 1.0 * rank),
        ops.full((4, 2), rank, dtype=ascus.float16),
        sparse,
    )
    dense, own, half, rows = nn.DistributedGradReducer(weights, mean=True)(grads)
    assert (float(dense[0, 0]), float(own[0, 0]), float(half[0, 0]), half.dtype) == (
        1.5,
        rank,
        1.5,
        ascus.float16,
    )
    assert (rows.indices.tolist(), float(rows.values[0, 0])) == ([0, 1, 2, 3], 0.25)
    assert float(nn.DistributedGradReducer(weights[:1])(grads[:1])[0][0, 0]) == 6


def test_the_reducer_sums_what_is_shared(on_ranks, mode):
    on_ranks(SIZE, check_reducer, mode)


def starts_among_products():
    ascus.set_auto_parallel_context(
        parallel_mode="data_parallel", comm_fusion={"allreduce": {"mode": "size", "config": 0.01}}
    )
    net = nn.SequentialCell([layer for _ in range(6) for layer in (nn.Dense(64, 64), nn.Softmax())])
    step = nn.TrainOneStepCell(net, nn.SGD(net.trainable_params()))
    names = [kernel.name for kernel in ascus.explain(step, ops.ones((8, 64))).graphs[0].kernels]
    seen = []
    net[1].register_backward_hook(lambda *_: seen.append(len(net[0].weight._collector[0]._started)))
    step(ops.ones((8, 64)))
    return names, seen


def test_buckets_start_during_the_backward_pass(on_ranks):
    for names, started_eagerly in on_ranks(2, starts_among_products):
        last_backward = len(names) - names[::-1].index("softmax_gradient") - 1
        assert names.count("start_sums") == names.count("finish_sums") == 6
        assert names[:last_backward].count("start_sums") >= 4
        assert names.index("finish_sums") > last_backward
        assert started_eagerly[0] >= 4


def check_accumulation():
    net = DistributedDataParallel(nn.Dense(1, 1, has_bias=False))
    gradient, x = ascus.grad(net, None, net.trainable_params()), Tensor([[get_rank() + 1.0]])
    with net.no_sync():
        assert float(gradient(x)[0]) == get_rank() + 1
    assert float(gradient(x)[0]) == 5
    assert float(gradient(x)[0]) == 7.5
    net.zero_grad()
    assert float(gradient(x)[0]) == 2.5
    assert net.trainable_params()[0].name == "weight"


def test_the_wrapper_accumulates_until_it_is_zeroed(on_ranks):
    on_ranks(SIZE, check_accumulation)


def check_batch_norms():
    rank, whole = get_rank(), Tensor(np.random.default_rng(0).normal(3, 2, (10, 3, 2)), ascus.float32)
    own = slice(*[0, 1, 3, 6, 10][rank : rank + 2])
    joint, plain = (
        mint.nn.SyncBatchNorm(3, momentum=None).set_train(),
        mint.nn.BatchNorm1d(3, momentum=None).set_train(),
    )
    np.testing.assert_allclose(joint(whole[own]).asnumpy(), plain(whole)[own].asnumpy(), atol=1e-5)
    np.testing.assert_allclose(joint.running_var.asnumpy(), plain.running_var.asnumpy(), 1e-5)
    paired = nn.SyncBatchNorm(1, process_groups=[[0, 1], [2, 3]]).set_train()
    assert float(paired(Tensor([[1.0 * rank]]))) == pytest.approx(rank % 2 * 2 - 1, 1e-3)


def test_synchronised_batch_norms_take_uneven_batches_and_groups(on_ranks):
    on_ranks(SIZE, check_batch_norms)


def adaptive_step(wrapper, mode):
    ascus.set_context(mode=mode)
    weight = Parameter(Tensor([1.0, 1.0]), "weight")
    wrapper(nn.SGD([weight], 0.5))((Tensor([4.0, 0.0]).roll(get_rank(), 0),))
    return weight.tolist()


@pytest.mark.parametrize("wrapper", [nn.AdaSumByGradWrapCell, nn.AdaSumByDeltaWeightWrapCell])
def test_an_orthogonal_step_of_another_rank_is_added(on_ranks, mode, wrapper):
    assert on_ranks(2, adaptive_step, wrapper, mode) == [[-1, -1]] * 2


def broadcast_weights():
    ascus.set_seed(get_rank())
    ascus.set_auto_parallel_context(parallel_mode="hybrid_parallel", parameter_broadcast=True)
    net = nn.Dense(2, 2)
    net.bias.layerwise_parallel = True
    nn.TrainOneStepCell(net, nn.SGD(net.trainable_params()))
    return str(net.weight.tolist()), str(net.bias.tolist())


def test_parameter_broadcast_spares_what_is_layerwise_parallel(on_ranks):
    weights, biases = zip(*on_ranks(SIZE, broadcast_weights), strict=True)
    assert (len(set(weights)), len(set(biases))) == (1, SIZE)
