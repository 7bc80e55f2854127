"""`deserialize` on what MindSpore 2.7's `serialize` wrote for the pipelines of described_pipelines.py."""

import json
from pathlib import Path

import pytest

from ascus import dataset as ds
from ascus import int32
from tests.dataset.described_pipelines import pipelines, write_files
from tests.dataset.helpers import table

DESCRIPTIONS = json.loads(Path(__file__).with_name("mindspore_descriptions.json").read_text())


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    write_files(tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", DESCRIPTIONS)
def test_a_description_is_rebuilt_or_refused(name):
    ds.config.set_seed(3)
    rebuilt, refused = pipelines(ds, int32)
    if name in refused:
        with pytest.raises(RuntimeError, match=name):
            ds.deserialize(DESCRIPTIONS[name])
        return
    data, expected = ds.deserialize(DESCRIPTIONS[name]), rebuilt[name]
    assert (data.get_col_names(), data.output_types()) == (expected.get_col_names(), expected.output_types())
    assert table(data) == table(expected) != []


def test_a_file_gives_the_sampled_rows():
    Path("pipeline.json").write_text(json.dumps(DESCRIPTIONS["samplers"]), "utf-16")
    assert table(ds.deserialize(json_filepath="pipeline.json").project("label").take(2)) == [[7], [5]]


def test_an_unknown_key_is_refused():
    with pytest.raises(RuntimeError, match="stride"):
        ds.deserialize({**DESCRIPTIONS["rows"], "stride": 2})
