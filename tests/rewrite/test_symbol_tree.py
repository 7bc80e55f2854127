import re
import runpy

import numpy as np
import pytest

from ascus import Tensor, grad, nn, ops
from ascus.rewrite import Node, NodeType, ScopedValue, SymbolTree
from tests.conftest import ROOT

X = np.array([[-1.0, 2.0], [3.0, -4.0]], np.float32)
name = ScopedValue.create_naming_value
constant = ScopedValue.create_variable_value


class Block(nn.Cell):
    def __init__(self):
        super().__init__()
        self.relu = nn.ReLU()

    def construct(self, x):
        return self.relu(x) * 2


class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.fc = nn.Dense(2, 2, "ones", "zeros")
        self.block = Block()
        self.chain = nn.SequentialCell(nn.ReLU(), Block())
        self.add = ops.Add()

    def construct(self, x):
        x = self.block(self.fc(x))
        y = self.chain(x)
        return self.add(x, y)


def close(got, want):
    np.testing.assert_allclose(got.asnumpy(), want, rtol=1e-5)


def in_place_of(node, cell):
    return [Node.create_call_cell(cell, node.get_targets(), node.get_args())]


def test_nodes_and_their_links(capsys):
    tree = SymbolTree.create(Net())
    assert [(node.get_name(), node.get_node_type().name) for node in tree.nodes()] == [
        ("input_x", "Input"), ("fc", "CallCell"), ("block", "Tree"), ("chain", "CellContainer"),
        ("add", "CallPrimitive"), ("return", "Output"),
    ]  # fmt: skip
    block = tree.get_node("block")
    assert (block.get_args(), block.get_targets()) == ([name("fc_var")], [name("x")])
    assert block.get_inputs() == [tree.get_node("fc")]
    assert block.get_users() == [tree.get_node("chain"), tree.get_node("add")]
    assert (block.get_instance_type(), block.get_symbol_tree()) == (Block, tree)
    assert [tree.unique_name("x"), tree.unique_name(), tree.unique_name()] == ["x_1", "output", "output_1"]
    assert "x = self.block(fc_var)" in tree.get_code()
    tree.print_node_tabulate(all_nodes=True)
    assert "relu_var = self.relu(x)" in capsys.readouterr().out


def test_edits_reach_subtrees_and_containers_but_not_the_original(mode):
    net = Net()
    tree = SymbolTree.create(net)
    for node in tree.nodes(all_nodes=True):
        if node.get_instance_type() is nn.ReLU:
            tree.replace(node, in_place_of(node, nn.Tanh()))
    h = X @ np.ones((2, 2))
    x = 2 * np.tanh(h)
    close(tree.get_network()(Tensor(X)), x + 2 * np.tanh(np.tanh(x)))
    close(net(Tensor(X)), 6 * np.maximum(h, 0))


def test_inserted_cells_are_named_and_trained(mode):
    tree = SymbolTree.create(Net())
    inner = tree.get_node("block").get_sub_tree()
    extra = Node.create_call_cell(nn.Dense(2, 2, "ones", has_bias=False), ["x"], [name("x")], name="extra")
    inner.insert(inner.before("input_x"), extra)
    net = tree.get_network()
    assert list(net.parameters_dict()) == ["fc.weight", "fc.bias", "block.extra.weight"]
    close(grad(net, None, net.block.extra.weight)(Tensor(X)), np.full((2, 2), 6))


def test_functions_arguments_and_erasing(mode):
    tree = SymbolTree.create(Block())
    shift = Node.create_call_function(ops.add, ["s"], [name("x")], {"other": constant(Tensor(10.0))})
    tree.insert(tree.after("relu"), shift)
    tree.erase("relu")
    with pytest.raises(ValueError, match="reads 'relu_var'"):
        tree.get_network()
    product = tree.get_node("binop_mult")
    product.set_arg_by_node(0, shift)
    product.set_arg(1, constant(-3))
    close(tree.get_network()(Tensor(X)), (X + 10) * -3)
    close(SymbolTree.create(tree.get_network()).get_network()(Tensor(X)), (X + 10) * -3)
    assert tree.erase("relu") is None


def test_an_unedited_tree_means_what_its_source_does(mode):
    offset, default = 0.5, Tensor(3.0)

    class Awkward(Block):
        def __init__(self):
            super().__init__()
            self.__scale = 4
            self.layers = nn.CellList([nn.Tanh(), Block()])

        def construct(self, x: Tensor, k=default, *rest, flag=None):
            """Not a statement."""
            a, b = ops.split(super().construct(x), 1, axis=1)
            y = ops.cat([a, b * offset], axis=-1).reshape((-1, 2))[:, ::-1] * self.__scale
            if flag is not None and flag.missing:
                return x
            if x.sum() > 100:
                y = y + 1
            elif (n := len(rest)) == 0:
                y = (y - n) * k
            for layer in self.layers:
                y += layer(y)
            i = 0
            while i < 2:
                y, i = ops.add(*[y, -(2**i)]), i + 1
            y[0] = self.layers[0](y)[1]
            return y if flag is None else x

    net = Awkward()
    close(SymbolTree.create(net).get_network()(Tensor(X)), net(Tensor(X)).asnumpy())


def test_operands_are_read_in_python_s_order():
    class Counter(nn.Cell):
        count = 1

        def bump(self):
            self.count += 10
            return 0

        def construct(self):
            return self.count + self.bump()

    assert SymbolTree.create(Counter()).get_network()() == 1


def test_values_are_followed_through_control_flow(mode):
    class Looping(Block):
        def construct(self, x):
            for _ in range(2):
                x = x - 1
                if x.sum() < 0:
                    x = self.relu(x)
            return x

    tree = SymbolTree.create(Looping())
    assert {node.get_name() for node in tree.get_node("binop_sub").get_inputs()} == {
        "input_x",
        "binop_sub",
        "relu",
    }
    assert tree.get_node("if_node").get_node_type() == NodeType.ControlFlow
    tree.erase("relu")
    close(tree.get_network()(Tensor(X)), X - 2)


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (TypeError, "network", lambda tree: SymbolTree.create(Net)),
        (ValueError, "not defined", lambda tree: SymbolTree.create(nn.Cell())),
        (ValueError, "not in this tree", lambda tree: tree.before("absent")),
        (
            ValueError,
            "not in this tree",
            lambda tree: SymbolTree.create(Net()).insert(tree.after("fc"), None),
        ),
        (ValueError, "already in a tree", lambda tree: tree.insert(tree.after("fc"), tree.get_node("add"))),
        (ValueError, "parameter of construct", lambda tree: tree.erase("input_x")),
        (ValueError, "index is 1", lambda tree: tree.get_node("fc").set_arg(1, "x")),
        (ValueError, "name a variable", lambda tree: tree.get_node("fc").set_arg(0, "x + 1")),
        (ValueError, "SequentialCell", lambda tree: tree.get_node("ReLU").set_arg(0, "x")),
        (TypeError, "not a Tree", lambda tree: tree.get_node("fc").get_sub_tree()),
        (ValueError, "2 names", lambda tree: ScopedValue.create_name_values(["a", "b"], ["self"])),
    ],
)
def test_bad_input(error, message, call):
    with pytest.raises(error, match=message):
        call(SymbolTree.create(Net()))


def test_the_manual_s_program_prints_what_it_says(tmp_path, capsys):
    # From a file, because its source is read.
    program = re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs/rewrite.md").read_text())[1]
    (tmp_path / "program.py").write_text(program)
    runpy.run_path(str(tmp_path / "program.py"))
    assert program.endswith(f"  # {capsys.readouterr().out}")


def test_a_pattern_assigns_its_names():
    class Matching(nn.Cell):
        def construct(self, x):
            match [x, x]:
                case [first, *rest]:
                    pass
            return first + rest[0]

    close(SymbolTree.create(Matching()).get_network()(Tensor(X)), 2 * X)
