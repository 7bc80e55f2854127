"""Attention and transformers, for sequences [tokens, batch, features] or [tokens, features]."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import ClassVar

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._parameter import Parameter
from ascus._tensor import Tensor
from ascus.initializer import Init, XavierNormal, XavierUniform, initializer
from ascus.nn._basic import Dense, Dropout
from ascus.nn._cell import Cell
from ascus.nn._containers import CellList
from ascus.nn._normalization import LayerNorm
from ascus.nn._weights import make_parameter
from ascus.ops._adapt import checked_tensor
from ascus.ops._multi_head import multi_head_attention_forward

Activation = str | Callable[[Tensor], Tensor]
Mask = Tensor | None


class MultiheadAttention(Cell):
    """Attention that returns `(output, weights)`, or `(output,)` without `need_weights`.

    A mask is added to the scores, or is true where it hides. `batch_first` swaps the first two axes.
    """

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        has_bias: bool = True,
        add_bias_kv: bool = False,
        add_zero_attn: bool = False,
        kdim: int | None = None,
        vdim: int | None = None,
        batch_first: bool = False,
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        super().__init__()
        owner = self.cls_name
        self.embed_dim = width = _arguments.integer(owner, "embed_dim", embed_dim, at_least=1)
        self.num_heads = _arguments.integer(owner, "num_heads", num_heads, at_least=1)
        if width % num_heads:
            raise ValueError(f"{owner}: num_heads={num_heads} must divide embed_dim={width}")
        self.head_dim = width // num_heads
        self.kdim, self.vdim = (width if size is None else size for size in (kdim, vdim))
        self.dropout = _arguments.number(owner, "dropout", dropout, "[0, 1]")
        _arguments.flags(owner, add_bias_kv=add_bias_kv, add_zero_attn=add_zero_attn, batch_first=batch_first)
        self.add_zero_attn, self.batch_first, self.dtype = add_zero_attn, batch_first, dtype

        def optional(is_wanted: bool, name: str, init: Init, *shape: int) -> Parameter | None:
            return make_parameter(name, init, shape, dtype) if is_wanted else None

        apart, uniform = (self.kdim, self.vdim) != (width, width), XavierUniform()
        self.q_proj_weight = optional(apart, "q_proj_weight", uniform, width, width)
        self.k_proj_weight = optional(apart, "k_proj_weight", uniform, width, self.kdim)
        self.v_proj_weight = optional(apart, "v_proj_weight", uniform, width, self.vdim)
        self.in_proj_weight = optional(not apart, "in_proj_weight", uniform, 3 * width, width)
        self.in_proj_bias = optional(has_bias, "in_proj_bias", "zeros", 3 * width)
        self.out_proj = Dense(width, width, has_bias=has_bias, dtype=dtype)
        self.bias_k = optional(add_bias_kv, "bias_k", XavierNormal(), 1, 1, width)
        self.bias_v = optional(add_bias_kv, "bias_v", XavierNormal(), 1, 1, width)

    def construct(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        key_padding_mask: Mask = None,
        need_weights: bool = True,
        attn_mask: Mask = None,
        average_attn_weights: bool = True,
    ) -> tuple[Tensor, ...]:
        swaps = self.batch_first and checked_tensor(self.cls_name, query).ndim == 3
        if swaps:
            query, key, value = (_core.swapaxes(x, 0, 1) for x in (query, key, value))
        output, weights = multi_head_attention_forward(
            query, key, value, self.embed_dim, self.num_heads,
            *self._cast((self.in_proj_weight, self.in_proj_bias, self.bias_k, self.bias_v)),
            self.add_zero_attn, self.dropout, *self._cast((self.out_proj.weight, self.out_proj.bias)),
            self.training, key_padding_mask, attn_mask, self.in_proj_weight is None,
            *self._cast((self.q_proj_weight, self.k_proj_weight, self.v_proj_weight)),
            average_attn_weights=average_attn_weights,
            dtype=dtypes.float64 if query.dtype is dtypes.float64 else dtypes.float32,
        )  # fmt: skip
        output = _core.swapaxes(output, 0, 1) if swaps else output
        return (output, weights) if need_weights else (output,)


class _Layer(Cell):
    """Attentions and then a feed-forward network, each with a residual connection and a LayerNorm."""

    _ATTENTIONS: ClassVar[tuple[str, ...]]

    def __init__(
        self,
        d_model: int,
        nhead: int,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: Activation = "relu",
        layer_norm_eps: float = 1e-5,
        batch_first: bool = False,
        norm_first: bool = False,
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        super().__init__()
        for name in self._ATTENTIONS:
            setattr(
                self, name, MultiheadAttention(d_model, nhead, dropout, batch_first=batch_first, dtype=dtype)
            )
        self.dense1 = Dense(d_model, dim_feedforward, dtype=dtype)
        self.dropout = Dropout(p=dropout)
        self.dense2 = Dense(dim_feedforward, d_model, dtype=dtype)
        blocks = range(1, len(self._ATTENTIONS) + 2)
        for block in blocks:
            setattr(self, f"norm{block}", LayerNorm((d_model,), epsilon=layer_norm_eps, dtype=dtype))
        for block in blocks:
            setattr(self, f"dropout{block}", Dropout(p=dropout))
        self.norm_first = _arguments.flag(self.cls_name, "norm_first", norm_first)
        if isinstance(activation, str):
            _arguments.one_of(self.cls_name, "activation", activation, "relu", "gelu")
            activation = ops.relu if activation == "relu" else ops.gelu
        self.activation = _arguments.function(self.cls_name, "activation", activation)

    def _run(self, x: Tensor, *attending: tuple[Tensor | None, Mask, Mask]) -> Tensor:
        """Each attention has its memory (None for the sequence itself), its padding mask and its mask."""
        for block in range(len(attending) + 1):
            norm, dropout = getattr(self, f"norm{block + 1}"), getattr(self, f"dropout{block + 1}")
            y = norm(x) if self.norm_first else x
            if block < len(attending):
                memory, padding, mask = attending[block]
                source = y if memory is None else memory
                y = getattr(self, self._ATTENTIONS[block])(y, source, source, padding, False, mask)[0]
            else:
                y = self.dense2(self.dropout(self.activation(self.dense1(y))))
            x = x + dropout(y) if self.norm_first else norm(x + dropout(y))
        return x


class TransformerEncoderLayer(_Layer):
    """Self-attention and a feed-forward network. `norm_first` normalises before each, not after."""

    _ATTENTIONS = ("self_attn",)

    def construct(self, src: Tensor, src_mask: Mask = None, src_key_padding_mask: Mask = None) -> Tensor:
        return self._run(src, (None, src_key_padding_mask, src_mask))


class TransformerDecoderLayer(_Layer):
    """`TransformerEncoderLayer` with a second attention, to `memory`."""

    _ATTENTIONS = ("self_attn", "multihead_attn")

    def construct(
        self,
        tgt: Tensor,
        memory: Tensor,
        tgt_mask: Mask = None,
        memory_mask: Mask = None,
        tgt_key_padding_mask: Mask = None,
        memory_key_padding_mask: Mask = None,
    ) -> Tensor:
        return self._run(
            tgt, (None, tgt_key_padding_mask, tgt_mask), (memory, memory_key_padding_mask, memory_mask)
        )


class _Stack(Cell):
    def __init__(self, layer: Cell, num_layers: int, norm: Cell | None) -> None:
        super().__init__()
        _arguments.of_type(self.cls_name, "the layer", layer, Cell)
        self.num_layers = _arguments.integer(self.cls_name, "num_layers", num_layers, at_least=0)
        self.layers = CellList([copy.deepcopy(layer) for _ in range(num_layers)])
        self.norm = norm

    def _run(self, x: Tensor, *others: Mask) -> Tensor:
        for layer in self.layers:
            x = layer(x, *others)
        return x if self.norm is None else self.norm(x)


class TransformerEncoder(_Stack):
    """`num_layers` independent copies of `encoder_layer`, and then `norm`."""

    def __init__(self, encoder_layer: Cell, num_layers: int, norm: Cell | None = None) -> None:
        super().__init__(encoder_layer, num_layers, norm)

    def construct(self, src: Tensor, src_mask: Mask = None, src_key_padding_mask: Mask = None) -> Tensor:
        return self._run(src, src_mask, src_key_padding_mask)


class TransformerDecoder(_Stack):
    """`num_layers` independent copies of `decoder_layer`, and then `norm`."""

    def __init__(self, decoder_layer: Cell, num_layers: int, norm: Cell | None = None) -> None:
        super().__init__(decoder_layer, num_layers, norm)

    def construct(
        self,
        tgt: Tensor,
        memory: Tensor,
        tgt_mask: Mask = None,
        memory_mask: Mask = None,
        tgt_key_padding_mask: Mask = None,
        memory_key_padding_mask: Mask = None,
    ) -> Tensor:
        return self._run(tgt, memory, tgt_mask, memory_mask, tgt_key_padding_mask, memory_key_padding_mask)


class Transformer(Cell):
    """An encoder and a decoder (Vaswani et al., 2017). All their matrices start as `XavierUniform`."""

    def __init__(
        self,
        d_model: int = 512,
        nhead: int = 8,
        num_encoder_layers: int = 6,
        num_decoder_layers: int = 6,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: Activation = "relu",
        custom_encoder: Cell | None = None,
        custom_decoder: Cell | None = None,
        layer_norm_eps: float = 1e-5,
        batch_first: bool = False,
        norm_first: bool = False,
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        super().__init__()
        how = (
            d_model,
            nhead,
            dim_feedforward,
            dropout,
            activation,
            layer_norm_eps,
            batch_first,
            norm_first,
            dtype,
        )
        norms = [LayerNorm((d_model,), epsilon=layer_norm_eps, dtype=dtype) for _ in range(2)]
        self.encoder = custom_encoder or TransformerEncoder(
            TransformerEncoderLayer(*how), num_encoder_layers, norms[0]
        )
        self.decoder = custom_decoder or TransformerDecoder(
            TransformerDecoderLayer(*how), num_decoder_layers, norms[1]
        )
        for weight in self.get_parameters():
            if weight.ndim > 1:
                weight.set_data(initializer(XavierUniform(), weight.shape, weight.dtype))
        self.d_model, self.nhead, self.batch_first = d_model, nhead, batch_first

    def construct(
        self,
        src: Tensor,
        tgt: Tensor,
        src_mask: Mask = None,
        tgt_mask: Mask = None,
        memory_mask: Mask = None,
        src_key_padding_mask: Mask = None,
        tgt_key_padding_mask: Mask = None,
        memory_key_padding_mask: Mask = None,
    ) -> Tensor:
        batch = 0 if self.batch_first else 1
        if (
            src.shape[-1] != self.d_model
            or tgt.shape[-1] != self.d_model
            or (src.ndim == 3 and src.shape[batch] != tgt.shape[batch])
        ):
            raise ValueError(
                f"Transformer: src {src.shape} and tgt {tgt.shape} need one batch size, "
                f"and {self.d_model} features"
            )
        memory = self.encoder(src, src_mask, src_key_padding_mask)
        return self.decoder(tgt, memory, tgt_mask, memory_mask, tgt_key_padding_mask, memory_key_padding_mask)  # type: ignore[no-any-return]
