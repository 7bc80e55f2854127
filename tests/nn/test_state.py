"""Buffers, state dicts and their hooks, CellDict, and the labels that a Cell keeps."""

import pytest

from ascus import Tensor, nn
from tests.nn.helpers import assert_close, holder, names, scale


class Shifted(nn.Cell):
    def __init__(self, factor=1.0, shift=0.0):
        super().__init__()
        self.register_buffer("shift", Tensor([shift]))
        self.register_buffer("scratch", Tensor([0.0]), persistent=False)
        self.register_buffer("absent", None)
        self.inner = scale(factor)

    def construct(self, x):
        return self.inner(x) + self.shift


def test_buffers_are_state_but_no_parameters():
    net = holder(part=Shifted())
    assert names(net) == ["part.inner.weight"]
    assert [path for path, _ in net.named_buffers()] == ["part.shift", "part.scratch"]
    assert list(net.state_dict(prefix="net.")) == ["net.part.shift", "net.part.inner.weight"]
    net.part.shift = Tensor([4.0])
    assert net.get_buffer("part.shift") is net.part.shift
    assert net.get_sub_cell("part.inner") is net.part.inner
    with pytest.raises(KeyError, match="inner"):
        net.part.register_buffer("inner", None)
    with pytest.raises(AttributeError, match="no buffer"):
        net.get_buffer("part.inner")


def test_loading_copies_and_reaches_code_that_is_already_compiled(mode):
    net, source, x = Shifted(), Shifted(2.0, 3.0), Tensor([[1.0]])
    assert_close(net(x), [[1]])
    assert net.load_state_dict(source.state_dict()) == ([], [])
    source.shift[0] = 9
    source.inner.weight.set_data(9)
    assert_close(net(x), [[5]])


def test_loading_reports_what_does_not_fit():
    net, state = Shifted(), {"shift": Tensor([1.0]), "inner.other": Tensor(0), "more.x": Tensor(0)}
    assert net.load_state_dict(state, strict=False) == (["inner.weight"], ["more.x", "inner.other"])
    with pytest.raises(RuntimeError, match=r"missing keys: \['inner.weight'\]"):
        net.load_state_dict(state)
    with pytest.raises(RuntimeError, match="'shift' has shape"):
        net.load_state_dict({"shift": Tensor([1.0, 2.0])}, strict=False)


def test_hooks_edit_the_state_on_its_way_out_and_in():
    def rename(old, new):
        return lambda cell, state, prefix, *_: state.update({prefix + new: state.pop(prefix + old)})

    net, seen = holder(part=scale(2.0)), []
    net.part.register_state_dict_pre_hook(lambda cell, prefix, keep_vars: seen.append(prefix))
    handle = net.part.register_state_dict_post_hook(rename("weight", "w"))
    assert (list(net.state_dict()), seen) == (["part.w"], ["part."])
    handle.remove()
    assert list(net.state_dict()) == ["part.weight"]
    net.part.register_load_state_dict_pre_hook(rename("w", "weight"))
    net.register_load_state_dict_post_hook(lambda cell, keys: keys.unexpected_keys.clear())
    net.load_state_dict({"part.w": Tensor([[5.0]]), "spare": Tensor(0)})
    assert_close(net.part.weight, [[5]])


def test_extra_state_makes_the_round_trip():
    class Noted(nn.Cell):
        def get_extra_state(self):
            return {"note": 7}

        def set_extra_state(self, state):
            self.restored = state

    net = holder(part=Noted())
    net.load_state_dict(net.state_dict())
    assert net.part.restored == {"note": 7}


def test_cell_dict():
    net = holder(heads=nn.CellDict({"a": scale(), "b": scale()}))
    net.heads.update([("c", scale(3.0))])
    del net.heads["a"]
    assert names(net) == ["heads.b.weight", "heads.c.weight"]
    assert (list(net.heads), len(net.heads), "a" in net.heads) == (["b", "c"], 2, False)
    assert_close(net.heads.pop("c")(Tensor([[1.0]])), [[3]])
    net.heads.clear()
    assert names(net) == []


def test_scopes_and_prefixes():
    net = nn.SequentialCell(nn.SequentialCell(scale()))
    net.generate_scope()
    net.update_cell_prefix()
    assert (net[0][0].get_scope(), net[0][0].param_prefix) == ("Default/0-SequentialCell/0-Dense", "0.0")


def test_no_init_parameters_leaves_weights_pending():
    with nn.no_init_parameters():
        layer = scale(2.0)
    assert layer.weight.has_init
    assert_close(layer.weight, [[2]])


def test_construct_can_assign_a_buffer(mode):
    class Total(Shifted):
        def construct(self, x):
            self.shift = self.shift + x
            return self.shift

    net = Total()
    assert [float(net(Tensor([2.0]))) for _ in range(3)] == [2, 4, 6]
    assert_close(net.state_dict()["shift"], [6])
