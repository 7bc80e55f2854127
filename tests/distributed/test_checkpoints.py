"""What one strategy has saved goes on under any other, and on one process."""

import json
import shutil

import numpy as np
import pytest

import ascus
from ascus import Tensor, nn, parallel
from ascus.communication import get_group_size, get_rank
from ascus.parallel.auto_parallel import AutoParallel
from ascus.parallel.nn import Pipeline
from tests.distributed.networks import Transformer, built, losses, place_in_stages

BEFORE, AFTER = range(3), range(3, 6)
WAYS = {
    "operators": {"model": 4},
    "operators and optimizer": {"model": 2, "level": "level1"},
    "stages and operators": {"model": 2, "stages": 2},
}


def training_step(model=None, level=None, stages=1, strategy_file=None):
    """Without `model`, it is for one process."""
    net = built(Transformer)
    inner = Pipeline(net, 2)
    if model:
        net.shard_by_hand(get_group_size() // stages // model, model)
        place_in_stages(net, stages)
        inner = AutoParallel(inner)
        inner.pipeline(stages)
        inner.dataset_strategy("full_batch")
        if level:
            inner.hsdp(threshold=0, optimizer_level=level)
        if strategy_file:
            inner.save_param_strategy_file(str(strategy_file))
            inner.set_group_ckpt_save_file(f"{strategy_file}.group{get_rank()}")
    return nn.TrainOneStepCell(inner, net.optimizer())


def compiled_step(**way):
    step = training_step(**way)
    step.compile(*map(Tensor, Transformer.batch(0)))
    return step


@pytest.fixture(scope="module")
def unbroken():
    """The later losses, and the state before them."""
    step = training_step()
    losses(step, Transformer, BEFORE)
    state = {x.name: x.asnumpy().copy() for x in step.get_parameters()}
    return losses(step, Transformer, AFTER), state


def train_and_save(folder, way):
    step, rank = training_step(**way, strategy_file=folder / "strategy.ckpt"), get_rank()
    losses(step, Transformer, BEFORE)
    for kind, options in {
        "whole": {},
        "slices": {"integrated_save": False},
        "safe": {"integrated_save": False, "format": "safetensors"},
        "lean": {"integrated_save": False, "remove_redundancy": True},
    }.items():
        (own := folder / kind / f"rank_{rank}").mkdir(parents=True)
        ascus.save_checkpoint(step, str(own / "net"), **options)


@pytest.fixture(scope="module", params=WAYS)
def saved(request, on_ranks, tmp_path_factory):
    """A folder that four ranks have saved in, and how they were sharded."""
    folder = tmp_path_factory.mktemp("saved")
    on_ranks(4, train_and_save, folder, WAYS[request.param])
    return folder, WAYS[request.param]


def files(folder, kind="slices"):
    return [str(folder / kind / f"rank_{rank}/net.ckpt") for rank in range(4)]


def go_on(step):
    return losses(step, Transformer, AFTER)


def follow(found, unbroken):
    for each in found:
        np.testing.assert_allclose(each, unbroken[0], rtol=0, atol=1e-4)


def is_whole(values, unbroken):
    assert values.keys() == unbroken[1].keys()
    for name, value in values.items():
        np.testing.assert_allclose(value.asnumpy(), unbroken[1][name], atol=2e-5, err_msg=name)


def resume(path, way, **options):
    step = compiled_step(**way)
    assert ascus.load_param_into_net(step, ascus.load_checkpoint(path.format(get_rank())), **options)[0] == []
    return go_on(step)


def test_each_rank_resumes_from_its_own_file(on_ranks, saved, unbroken):
    folder, way = saved
    for kind in ("whole", "slices"):
        follow(on_ranks(4, resume, f"{folder}/{kind}/rank_{{}}/net.ckpt", way), unbroken)


def test_copies_that_were_left_out_come_from_peers(on_ranks, saved, unbroken):
    folder, way = saved
    follow(on_ranks(4, resume, f"{folder}/lean/rank_{{}}/net.ckpt", way, remove_redundancy=True), unbroken)
    stored = sum(
        x.size for path in files(folder, "lean") for x in ascus.load_checkpoint(path).values() if x.size > 1
    )
    assert stored == sum(x.size for x in unbroken[1].values() if x.size > 1)


def test_integrated_files_resume_on_one_process(saved, unbroken, tmp_path):
    for stage, path in enumerate(files(saved[0], "whole")[::2]):
        shutil.copy(path, tmp_path / f"stage{stage}.ckpt")
    step = training_step()
    is_whole(parallel.load_segmented_checkpoints(tmp_path, step), unbroken)
    follow([go_on(step)], unbroken)


@pytest.mark.parametrize("kind", ["slices", "lean"])
def test_slices_are_converted_for_one_process(saved, unbroken, tmp_path, kind):
    folder, _ = saved
    ascus.transform_checkpoints(folder / kind, tmp_path, "new", folder / "strategy.ckpt")
    step = training_step()
    is_whole(ascus.load_checkpoint(tmp_path / "rank_0/new0.ckpt", step), unbroken)
    follow([go_on(step)], unbroken)


def only_compile(way):
    compiled_step(**way)


@pytest.mark.parametrize(
    ("size", "way", "suffix"),
    [(2, {"model": 2}, "json"), (4, {"model": 1, "stages": 2, "level": "level3"}, "ckpt")],
    ids=["fewer ranks", "other stages"],
)
def test_slices_are_converted_for_another_strategy(on_ranks, saved, unbroken, tmp_path, size, way, suffix):
    folder, _ = saved
    strategies = folder / "strategy.ckpt", tmp_path / f"new.{suffix}"
    on_ranks(size, only_compile, way | {"strategy_file": strategies[1]})
    parallel.convert_checkpoints(folder / "slices", tmp_path, "new", *strategies)
    follow(on_ranks(size, resume, f"{tmp_path}/rank_{{0}}/new{{0}}.ckpt", way), unbroken)

    last = size - 1
    needed = {rank: files(folder)[rank] for rank in parallel.rank_list_for_convert(last, *strategies)}
    parallel.convert_checkpoint_by_rank(last, needed, tmp_path / "one.ckpt", *strategies)
    one, other = (
        ascus.load_checkpoint(tmp_path / name) for name in ("one.ckpt", f"rank_{last}/new{last}.ckpt")
    )
    assert one.keys() == other.keys()
    assert all(np.array_equal(one[name].asnumpy(), other[name].asnumpy()) for name in one)


def load_and_go_on(way, is_compiled, *args, **kwargs):
    step = (compiled_step if is_compiled else training_step)(**way)
    assert ascus.load_distributed_checkpoint(step, *args, **kwargs)
    return go_on(step)


@pytest.mark.parametrize("is_compiled", [True, False], ids=["compiled", "not yet compiled"])
def test_load_distributed_checkpoint(on_ranks, saved, unbroken, is_compiled):
    folder, _ = saved
    arguments = files(folder), None, folder / "strategy.ckpt"
    follow(on_ranks(2, load_and_go_on, {"model": 1, "level": "level2"}, is_compiled, *arguments), unbroken)
    follow([load_and_go_on({}, is_compiled, *arguments)], unbroken)


def test_unified_safetensors(on_ranks, saved, unbroken, tmp_path):
    folder, way = saved
    parallel.unified_safetensors(folder / "safe", folder / "strategy.ckpt", tmp_path)
    assert json.loads((tmp_path / "param_name_map.json").read_text())["head.weight"] == "part0.safetensors"
    is_whole(ascus.load_checkpoint(tmp_path / "part0.safetensors"), unbroken)
    source = {"format": "safetensors", "unified_safetensors_dir": tmp_path}
    follow(on_ranks(2, load_and_go_on, {"model": 1, "stages": 2}, True, **source), unbroken)

    target = {"predict_strategy": folder / "strategy.ckpt", "dst_safetensors_dir": tmp_path / "again"}
    ascus.load_distributed_checkpoint(None, **source, **target)
    follow(on_ranks(4, resume, f"{tmp_path}/again/rank_{{}}/net.safetensors", way), unbroken)


def test_merge_sliced_parameter(saved, unbroken):
    folder, way = saved
    strategy = ascus.build_searched_strategy(folder / "strategy.ckpt")
    loaded = [ascus.load_checkpoint(path) for path in files(folder)[: 4 // way.get("stages", 1)]]
    for name in ("blocks.0.up.weight", "blocks.0.down.weight", "moment1.blocks.0.out.weight"):
        whole = ascus.merge_sliced_parameter([each[name] for each in loaded], strategy)
        assert whole.name == name
        np.testing.assert_allclose(whole.asnumpy(), unbroken[1][name], atol=2e-5)


def test_a_missing_slice_is_named(saved, tmp_path):
    folder, _ = saved
    shutil.copytree(folder / "slices/rank_0", tmp_path / "some/rank_0")
    with pytest.raises(ValueError, match=r"cannot put '.*' together: a slice is missing.* ranks \[[123]"):
        parallel.convert_checkpoints(tmp_path / "some", tmp_path, "new", folder / "strategy.ckpt")
    with pytest.raises(ValueError, match=r"strategy is of 4 rank\(s\), but there are 3 files"):
        ascus.load_distributed_checkpoint(training_step(), files(folder)[:3], None, folder / "strategy.ckpt")


def twins_file(folder):
    compiled_step(model=2, strategy_file=folder / "strategy.ckpt")
    group = parallel.restore_group_info_list(f"{folder}/strategy.ckpt.group{get_rank()}")
    return group, ascus.get_ckpt_path_with_strategy(
        f"{folder}/rank_{get_rank()}/net", folder / "strategy.ckpt"
    )


def test_a_rank_finds_those_with_the_same_slices(on_ranks, tmp_path):
    (tmp_path / "rank_2").mkdir()
    (path := tmp_path / "rank_2/net").touch()
    assert on_ranks(4, twins_file, tmp_path) == [([0, 2], str(path)), ([1, 3], None)] * 2


class Logits(Transformer):
    def construct(self, tokens):
        return self.logits(tokens)


def predict(folder, exported, stages):
    keys = {"strategy_ckpt_load_file": str(folder / "strategy.ckpt"), "pipeline_stages": stages}
    ascus.set_auto_parallel_context(parallel_mode="semi_auto_parallel", full_batch=True, **keys)
    net, tokens = Logits(), Tensor(Transformer.batch(9)[0])
    net.shard_by_hand(1, 2 // stages)
    place_in_stages(net, stages)
    model = ascus.Model(net)
    ascus.load_distributed_checkpoint(net, files(folder), model.infer_predict_layout(tokens))
    ascus.export(net, tokens, file_name=(path := exported / f"rank{get_rank()}.mindir"), file_format="MINDIR")
    found = model.predict(tokens).asnumpy()
    ascus.reset_auto_parallel_context()
    return found, nn.GraphCell(ascus.load(path))(tokens).asnumpy()


@pytest.mark.parametrize("stages", [1, 2])
def test_ranks_predict_and_export_their_shares(on_ranks, saved, unbroken, tmp_path, stages):
    net, tokens = Logits(), Tensor(Transformer.batch(9)[0])
    for x in net.get_parameters():
        x.set_data(Tensor(unbroken[1][x.name]))
    for predicted, loaded in on_ranks(2, predict, saved[0], tmp_path, stages):
        np.testing.assert_allclose(predicted, net(tokens).asnumpy(), atol=1e-3)
        np.testing.assert_allclose(loaded, predicted, atol=1e-5)
    ascus.export(net, tokens, file_name=tmp_path / "whole", file_format="MINDIR")
    assert (tmp_path / "rank0.mindir").stat().st_size < 0.7 * (tmp_path / "whole.mindir").stat().st_size
    with pytest.raises(ValueError, match="of a job with a rank 1, but this one has 1 rank"):
        nn.GraphCell(ascus.load(tmp_path / "rank0.mindir"))(tokens)


def exported_steps(folder):
    net = built(Transformer, dropout=0.2)
    net.shard_by_hand(2, 2)
    step = nn.TrainOneStepCell(divided := AutoParallel(net), net.optimizer())
    divided.dataset_strategy("full_batch")
    divided.hsdp(threshold=4, optimizer_level="level2")
    path = folder / f"rank{get_rank()}.mindir"
    ascus.export(step, *map(Tensor, Transformer.batch(0)), file_name=path, file_format="MINDIR")
    return [losses(each, Transformer, BEFORE) for each in (nn.GraphCell(ascus.load(path)), step)]


def test_ranks_export_their_shares_of_a_training_step(on_ranks, tmp_path):
    for loaded, original in on_ranks(4, exported_steps, tmp_path):
        np.testing.assert_allclose(loaded, original, atol=1e-5)


def fit(folder, is_divided):
    net = built(Transformer)
    net.shard_by_hand(2, 2)
    columns = [np.concatenate(column) for column in zip(*map(Transformer.batch, range(4)), strict=True)]
    share = {"num_shards": 4, "shard_id": get_rank()} if is_divided else {}
    data = ascus.dataset.NumpySlicesDataset(tuple(columns), shuffle=False, **share).batch(
        4 if is_divided else 16
    )
    model = ascus.Model(AutoParallel(net) if is_divided else net, optimizer=net.optimizer())
    layouts = model.infer_train_layout(data) if is_divided else {}
    saver = ascus.ModelCheckpoint("net", str(folder / f"rank_{get_rank()}"))
    model.train(1, data, saver, dataset_sink_mode=True)
    return saver.latest_ckpt_file_name, layouts.get("head.weight", ())[:3]


def test_model_trains_and_saves_a_divided_network(on_ranks, tmp_path):
    expected = ascus.load_checkpoint(fit(tmp_path / "alone", False)[0])
    for path, layout in on_ranks(4, fit, tmp_path, True):
        assert layout[2] == [32, 32]
        is_whole(ascus.load_checkpoint(path), (None, {name: x.asnumpy() for name, x in expected.items()}))
