"""What a pipeline says of itself: its description, and its profile."""

import json
import time

import numpy as np
import pytest

import ascus
from ascus import dataset as ds
from ascus import log
from ascus.dataset import transforms, vision
from tests.dataset.helpers import numbers, table, write_mnist


@pytest.fixture
def mnist(tmp_path):
    write_mnist(tmp_path, range(10))
    return lambda **options: ds.MnistDataset(str(tmp_path), **options)


def pipeline(mnist):
    resize = transforms.Compose([vision.Resize((4, 3), vision.Inter.NEAREST), vision.Rescale(0.5, 1)])
    first = (
        mnist(num_samples=6)
        .map([resize, vision.HWC2CHW()], "image")
        .map(transforms.TypeCast(ascus.int32), "label")
    )
    second = mnist(sampler=[3, 1, 4, 1]) + mnist(num_shards=2, shard_id=1, shuffle=False)
    second.use_sampler(ds.RandomSampler())
    data = first.shuffle(4).zip(second.project("label").rename("label", "other"))
    return data.skip(1).padded_batch(2, pad_info={"image": ([1, None, 5], 7)}).repeat(2).take(4).batch(1)


def test_a_pipeline_survives_json(mnist, tmp_path):
    ds.config.set_seed(2)
    data, file = pipeline(mnist), tmp_path / "pipeline.json"
    assert ds.serialize(data, file) == json.loads(file.read_text()) == data.to_json()
    for rebuilt in (ds.deserialize(json_filepath=file), ds.deserialize(data.to_json())):
        assert table(rebuilt) == table(data)
        assert ds.compare(rebuilt, data)
        assert isinstance(rebuilt, ds.BatchDataset)
    assert not ds.compare(data.take(1), data.take(2))


def test_added_samplers_are_described(mnist):
    data = mnist(sampler=ds.SubsetSampler([9, 7, 5, 3]))
    data.add_sampler(ds.SequentialSampler(1, 2))
    assert table(ds.deserialize(data.to_json()).project("label")) == [[7], [5]]


def test_show(monkeypatch):
    logged = []
    monkeypatch.setattr(log, "info", logged.append)
    ds.show(numbers().map(abs))
    shown = json.loads(logged[0])
    assert (shown["op_type"], shown["operations"]) == ("Map", [{"python_object": "abs"}])
    assert shown["children"][0]["op_type"] == "GeneratorDataset"


@pytest.mark.parametrize(
    ("describe", "message"),
    [
        (lambda source: source.map(abs).to_json(), "only named: abs"),
        (lambda source: numbers().to_json(), "only named: the source of GeneratorDataset"),
        (lambda source: source.split([5, 5])[0].to_json(), "only named"),
        (lambda source: {**source.to_json(), "op_type": "Sampler"}, "dataset.Sampler.* unknown"),
        (lambda source: {**source.batch(2).to_json(), "batch_size": 0}, "batch_size"),
        (lambda source: {**source.to_json(), "usage": {"package": "os", "enum": "x", "member": ""}}, "os.x"),
        (lambda source: {"children": []}, "op_type"),
        (lambda source: [], "must be dict"),
    ],
)
def test_what_cannot_be_rebuilt(mnist, describe, message):
    with pytest.raises(RuntimeError, match=message):
        ds.deserialize(describe(mnist()))


def dawdle(n):
    time.sleep(0.05)
    return n


@pytest.mark.parametrize(
    ("make", "slowest"),
    [
        (lambda: numbers(4).map(dawdle).map(np.negative), "Map(dawdle)"),
        (lambda: ds.GeneratorDataset(lambda: map(dawdle, range(4)), "n").map(abs), "GeneratorDataset"),
        (lambda: numbers(2).map(abs) + numbers(3).filter(dawdle), "Filter(dawdle)"),
    ],
)
def test_profile_names_the_slowest_stage(make, slowest):
    profile = make().batch(2).profile()
    assert profile.slowest.name == slowest
    assert str(profile).endswith(f"The slowest stage is {slowest}.")


def test_profile_counts_rows_and_workers():
    data = numbers(5).map(abs, num_parallel_workers=2).repeat().batch(2)
    stages = [(stage.name, stage.rows, stage.workers) for stage in data.profile(4).stages]
    assert stages == [("GeneratorDataset", 8, 1), ("Map(abs)", 8, 2), ("Repeat", 8, 1), ("Batch", 4, 1)]
    assert data.profile().stages[-1].rows == len(data)
