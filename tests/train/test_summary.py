"""`summary`, and the small helpers that libraries import."""

import pytest

import ascus
from ascus import _checkparam as check
from ascus import nn, ops


def test_it_lists_each_layer_and_changes_nothing(mode):
    net = nn.SequentialCell(nn.Conv2d(2, 4, 3, group=2), nn.BatchNorm2d(4), nn.Flatten(), nn.Dense(100, 3))
    report = ascus.summary(net.set_train(), ops.ones((8, 2, 5, 5)))
    assert str(report).splitlines() == [
        "Layer              Output        Parameters   FLOPs",
        "SequentialCell     (8, 3)               355  19,200",
        "  0 (Conv2d)       (8, 4, 5, 5)          36  14,400",
        "  1 (BatchNorm2d)  (8, 4, 5, 5)          16       0",
        "  2 (Flatten)      (8, 100)               0       0",
        "  3 (Dense)        (8, 3)               303   4,800",
        "355 parameters, 347 trainable; 19,200 FLOPs",
    ]
    assert net[1].training
    assert not net[1].moving_mean.asnumpy().any()


@pytest.mark.parametrize(
    ("function", "multiplications"),
    [
        (lambda x: x @ x.swapaxes(1, 2), 2 * 3 * 3 * 4),
        (lambda x: ops.bmm(x, x.swapaxes(1, 2)), 2 * 3 * 3 * 4),
        (ascus.jit(lambda x: ops.matmul(x, ops.ones((4, 5)))), 2 * 3 * 5 * 4),
        (lambda x: nn.LSTM(4, 5)(x), 2 * 3 * 4 * 5 * (4 + 5)),
        (lambda x: nn.GRU(4, 5)(x), 2 * 3 * 3 * 5 * (4 + 5)),
    ],
)
def test_it_counts_products_however_they_are_written(function, multiplications):
    class Net(nn.Cell):
        def construct(self, x):
            return function(x)

    assert ascus.summary(Net(), ops.ones((2, 3, 4))).flops == 2 * multiplications


def test_checks_return_the_value_or_name_the_argument():
    assert check.check_int_range(3, 0, 3, check.INC_RIGHT) == 3
    assert check.check_non_negative_float(0.0) == 0
    assert check.twice(2) == (2, 2)
    with pytest.raises(ValueError, match="Adam: beta must be less than 1"):
        check.check_float_range(1.0, 0, 1, check.INC_LEFT, "beta", "Adam")
    with pytest.raises(TypeError, match="size must be int"):
        check.check_positive_int(True, "size")
    with pytest.raises(TypeError, match="bool"):
        check.check_bool(1)
