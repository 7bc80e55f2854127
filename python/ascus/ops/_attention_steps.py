"""Single steps of multi-head attention, which libraries import by MindSpore's private names."""

from collections.abc import Sequence

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.ops._padding import pad

_OP = "multi-head attention"


def is_batched(query_ndim: int, key_ndim: int, value_ndim: int) -> bool:
    """Whether operands of these ranks have a batch axis. The ranks must agree."""
    _arguments.one_of(_OP, "the rank of query", query_ndim, 2, 3)
    _arguments.one_of(_OP, "the ranks of key and value", (key_ndim, value_ndim), (query_ndim, query_ndim))
    return query_ndim == 3


def check_padding_mask(query_ndim: int, kpm_ndim: int) -> None:
    """Checks that a key padding mask has the query's axes, less that of the features."""
    _arguments.one_of(_OP, "the rank of key_padding_mask", kpm_ndim, query_ndim - 1)


def check_attention_mask(
    query_ndim: int,
    query_shape: Sequence[int],
    key_shape: Sequence[int],
    attn_mask_ndim: int,
    attn_mask_shape: Sequence[int],
    num_heads: int,
) -> None:
    """Checks a mask's rank, and the shape of one that has a layer for each head of a single sequence."""
    _arguments.one_of(_OP, "the rank of attn_mask", attn_mask_ndim, 2, 3)
    if (query_ndim, attn_mask_ndim) == (2, 3):
        wanted = (num_heads, query_shape[0], key_shape[0])
        _arguments.one_of(_OP, "the shape of attn_mask", tuple(attn_mask_shape), wanted)


def project(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    w_q: Tensor,
    w_k: Tensor,
    w_v: Tensor,
    b_q: Tensor | None = None,
    b_k: Tensor | None = None,
    b_v: Tensor | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """Query, key and value, each through its own weight and bias."""
    return _core.dense(q, w_q, b_q), _core.dense(k, w_k, b_k), _core.dense(v, w_v, b_v)


def project_packed(
    q: Tensor, k: Tensor, v: Tensor, w: Tensor, b: Tensor | None, k_is_v: bool, q_is_k: bool
) -> tuple[Tensor, Tensor, Tensor]:
    """`project` with stacked weights and biases. `k_is_v` uses `k` for `v`; both flags use `q` for all."""
    k = q if q_is_k and k_is_v else k
    thirds = [q.shape[-1]] * 3
    w_q, w_k, w_v = _core.split(w, thirds, 0)
    biases = () if b is None else _core.split(b, thirds, 0)
    return project(q, k, k if k_is_v else v, w_q, w_k, w_v, *biases)


def pad_with(x: Tensor, padding: Sequence[int], value: float | None = None) -> Tensor:
    """`pad` with a constant."""
    return pad(x, tuple(padding), value=value)
