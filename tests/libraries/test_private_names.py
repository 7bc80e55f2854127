"""The private functions of MindSpore that libraries import. The expected values are MindSpore's."""

import mindspore as ms
import numpy as np
import pytest
from mindspore import nn
from mindspore.ops.function import nn_func
from mindspore.train.amp import _auto_black_list
from mindspore.train.serialization import _load_dismatch_prefix_params, _update_param


def counting(*shape):
    return ms.Tensor(np.arange(np.prod(shape), dtype=np.float32).reshape(shape))


def test_separate_projections():
    operands, weights = ([counting(rows, width) for width in (2, 3, 1)] for rows in (1, 2))
    projected = nn_func._in_projection(*operands, *weights, counting(2))
    assert [x.tolist() for x in projected] == [[[1, 4]], [[5, 14]], [[0, 0]]]


@pytest.mark.parametrize(
    ("k_is_v", "q_is_k", "key", "value"),
    [
        (False, False, [16, 23], [47, 58]),
        (False, True, [16, 23], [47, 58]),
        (True, False, [16, 23], [30, 37]),
        (True, True, [7, 10], [13, 16]),
    ],
)
def test_packed_projections(k_is_v, q_is_k, key, value):
    q = counting(1, 2)
    projected = nn_func._in_projection_packed(q, q + 1, q + 2, counting(6, 2), counting(6), k_is_v, q_is_k)
    assert [x[0].tolist() for x in projected] == [[1, 4], key, value]


def test_padding_and_dropout():
    assert nn_func._inner_pad(counting(2, 2), (0, 1)).tolist() == [[0, 1, 0], [2, 3, 0]]
    assert nn_func._inner_pad(counting(2), (1, 0), 7).tolist() == [7, 0, 1]
    ones = ms.ops.ones(100)
    assert set(nn_func._inner_dropout(ones, 0.5, False).tolist()) == {1}
    assert set(nn_func._inner_dropout(ones, 0.5, True).tolist()) == {0, 2}


def test_shapes_that_attention_accepts():
    assert (nn_func._check_qkv_shape(3, 3, 3), nn_func._check_qkv_shape(2, 2, 2)) == (True, False)
    assert nn_func._check_kpm_shape(3, 2) is None
    assert nn_func._check_attn_mask_shape(2, (4, 8), (5, 8), 3, (2, 4, 5), 2) is None


@pytest.mark.parametrize(
    ("check", "arguments", "cause"),
    [
        ("_check_qkv_shape", (4, 4, 4), "rank of query"),
        ("_check_qkv_shape", (3, 2, 3), "key and value"),
        ("_check_kpm_shape", (2, 2), "key_padding_mask"),
        ("_check_attn_mask_shape", (3, (4, 2, 8), (5, 2, 8), 4, (1, 1, 4, 5), 2), "rank of attn_mask"),
        ("_check_attn_mask_shape", (2, (4, 8), (5, 8), 3, (3, 4, 5), 2), "shape of attn_mask"),
    ],
)
def test_shapes_that_attention_refuses(check, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        getattr(nn_func, check)(*arguments)


def test_one_parameter_is_converted_unless_loading_is_strict():
    weight, saved = nn.Dense(2, 2).weight, ms.Parameter(counting(2, 2).half())
    with pytest.raises(RuntimeError, match="dtype"):
        _update_param(weight, saved, True)
    _update_param(weight, saved, False)
    assert (weight.dtype, weight.tolist()) == (ms.float32, [[0, 1], [2, 3]])


def test_prefixed_parameters_are_loaded_and_leave_the_list():
    net, missing = nn.Dense(2, 2), ["weight", "bias"]
    _load_dismatch_prefix_params(net, {"a.weight": ms.Parameter(counting(2, 2))}, missing, False)
    assert (missing, net.weight.tolist()) == (["bias"], [[0, 1], [2, 3]])


def test_a_black_list_lowers_the_network_in_place():
    net, seen = nn.SequentialCell(nn.Dense(2, 2), nn.BatchNorm1d(2)), []
    for cell in net:
        cell.register_forward_hook(lambda cell, inputs, output: seen.append(output.dtype))
    assert _auto_black_list(net, [nn.BatchNorm1d], ms.float16) is net
    assert net(counting(2, 2)).dtype == ms.float16
    assert seen == [ms.float16, ms.float32]
