"""What the planner chooses, seen from one rank of a job that is only simulated."""

import json

import numpy as np
import pytest

import ascus
from ascus import Parameter, Tensor, communication, nn, ops
from ascus.initializer import initializer
from ascus.parallel import Layout, shard, strategy
from ascus.parallel.auto_parallel import AutoParallel
from ascus.parallel.function import reshard
from ascus.parallel.nn import Pipeline
from tests.distributed.networks import Transformer, built, place_in_stages


@pytest.fixture
def simulate(monkeypatch):
    def as_rank(rank, size):
        communication.release()
        for name, value in {"MS_SIMULATION_LEVEL": 1, "RANK_ID": rank, "RANK_SIZE": size}.items():
            monkeypatch.setenv(name, str(value))
        communication.init()

    yield as_rank
    communication.release()
    ascus.reset_auto_parallel_context()
    ascus.set_context(max_device_memory="1024GB")


def on_whole_batches(network, how="semi_auto"):
    parallel = AutoParallel(network, how)
    parallel.dataset_strategy("full_batch")
    return parallel


def plan_of(function, *inputs):
    """It is not run, so it may be of any size."""
    function.compile(*inputs)
    return next(iter(function._compiled.cache.variants.values())).traces[0].sharding


def training_plan(how, model, batch, prepare=lambda parallel: None, **settings):
    net = built(Transformer, **settings)
    if model:
        net.shard_by_hand(communication.get_group_size() // model, model)
    prepare(parallel := on_whole_batches(net, how))
    tokens = Tensor(np.zeros(batch, np.int32))
    return plan_of(nn.TrainOneStepCell(parallel, net.optimizer()), tokens, tokens)


@pytest.mark.parametrize(
    ("size", "batch", "settings"),
    [
        (4, (4, 32), {"width": 256, "heads": 8, "words": 1024}),
        (4, (64, 128), {"width": 64, "heads": 8}),
        (8, (8, 128), {"width": 1024, "heads": 16, "words": 4096}),
        (24, (48, 256), {"width": 1536, "heads": 24, "words": 8192}),
        (1024, (1024, 2048), {"width": 8192, "heads": 64, "words": 51200, "layers": 48}),
    ],
)
def test_the_search_moves_no_more_than_any_megatron_strategy(simulate, size, batch, settings):
    simulate(0, size)
    searched = training_plan("recursive_programming", 0, batch, **settings)
    for model in (model for model in (1, 2, 4, 8) if size % model == 0):
        by_hand = training_plan("semi_auto", model, batch, **settings)
        assert searched.bytes_moved <= by_hand.bytes_moved
        # Fused attention computes one product more, in place of keeping the scores.
        assert searched.flops <= 1.05 * by_hand.flops


def test_megatron_moves_what_its_paper_says(simulate):
    simulate(0, 4)
    one, two = (training_plan("semi_auto", 4, (4, 8), width=64, layers=layers) for layers in (1, 2))
    all_reduce = 2 * 3 / 4 * (4 * 8 * 64 * 4)
    # The rest is the gradient of a bias.
    assert 4 * all_reduce <= two.bytes_moved - one.bytes_moved < 4.05 * all_reduce


def test_data_parallelism_moves_each_gradient_once(simulate):
    simulate(0, 4)
    plan = training_plan("semi_auto", 0, (16, 8))
    weights = sum(x.nbytes for x in built(Transformer).get_parameters())
    # The few rows of the embedding's gradient travel as they are.
    assert 0.98 < plan.bytes_moved / (2 * 3 / 4 * weights) <= 1
    assert {parts for _, parts, _ in plan.parameters.values()} == {(), (1,), (1, 1)}


def test_the_search_cuts_weights_to_fit_the_memory(simulate):
    simulate(0, 16)
    settings = {"width": 2048, "heads": 16, "layers": 2}
    roomy = training_plan("recursive_programming", 0, (256, 128), **settings)
    ascus.set_context(max_device_memory=f"{roomy.parameter_bytes / 2**30:.3f}GB")
    tight = training_plan("recursive_programming", 0, (256, 128), **settings)
    assert tight.parameter_bytes <= roomy.parameter_bytes / 2
    assert tight.bytes_moved >= roomy.bytes_moved


def test_each_optimizer_level_trades_bytes_for_memory(simulate):
    simulate(0, 4)

    def counts(level):
        net = built(Transformer, layers=1)
        parallel = on_whole_batches(Pipeline(net, 4))
        parallel.hsdp(threshold=12, optimizer_level=level)
        plan = plan_of(nn.TrainOneStepCell(parallel, net.optimizer()), *map(Tensor, Transformer.batch(0)))
        assert {name for name, (_, parts, _) in plan.parameters.items() if max(parts, default=1) > 1} == {
            f"{state}blocks.0.{layer}.weight"
            for state in ("", "moment1.", "moment2.")
            for layer in ("up", "down")
        }
        kinds = [
            transfer.kind
            for transfer in plan.transfers
            if transfer.whole == "Float32[32, 128]" and transfer.bytes
        ]
        return kinds.count("all_gather"), kinds.count("reduce_scatter")

    assert [counts(level) for level in ("level1", "level2", "level3")] == [(1, 1), (1, 4), (8, 4)]


@pytest.mark.parametrize(
    ("rank", "options", "turns"),
    [
        (0, {"scheduler": "gpipe"}, "F0 F1 F2 F3 B0 B1 B2 B3"),
        (0, {}, "F0 F1 B0 F2 B1 F3 B2 B3"),
        (1, {}, "F0 B0 F1 B1 F2 B2 F3 B3"),
        (1, {"interleave": True}, "F0 F1 F0' B0' F1' B1' B0 B1 F2 F3 F2' B2' F3' B3' B2 B3"),
    ],
)
def test_pipeline_schedules(simulate, rank, options, turns):
    simulate(rank, 2)
    net = built(Transformer)
    place_in_stages(net, 2, options.get("interleave", False))
    parallel = on_whole_batches(Pipeline(net, 4))
    parallel.pipeline(2, **options)
    plan = plan_of(nn.TrainOneStepCell(parallel, net.optimizer()), *map(Tensor, Transformer.batch(0)))
    assert " ".join(plan.schedule) == turns


def test_alternating_keeps_fewer_activations(simulate):
    def memory(scheduler):
        simulate(1, 2)
        net = built(Transformer)
        place_in_stages(net, 2)
        parallel = on_whole_batches(Pipeline(net, 8))
        parallel.pipeline(2, scheduler=scheduler)
        step = nn.TrainOneStepCell(parallel, net.optimizer())
        return ascus.explain(step, *map(Tensor, Transformer.batch(0, 256))).graphs[0].arena_bytes

    assert memory("1f1b") < memory("gpipe") / 3


class Two(nn.Cell):
    def __init__(self, init="normal", rows=8):
        super().__init__()
        self.first, self.second = (Parameter(initializer(init, (rows, 8))) for _ in range(2))
        self.product = ops.MatMul()

    def construct(self, x):
        return ops.relu(self.product(x, self.first)) @ self.second.T


def parts_of(net):
    return [
        tuple(np.array(layout.full_shape) // layout.slice_shape)
        for layout in net.parameter_layout_dict.values()
    ]


def test_wishes_spread_only_under_propagation(simulate):
    simulate(0, 4)
    found = []
    for how in ("semi_auto", "sharding_propagation"):
        net = nn.SequentialCell(nn.Dense(8, 512), nn.ReLU(), nn.Dense(512, 8, has_bias=False))
        net[0].matmul.shard(((1, 1), (4, 1)))
        on_whole_batches(net, how).compile(ops.ones((256, 8)))
        found.append(parts_of(net))
    assert found == [[(4, 1), (1,), (1, 1)], [(4, 1), (4,), (1, 4)]]


def test_cells_functions_and_tensors_can_be_sharded(simulate):
    simulate(3, 4)
    layout = Layout((2, 2), ("data", "model"))
    (net := Two()).shard((layout("data", "None"),), parameter_plan={"net.second": (layout("model", "None"),)})
    on_whole_batches(net).compile(ops.ones((4, 8)))
    assert net.parameter_layout_dict["second"][:3] == ([2, 2], [0, -1], [4, 8])
    function = on_whole_batches(
        lambda x: reshard(shard(ops.exp, ((4, 1),))(x), layout("None", ("model", "data")))
    )
    text = str(ascus.explain(function, ops.ones((8, 8))))
    assert "rank 3 of 4" in text
    assert "all_to_all of Float32[8, 8] among 4: 48 bytes" in text
    assert "test_planner.py" in text


@pytest.mark.parametrize("init", ["normal", "he_uniform", "truncatednormal", "orthogonal", "identity", 3.0])
@pytest.mark.parametrize("counts", [(4, 1), (2, 2)])
def test_a_slice_has_the_values_that_the_whole_would(simulate, init, counts):
    whole = built(Two, init=init, rows=520).first.asnumpy()
    simulate(3, 4)
    (net := built(Two, init=init, rows=520)).product.shard(((1, counts[0]), counts))
    on_whole_batches(net).compile(ops.ones((4, 520)))
    assert net.first.has_init
    np.testing.assert_array_equal(net.first.asnumpy(), whole[-520 // counts[0] :, -8 // counts[1] :])


def test_the_whole_of_a_weight_is_never_made(simulate):
    simulate(5, 1024)
    table = nn.EmbeddingLookup(2**28, 16, slice_mode="table_row_slice")
    function = on_whole_batches(table)
    step = ascus.jit(lambda ids: ascus.value_and_grad(function, None, table.trainable_params())(ids))
    ascus.runtime.reset_max_memory_allocated()
    before = ascus.runtime.memory_allocated()
    _, (gradient,) = step(Tensor([1, 2]))
    assert gradient.shape == table.embedding_table.shape == (2**18, 16)
    assert ascus.runtime.max_memory_allocated() - before < 5 * gradient.nbytes


@pytest.mark.parametrize(
    ("wish", "message"),
    [
        (((3, 1), (1, 1)), r"MatMul: the strategy \(3, 1\) does not divide 4 device"),
        (((4, 1), (1, 1)), r"MatMul: the strategy \(4, 1\) does not divide the shape \(6, 8\): axis 0"),
        (((2,), (1, 1)), r"is for 1 axes, but the tensor has the shape \(6, 8\)"),
        (((2, 1),), "is for 1 input"),
        ((Layout((8,), ("a",))("None", "a"),) * 2, "does not have 4 device"),
    ],
)
def test_a_strategy_that_does_not_fit_is_an_error(simulate, wish, message):
    simulate(0, 4)
    (net := Two()).product.shard(wish)
    with pytest.raises(ValueError, match=message):
        on_whole_batches(net)(ops.ones((6, 8)))
    assert net.first.shape == (8, 8)
    assert net(ops.ones((6, 8))).shape == (6, 8)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: x.asnumpy(), "cannot be compiled as one graph: asnumpy"),
        (lambda x: ops.AllGather()(x), "no rank has a value of its own"),
        (lambda x: AutoParallel(ops.exp)(x), "only one"),
    ],
)
def test_what_cannot_be_divided_is_an_error(simulate, function, message):
    simulate(0, 2)
    with pytest.raises(RuntimeError, match=message):
        AutoParallel(function)(ops.ones(4))


def test_a_gradient_from_outside_is_refused(simulate):
    simulate(0, 2)
    with pytest.raises(RuntimeError, match="cannot be differentiated from outside"):
        ascus.grad(AutoParallel(ops.exp))(ops.ones(4))


def test_more_devices_than_processes_is_an_error_when_it_runs():
    ascus.set_auto_parallel_context(device_num=2)
    function = AutoParallel(ops.sum)
    ascus.reset_auto_parallel_context()
    with pytest.raises(RuntimeError, match="needs rank 1, but the job has 1 process"):
        function(ops.ones(4))


def test_one_process_runs_a_network_as_it_is():
    net, x = built(Two), ops.ones((4, 8))
    expected = net(x).asnumpy()
    np.testing.assert_allclose(AutoParallel(net, "recursive_programming")(x).asnumpy(), expected, 1e-5)


def test_a_saved_operator_strategy_takes_the_place_of_the_search(simulate, tmp_path):
    simulate(0, 4)
    path, settings = str(tmp_path / "ops.json"), {"width": 256, "heads": 8}
    searched = training_plan(
        "recursive_programming", 0, (4, 8), lambda p: p.save_operator_strategy_file(path), **settings
    )
    loaded = training_plan("semi_auto", 0, (4, 8), lambda p: p.load_operator_strategy_file(path), **settings)
    assert (loaded.parameters, loaded.bytes_moved) == (searched.parameters, searched.bytes_moved)
    assert loaded.bytes_moved < training_plan("semi_auto", 0, (4, 8), **settings).bytes_moved
    with pytest.raises(ValueError, match="another network"):
        training_plan("semi_auto", 0, (4, 8), lambda p: p.load_operator_strategy_file(path), layers=1)


@pytest.mark.parametrize("name", ["strategy.ckpt", "strategy.json"])
def test_a_saved_parameter_strategy_places_the_parameters(simulate, tmp_path, name):
    simulate(0, 4)
    saved = training_plan("semi_auto", 2, (4, 8), lambda p: p.save_param_strategy_file(tmp_path / name))
    loaded = training_plan("semi_auto", 0, (4, 8), lambda p: p.load_param_strategy_file(tmp_path / name))
    assert loaded.parameters == saved.parameters
    if name.endswith(".json"):
        entry = json.loads((tmp_path / name).read_text())["parallel_layout_item"]["blocks.0.down.weight"]
        assert (entry["dev_matrix"], entry["tensor_map"], entry["tensor_shape"]) == (
            [2, 2],
            [-1, 0],
            [32, 128],
        )


def test_strategy_metadata(simulate):
    simulate(1, 4)
    (net := Two()).product.shard(((2, 1), (1, 2)))
    strategy.enable_save_strategy_online()
    assert strategy.get_strategy_metadata(net) is None
    on_whole_batches(net).compile(ops.ones((4, 8)))
    assert list(strategy.get_strategy_metadata(net)) == [0, 1, 2, 3]
    layout, dtype, shape = strategy.get_current_strategy_metadata(net)[1]["first"]
    assert (layout.to_dict()["device_matrix"], layout.to_dict()["tensor_map"], dtype, shape) == (
        (2, 2),
        (-1, 0),
        "Float32",
        [8, 8],
    )
    strategy.clear_strategy_metadata()
    assert strategy.get_current_strategy_metadata(net) is None


def test_local_norms_are_of_this_rank_s_terms(simulate, capsys, tmp_path):
    simulate(1, 2)
    for folder in (None, tmp_path):
        net = nn.Dense(1, 1)
        parallel = AutoParallel(ascus.grad(lambda x, y, net=net: net(x) * y, None, net.trainable_params()))
        parallel.dump_local_norm(folder) if folder else parallel.print_local_norm()
        parallel.enable_device_local_norm()
        parallel(Tensor([[1.0], [0.5]]), Tensor([[2.0], [2.0]]))
    assert sorted(capsys.readouterr().out.splitlines()) == [
        "device_local_norm: 5",
        "local_norm__bias: 4",
        "local_norm__weight: 3",
    ]
    assert np.load(tmp_path / "rank_1/device_local_norm_float32_2.npy") == 5


def test_layout():
    layout = Layout((2, 2, 2), ("dp", "sp", "mp"))
    assert layout("dp", "mp").to_dict() == {
        "device_matrix": (2, 2, 2),
        "tensor_map": (2, 0),
        "interleaved_parallel": False,
        "alias_name": ("dp", "sp", "mp"),
        "rank_list": list(range(8)),
    }
    assert layout(("dp", "sp"), "None").to_dict()["tensor_map"] == ((2, 1), -1)
    for names in (("a",), ("a", "a"), ("a", ""), ("a", "None")):
        with pytest.raises(ValueError, match="different names"):
            Layout((2, 2), names)
    with pytest.raises(ValueError, match="only one axis"):
        layout("dp", "dp")
    with pytest.raises(TypeError, match="each entry must be str or tuple"):
        layout(["dp", "sp"])
    with pytest.raises(TypeError, match="must be tuple"):
        Layout([2], ("a",))


def test_a_switch_that_is_turned_off_undoes_only_itself():
    ascus.set_auto_parallel_context(full_batch=True, sharding_propagation=True)
    ascus.set_auto_parallel_context(full_batch=False, sharding_propagation=False)
    assert ascus.get_auto_parallel_context("dataset_strategy") == "data_parallel"
    assert not ascus.get_auto_parallel_context("sharding_propagation")
    ascus.set_auto_parallel_context(dataset_strategy=((2, 1),), full_batch=False)
    assert ascus.get_auto_parallel_context("dataset_strategy") == ((2, 1),)
    ascus.reset_auto_parallel_context()


def test_micro_batches_need_a_tensor_to_cut():
    with pytest.raises(ValueError, match="no tensor among its inputs"):
        ascus.parallel.nn.GradAccumulation(nn.Identity(), 2)(1.0)


def test_the_context_keeps_its_keys_and_refuses_others():
    ascus.context.set_auto_parallel_context(
        full_batch=True,
        strategy_ckpt_config={"save_file": "a"},
        auto_parallel_search_mode="dynamic_programming",
    )
    assert [
        ascus.get_auto_parallel_context(key)
        for key in ("dataset_strategy", "strategy_ckpt_save_file", "search_mode", "device_num")
    ] == ["full_batch", "a", "dynamic_programming", 1]
    for keys in (
        {"device_num": 0},
        {"parallel_mode": "any"},
        {"grad_accumulation_step": 2},
        {"colour": 1},
        {"_placed": {}},
    ):
        with pytest.raises(ValueError, match="set_auto_parallel_context"):
            ascus.set_auto_parallel_context(gradients_mean=True, **keys)
    assert not ascus.get_auto_parallel_context("gradients_mean")
    older = ascus.parallel._auto_parallel_context.auto_parallel_context()
    older.set_all_reduce_fusion_split_indices([2, 4], "hccl_world_groupsum1")
    assert (older.get_all_reduce_fusion_split_indices(), older.get_device_num_is_set()) == ([2, 4], False)
    ascus.reset_auto_parallel_context()
    assert not ascus.get_auto_parallel_context("full_batch")
