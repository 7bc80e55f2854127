import numpy as np

import ascus
from ascus import Tensor, ops

ONES = Tensor(np.ones((200, 301), np.float32))

QUERIES = [
    (ops.shape, (ONES,), (200, 301)),
    (ops.rank, (ONES,), 2),
    (ops.size, (ONES,), 60200),
    (ops.numel, (ONES,), 60200),
    (ops.dtype, (ONES,), ascus.float32),
    (ops.is_tensor, (np.ones(1),), False),
    (ops.make_range, (1, 7, 3), [1, 4]),
    (ops.make_tuple, (1, "a"), (1, "a")),
    (ops.tuple_len, ((1, 2),), 2),
    (ops.make_list, (1, 2), [1, 2]),
    (ops.make_dict, (("a", "b"), (1, 2)), {"a": 1, "b": 2}),
    (ops.in_dict, ("a", {"b": "a"}), False),
    (ops.tuple_setitem, ((1, 2), -1, 5), (1, 5)),
    (ops.dict_setitem, ({"a": 1}, "b", 5), {"a": 1, "b": 5}),
    (ops.tuple_reversed, ((1, 2, 3),), (3, 2, 1)),
    (ops.tuple_div, ((8, 6), (2, 3)), (4, 2)),
    (ops.is_sequence_value_unknown, ((1, 2),), False),
    (ops.is_sequence_shape_unknown, ((1, 2),), False),
    (ops.hyper_add, ((1, (2,)), (10, (20,))), (11, (22,))),
    (ops.switch, (False, "a", "b"), "b"),
    (ops.switch_layer, (-1, ("a", "b")), "b"),
    (ops.isconstant, ((1, [ONES]),), True),
    (ops.isconstant, (ascus.mutable((1, 2)),), False),
    (ops.add_flags, (len,), len),
    (ops.depend, ("value", ONES), "value"),
    (ops.stop_gradient, ((1, ["a"]),), (1, ["a"])),
    (ops.Map(), (len, ["ab", (1, (2, 3), 4)]), (2, 3)),
    (ops.HyperMap(ops.partial(pow, 2), reverse=True), ([1, (2, 3)],), (2, (4, 8))),
]

# By test_operators.py, and the tests of graphs, transforms and custom operators.
TESTED_ELSEWHERE = [
    ops.ForiLoop, ops.MultitypeFuncGraph, ops.Partial, ops.Primitive, ops.Print, ops.Scan, ops.WhileLoop, ops.partial,
    ops.prim_attr_register, ops.print_, *[getattr(ops, name) for name in ops._custom.__all__ + ops._gradient_hooks.__all__ + ops._collectives.__all__ + ops._messages.__all__ + ops._queues.__all__ + ops._recording.__all__],
]  # fmt: skip
