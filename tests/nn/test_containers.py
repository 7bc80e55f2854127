from collections import OrderedDict

import pytest

from ascus import Tensor, nn, ops
from tests.nn.helpers import assert_close, holder, names, scale

KINDS = [nn.SequentialCell, nn.CellList]


def factors(container):
    return [float(cell.weight) for cell in container]


def test_sequential_takes_three_forms(mode):
    for net, expected in [
        (nn.SequentialCell(scale(2), scale(3)), ["0.weight", "1.weight"]),
        (nn.SequentialCell([scale(2), scale(3)]), ["0.weight", "1.weight"]),
        (nn.SequentialCell(OrderedDict(a=scale(2), b=scale(3))), ["a.weight", "b.weight"]),
    ]:
        assert names(net) == expected
        assert_close(net(Tensor([1.0])), [6])


def test_sequential_repeats_a_cell_and_follows_edits(mode):
    double = scale(2)
    net = nn.SequentialCell(double, double)
    assert_close(net(Tensor([1.0])), [4])
    net.append(scale(3))
    assert_close(net(Tensor([1.0])), [12])


@pytest.mark.parametrize("kind", KINDS)
def test_edits_keep_names_in_step_with_positions(kind):
    owner = holder(k=kind([scale(1), scale(2), scale(3)]))
    del owner.k[0]
    owner.k.append(scale(4))
    owner.k[-2] = scale(5)
    assert factors(owner.k) == [2, 5, 4]
    assert names(owner) == ["k.0.weight", "k.1.weight", "k.2.weight"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_slice_shares_cells_and_leaves_their_names(kind):
    whole = kind([scale(1), scale(2), scale(3)])
    part = whole[1:]
    assert (type(part), len(part), part[0]) == (kind, 2, whole[1])
    assert names(whole) == ["0.weight", "1.weight", "2.weight"]


def test_list_grows():
    owner = holder(k=nn.CellList([scale(1)]))
    owner.k += [scale(3)]
    owner.k.insert(1, scale(2))
    assert factors(owner.k) == [1, 2, 3]
    assert names(owner) == ["k.0.weight", "k.1.weight", "k.2.weight"]


@pytest.mark.parametrize("kind", KINDS)
def test_errors(kind):
    with pytest.raises(TypeError, match="must be Cell"):
        kind([ops.relu])
    with pytest.raises(IndexError, match="index 1 is out of range for 1 Cells"):
        kind([scale()])[1]


@pytest.mark.parametrize("kind", [nn.CellList, nn.SequentialCell])
def test_cells_appended_after_a_container_are_named_as_in_mindspore(kind):
    def stage():
        return holder(body=nn.SequentialCell(nn.Dense(1, 1, has_bias=False)))

    appended = kind([stage()])
    appended.append(stage())
    assert names(appended) == ["0.body.0.weight", "0.body.1.body.0.weight"]
    assert names(kind([stage(), stage()])) == ["0.body.0.weight", "1.body.0.weight"]
