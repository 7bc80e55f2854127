"""Converting ranks' checkpoints that were written by hand, which needs no job."""

import json

import numpy as np
import pytest

import ascus
from ascus import Tensor, nn, parallel

WHOLE = np.arange(8, dtype=np.float32).reshape(4, 2)


@pytest.fixture
def by_rows(tmp_path):
    """A strategy that gives each of two ranks half the rows of "weight"."""
    path = tmp_path / "strategy.json"
    path.write_text(
        json.dumps({"parallel_layout_item": {"weight": {"dev_matrix": [2], "tensor_map": [0, -1]}}})
    )
    return path


def save(folder, rank, entries, name="net.ckpt"):
    (own := folder / f"rank_{rank}").mkdir(parents=True, exist_ok=True)
    tensors = {key: Tensor(value) for key, value in entries.items()}
    ascus.save_checkpoint(tensors, own / name, format=name.rpartition(".")[2])
    return own / name


def as_lists(entries):
    return {name: x.tolist() for name, x in entries.items()}


def test_an_unlisted_entry_is_cut_as_its_weight_only_if_it_has_that_shape(tmp_path, by_rows):
    uncut = {"teacher.weight": -WHOLE, "row_sums.weight": WHOLE.sum(1)}
    ranks = [{"weight": half, "moment1.weight": 2 * half, **uncut} for half in np.split(WHOLE, 2)]
    files = [save(tmp_path / "old", rank, entries) for rank, entries in enumerate(ranks)]
    wholes = as_lists({"weight": WHOLE, "moment1.weight": 2 * WHOLE, **uncut})

    parallel.convert_checkpoints(tmp_path / "old", tmp_path / "one", "net", by_rows)
    assert as_lists(ascus.load_checkpoint(tmp_path / "one/rank_0/net0.ckpt")) == wholes
    parallel.convert_checkpoints(tmp_path / "old", tmp_path / "two", "net", by_rows, by_rows)
    assert as_lists(ascus.load_checkpoint(tmp_path / "two/rank_1/net1.ckpt")) == as_lists(ranks[1])

    net = nn.Dense(2, 4, has_bias=False)
    net.teacher = nn.Dense(2, 4, has_bias=False)
    assert (
        as_lists(ascus.load_distributed_checkpoint(net, files, None, by_rows, return_param_dict=True))
        == wholes
    )
    assert net.teacher.weight.tolist() == wholes["teacher.weight"]


def test_a_file_suffix_is_not_the_end_of_a_longer_number(tmp_path):
    for epoch in (1, 11):
        save(tmp_path, 0, {"weight": epoch * WHOLE}, f"net-{epoch}_5.safetensors")
    for suffix, epoch in (("1_5", 1), ("_5", 11), (None, 11)):
        parallel.unified_safetensors(tmp_path, None, tmp_path / "new", file_suffix=suffix)
        assert ascus.load_checkpoint(tmp_path / "new/part0.safetensors")["weight"][0, 1].item() == epoch


@pytest.mark.parametrize("rank", [-1, 2])
def test_a_rank_outside_the_strategy_is_refused(tmp_path, by_rows, rank):
    files = [save(tmp_path, own, {"weight": half}) for own, half in enumerate(np.split(WHOLE, 2))]
    with pytest.raises(ValueError, match="rank_id"):
        ascus.load_distributed_checkpoint(None, files, by_rows, by_rows, rank_id=rank, return_param_dict=True)
