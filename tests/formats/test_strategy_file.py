"""Strategy files: the stored one, MindSpore's, and damaged ones."""

import json
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import ascus
from ascus import parallel

STORED = [Path(__file__).with_name(f"sample-strategy.{suffix}") for suffix in ("ckpt", "json")]
#: On four ranks: by rows, by columns, and by columns and then again by rows for the optimizer.
WHOLES = {name: np.arange(32, dtype=np.float32).reshape(4, 8) for name in ("rows", "columns", "both")}


def expected_slices(rank):
    rows, columns, both = WHOLES.values()
    halves = np.split(np.split(both, 2, 1)[rank % 2], 2)
    return {
        "rows": np.split(rows, 4)[rank],
        "columns": np.split(columns, 2, 1)[rank % 2],
        "both": halves[rank // 2],
    }


def save_whole(folder):
    (folder / "whole/rank_0").mkdir(parents=True)
    ascus.save_checkpoint({name: ascus.Tensor(x) for name, x in WHOLES.items()}, folder / "whole/rank_0/net")


def assert_sliced(folder):
    for rank in range(4):
        found = ascus.load_checkpoint(folder / f"rank_{rank}/net{rank}.ckpt")
        assert {name: x.tolist() for name, x in found.items()} == {
            name: x.tolist() for name, x in expected_slices(rank).items()
        }


@pytest.mark.parametrize("path", STORED, ids=["protobuf", "json"])
def test_the_stored_file_opens(path, tmp_path):
    save_whole(tmp_path)
    parallel.convert_checkpoints(tmp_path / "whole", tmp_path, "net", None, path)
    assert_sliced(tmp_path)


PEER = """
import sys
import mindspore as ms

folder, strategy = sys.argv[1:]
ms.transform_checkpoints(f"{folder}/whole", f"{folder}/theirs", "net", None, strategy)
ms.transform_checkpoints(f"{folder}/ours", f"{folder}/joined", "net", strategy, None)
"""


def test_mindspore_cuts_and_joins_by_our_file(mindspore_python, tmp_path):
    save_whole(tmp_path)
    parallel.convert_checkpoints(tmp_path / "whole", tmp_path / "ours", "net", None, STORED[0])
    peer = subprocess.run(
        [mindspore_python, "-c", PEER, tmp_path, STORED[0]], capture_output=True, text=True, check=False
    )
    assert peer.returncode == 0, peer.stderr
    assert_sliced(tmp_path / "theirs")
    joined = ascus.load_checkpoint(tmp_path / "joined/rank_0/net0.ckpt")
    assert {name: x.tolist() for name, x in joined.items()} == {
        name: x.tolist() for name, x in WHOLES.items()
    }


def test_a_file_of_mindspores(samples):
    path = samples / "strategy/ckpt_strategy_rank_0.ckpt"
    maps = Counter(tuple(each.tensor_map[0].dim) for each in ascus.build_searched_strategy(path).values())
    assert maps == {(-1, 0): 80, (0, -1): 200, (-1,): 81, (-1, -1): 2}
    assert parallel.rank_list_for_convert(0, path, None) == [0, 1]


def test_stages_are_merged(tmp_path):
    for stage, name in enumerate(("first", "second")):
        tree = {
            "parallel_strategy_item": {name: {"stage": stage}},
            "parallel_layout_item": {name: {"dev_matrix": [2], "tensor_map": [0]}},
        }
        (tmp_path / f"{name}.json").write_text(json.dumps(tree))
    parallel.merge_pipeline_strategys(tmp_path, merged := tmp_path / "all/merged.ckpt")
    assert parallel.rank_list_for_convert(0, merged, None) == [0, 1, 2, 3]
    assert parallel.rank_list_for_convert(3, merged, merged) == [3]


def test_damage_is_an_error_or_another_strategy(tmp_path):
    whole, path, refused = STORED[0].read_bytes(), tmp_path / "damaged.ckpt", 0
    for position in range(len(whole)):
        for damaged in (
            whole[:position],
            *(whole[:position] + bytes([x]) + whole[position + 1 :] for x in (0, 127, 255)),
        ):
            path.write_bytes(damaged)
            try:
                parallel.rank_list_for_convert(0, path, None)
            except ValueError:
                refused += 1
    assert refused > len(whole)


@pytest.mark.parametrize(
    ("layout", "cause"),
    [
        ({"dev_matrix": [2]}, "needs a parallel_layout_item"),
        ({"dev_matrix": [2], "tensor_map": ["0"]}, "needs a parallel_layout_item"),
        ({"dev_matrix": [2], "tensor_map": [1]}, "layout of 'w' is not valid"),
        ({"dev_matrix": [2], "tensor_map": [0, 0]}, "layout of 'w' is not valid"),
        ({"dev_matrix": [0], "tensor_map": [0]}, "layout of 'w' is not valid"),
        ({"dev_matrix": [2**40], "tensor_map": [0]}, "layout of 'w' is not valid"),
        ({"dev_matrix": [2], "tensor_map": [0], "field": 3}, "cut by field"),
    ],
)
def test_a_wrong_layout_is_named(tmp_path, layout, cause):
    (path := tmp_path / "strategy.json").write_text(json.dumps({"parallel_layout_item": {"w": layout}}))
    with pytest.raises(ValueError, match=cause):
        parallel.rank_list_for_convert(0, path, None)


def test_a_checkpoint_is_no_strategy_file():
    with pytest.raises(ValueError, match=r"sample\.ckpt' is "):
        ascus.build_searched_strategy(STORED[0].with_name("sample.ckpt"))


def test_the_stored_group_file_still_opens():
    assert ascus.restore_group_info_list(str(STORED[0].with_name("sample-group.pb"))) == [0, 2, 300]
