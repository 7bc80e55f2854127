"""The hundred operators that public MindSpore projects use most, in that order, and their inputs.

Each is listed once, in its commonest spelling. Left out are those that compute nothing (`Shape`, `DType`,
`HyperMap`), collectives, Ascend's status registers, and four detection helpers that PyTorch has no op for
(`RandomChoiceWithMask`, `CheckValid`, `BoundingBoxEncode` and `BoundingBoxDecode`).
"""

from typing import Any, NamedTuple

import numpy as np


class Case(NamedTuple):
    """`operator` is built once, and then called with `arguments`. `torch` gives the same first result."""

    operator: str
    arguments: str
    torch: str
    is_random: bool = False

    @property
    def name(self) -> str:
        return self.operator.partition("(")[0]


# fmt: off
CASES = [
    Case("Concat(1)", "(x, y)", "torch.cat((x, y), 1)"),
    Case("ReduceMean()", "x, 1", "torch.mean(x, 1)"),
    Case("ReduceSum()", "x", "torch.sum(x)"),
    Case("Cast()", "x, float16", "x.to(float16)"),
    Case("Reshape()", "x, (-1, 8)", "torch.reshape(x, (-1, 8))"),
    Case("Transpose()", "image, (0, 2, 3, 1)", "torch.permute(image, (0, 2, 3, 1))"),
    Case("ExpandDims()", "x, 1", "torch.unsqueeze(x, 1)"),
    Case("OneHot()", "labels, n, one, zero", "F.one_hot(labels, n).float()"),
    Case("Add()", "x, y", "torch.add(x, y)"),
    Case("Mul()", "x, y", "torch.mul(x, y)"),
    Case("ReLU()", "x", "torch.relu(x)"),
    Case("Tile()", "x, (2, 1)", "torch.tile(x, (2, 1))"),
    Case("Fill()", "float32, (n, n), 2.0", "torch.full((n, n), 2.0, dtype=float32)"),
    Case("Squeeze(0)", "row", "torch.squeeze(row, 0)"),
    Case("clip_by_value", "x, -1.0, 1.0", "torch.clamp(x, -1.0, 1.0)"),
    Case("Tensor.copy", "x", "torch.clone(x)"),
    Case("MatMul()", "x, y", "torch.mm(x, y)"),
    Case("Sigmoid()", "x", "torch.sigmoid(x)"),
    Case("Split(1, 4)", "x", "torch.chunk(x, 4, 1)"),
    Case("Softmax()", "x", "torch.softmax(x, -1)"),
    Case("Sqrt()", "positive", "torch.sqrt(positive)"),
    Case("Minimum()", "x, y", "torch.minimum(x, y)"),
    Case("Log()", "positive", "torch.log(positive)"),
    Case("BatchMatMul()", "batch, batch", "torch.bmm(batch, batch)"),
    Case("Exp()", "x", "torch.exp(x)"),
    Case("Select()", "mask, x, y", "torch.where(mask, x, y)"),
    Case("Maximum()", "x, y", "torch.maximum(x, y)"),
    Case("Equal()", "x, y", "torch.eq(x, y)"),
    Case("Pow()", "positive, 1.5", "torch.pow(positive, 1.5)"),
    Case("tuple_to_array", "numbers", "torch.tensor(numbers)"),
    Case("Reciprocal()", "positive", "torch.reciprocal(positive)"),
    Case("stop_gradient", "x", "x.detach()"),
    Case("Zeros()", "(n, n), float32", "torch.zeros((n, n), dtype=float32)"),
    Case("ZerosLike()", "x", "torch.zeros_like(x)"),
    Case("ResizeNearestNeighbor((2 * side, 2 * side))", "image", "F.interpolate(image, (2 * side, 2 * side))"),
    Case("Sub()", "x, y", "torch.sub(x, y)"),
    Case("TopK()", "x, 5", "torch.topk(x, 5)"),
    Case("Greater()", "x, y", "torch.gt(x, y)"),
    Case("Gather()", "x, labels, 0", "torch.index_select(x, 0, labels)"),
    Case("ArgMaxWithValue(1)", "x", "torch.max(x, 1).indices"),
    Case("SigmoidCrossEntropyWithLogits()", "x, shares", "F.binary_cross_entropy_with_logits(x, shares, reduction='none')"),
    Case("OnesLike()", "x", "torch.ones_like(x)"),
    Case("Less()", "x, y", "torch.lt(x, y)"),
    Case("Stack()", "(x, y)", "torch.stack((x, y))"),
    Case("ReduceMax()", "x, 1", "torch.amax(x, 1)"),
    Case("clip_by_global_norm", "(x, y)", "torch._foreach_mul((x, y), 1 / torch.nn.utils.get_total_norm((x, y)).clamp(min=1))"),
    Case("GatherNd()", "x, points", "x[point_rows, point_columns]"),
    Case("RealDiv()", "x, positive", "torch.div(x, positive)"),
    Case("scalar_to_tensor", "2.0", "torch.scalar_tensor(2.0)"),
    Case("Flatten()", "image", "torch.flatten(image, 1)"),
    Case("Argmax()", "x", "torch.argmax(x, -1)"),
    Case("Square()", "x", "torch.square(x)"),
    Case("Ones()", "(n, n), float32", "torch.ones((n, n), dtype=float32)"),
    Case("NotEqual()", "x, y", "torch.ne(x, y)"),
    Case("Floor()", "x", "torch.floor(x)"),
    Case("FloatStatus()", "x", "(~torch.isfinite(x).all()).float().reshape(1)"),
    Case("Div()", "x, 3.0", "torch.div(x, 3.0)"),
    Case("LogSoftmax()", "x", "torch.log_softmax(x, -1)"),
    Case("Abs()", "x", "torch.abs(x)"),
    Case("Assign()", "state, x", "state.copy_(x)"),
    Case("GreaterEqual()", "x, y", "torch.ge(x, y)"),
    Case("BroadcastTo((n, n))", "row", "torch.broadcast_to(row, (n, n))"),
    Case("LessEqual()", "x, y", "torch.le(x, y)"),
    Case("Slice()", "x, (1, 2), (n - 2, n - 4)", "x[1 : n - 1, 2 : n - 2]"),
    Case("norm", "x", "torch.linalg.norm(x)"),
    Case("Pad(((0, 0), (0, 0), (1, 1), (1, 1)))", "image", "F.pad(image, (1, 1, 1, 1))"),
    Case("L2Normalize(1)", "x", "F.normalize(x, dim=1)"),
    Case("BiasAdd()", "x, vector", "torch.add(x, vector)"),
    Case("Tanh()", "x", "torch.tanh(x)"),
    Case("Tensor.any", "mask, 1", "torch.any(mask, 1)"),
    Case("SoftmaxCrossEntropyWithLogits()", "x, shares", "F.cross_entropy(x, shares, reduction='none'), torch.softmax(x, 1) - shares"),
    Case("SmoothL1Loss()", "x, y", "F.smooth_l1_loss(x, y, reduction='none')"),
    Case("Eye()", "n, n, float32", "torch.eye(n, n, dtype=float32)"),
    Case("UniformReal()", "(n, n)", "torch.rand((n, n))", is_random=True),
    Case("LogicalAnd()", "mask, other_mask", "torch.logical_and(mask, other_mask)"),
    Case("Identity()", "x", "torch.clone(x)"),
    Case("StridedSlice()", "x, (0, 1), (n, n), (2, 3)", "x[0:n:2, 1:n:3]"),
    Case("Sort()", "x", "torch.sort(x)"),
    Case("ScatterNd()", "points, updates, (n, n)", "torch.zeros((n, n)).index_put_((point_rows, point_columns), updates, True)"),
    Case("ReverseV2([1])", "x", "torch.flip(x, (1,))"),
    Case("Neg()", "x", "torch.neg(x)"),
    Case("GatherD()", "x, 1, positions", "torch.gather(x, 1, positions)"),
    Case("Conv2D(channels, 3, pad_mode='same')", "image, filters", "F.conv2d(image, filters, padding=1)"),
    Case("range", "0, n * n // 2, 1", "torch.arange(0, n * n // 2, 1)"),
    Case("MaxPool(2, 2)", "image", "F.max_pool2d(image, 2, 2)"),
    Case("LogicalNot()", "mask", "torch.logical_not(mask)"),
    Case("IOU()", "boxes, boxes", "vision.box_iou(pixel_boxes, pixel_boxes)"),
    Case("AdaptiveAvgPool2D(1)", "image", "F.adaptive_avg_pool2d(image, 1)"),
    Case("Sin()", "x", "torch.sin(x)"),
    Case("ScatterNdUpdate()", "state, points, updates", "state.index_put_((point_rows, point_columns), updates)"),
    Case("Cos()", "x", "torch.cos(x)"),
    Case("ROIAlign(7, 7, 1.0, 2, 0)", "image, regions", "vision.roi_align(image, regions, 7, 1.0, 2)"),
    Case("LogicalOr()", "mask, other_mask", "torch.logical_or(mask, other_mask)"),
    Case("AvgPool(2, 2)", "image", "F.avg_pool2d(image, 2, 2)"),
    Case("AssignAdd()", "state, x", "state.add_(x)"),
    Case("AddN()", "(x, y, positive)", "x + y + positive"),
    Case("Round()", "x", "torch.round(x)"),
    Case("repeat_elements", "x, 2, 0", "torch.repeat_interleave(x, 2, 0)"),
    Case("MaxPool3D(2, 2)", "volume", "F.max_pool3d(volume, 2, 2)"),
    Case("NMSWithMask(0.5)", "scored_boxes", "scored_boxes, vision.nms(boxes, scores, 0.5)"),
]
# fmt: on

SIZES = {
    "small": {"n": 16, "images": 1, "channels": 4, "side": 8},
    "large": {"n": 1024, "images": 8, "channels": 32, "side": 56},
}


def inputs(n: int, images: int, channels: int, side: int) -> dict[str, Any]:
    """The arrays and numbers that the cases name. Matrices are `n` by `n`; `state` is a Parameter."""
    random = np.random.default_rng(0)

    def normal(*shape: int) -> Any:
        return random.standard_normal(shape, np.float32)

    def corners(count: int, extent: float) -> Any:
        low = random.uniform(0, extent / 2, (count, 2))
        return np.hstack([low, low + random.uniform(1, extent / 2 - 1, (count, 2))]).astype(np.float32)

    positive = np.abs(normal(n, n)) + np.float32(0.5)
    point_rows, point_columns = np.divmod(random.permutation(n * n)[: n * n // 8], n)
    boxes, scores = corners(n, 500), np.linspace(1, 0, n, dtype=np.float32)
    owners = random.integers(images, size=(4 * images, 1)).astype(np.float32)
    return {
        "n": n,
        "side": side,
        "channels": channels,
        "numbers": tuple(map(float, range(n))),
        "one": np.ones((), np.float32),
        "zero": np.zeros((), np.float32),
        "x": normal(n, n),
        "y": normal(n, n),
        "state": normal(n, n),
        "positive": positive,
        "shares": positive / positive.sum(1, keepdims=True),
        "mask": normal(n, n) > 0,
        "other_mask": normal(n, n) > 0,
        "row": normal(1, n),
        "vector": normal(n),
        "batch": normal(16, n // 4, n // 4),
        "labels": random.integers(n, size=n),
        "positions": random.integers(n, size=(n, n)),
        "points": np.stack([point_rows, point_columns], 1),
        "point_rows": point_rows,
        "point_columns": point_columns,
        "updates": normal(len(point_rows)),
        "image": normal(images, channels, side, side),
        "volume": normal(images, channels // 4, 4, side, side),
        "filters": normal(channels, channels, 3, 3),
        "boxes": boxes,
        # MindSpore's IOU counts a box's last row and column of pixels as inside it.
        "pixel_boxes": boxes + np.array([0, 0, 1, 1], np.float32),
        "scores": scores,
        "scored_boxes": np.column_stack([boxes, scores]),
        "regions": np.hstack([owners, corners(len(owners), side)]),
    }
