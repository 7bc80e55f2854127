"""Which arguments have gradients, and what a write to a Parameter does to them, as in MindSpore."""

import pytest

import ascus
from ascus import Parameter, Tensor, mutable, nn, ops

every_input = ops.GradOperation(get_all=True)
WAYS = {
    "eager": lambda transform, function: transform(function),
    "inside": lambda transform, function: transform(ascus.jit(function)),
    "outside": lambda transform, function: ascus.jit(transform(function)),
}


@pytest.fixture(params=WAYS)
def way(request):
    return WAYS[request.param]


def product(pair, x):
    return pair[0] * pair[1] * x


@pytest.mark.parametrize("kind", [tuple, list, lambda items: dict(enumerate(items))])
def test_only_mutable_containers_count_among_all_inputs(way, kind):
    pair, x = kind([Tensor(2.0), Tensor(3.0)]), Tensor(1.0)
    assert way(every_input, product)(pair, x) == (6,)
    assert way(every_input, product)(mutable(pair), x) == (kind([3, 2]), 6)


def test_a_container_built_in_a_graph_is_a_variable():
    assert ascus.jit(lambda x: every_input(product)((x, x * 2), x))(Tensor(3.0)) == ((18, 9), 18)


def test_a_constant_tensor_has_a_gradient_only_eagerly():
    args = Tensor(2.0, const_arg=True), Tensor(3.0)
    assert every_input(ops.mul)(*args) == (3, 2)
    assert ascus.jit(every_input(ops.mul))(*args) == (2,)


def test_a_lone_gradient_is_bare_and_weights_default_to_the_cells():
    assert ascus.grad(ops.mul, (0, 1))(2.0, Tensor(3.0)).item() == 2
    net = nn.Dense(1, 1, "ones", has_bias=False)
    assert ops.GradOperation(get_by_list=True)(net)(Tensor([[3.0]])) == (3,)


def test_a_frozen_weight_has_a_zero_gradient_outside_graph_mode(way, mode):
    weight = Parameter(Tensor(2.0), "weight")
    gradient = way(lambda f: ascus.grad(f, 0, [weight]), lambda x: x * weight)
    frozen = 0 if ascus.get_context("mode") == ascus.PYNATIVE_MODE else 3
    for weight.requires_grad, wanted in [(True, 3), (False, frozen), (True, 3)]:
        assert gradient(Tensor(3.0)) == (2, (wanted,))


@pytest.mark.parametrize(
    ("write", "written"),
    [
        (ops.assign, 6),
        (ops.assign_add, 8),
        (lambda w, value: w.__setitem__(0, value[0]), 6),
        (lambda w, value: ops.assign(w, value) if value > 0 else w, 6),
    ],
)
def test_a_parameter_stays_a_leaf_when_it_is_written(way, write, written):
    weight = Parameter(Tensor([2.0]), "weight")

    def loss(x):
        before = weight * x
        write(weight, x * 2)
        return before + weight * x

    assert way(lambda f: ascus.grad(f, 0, weight), loss)(Tensor([3.0])) == (2 + written, 6)
    assert weight.item() == written
