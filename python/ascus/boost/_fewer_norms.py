"""Networks with fewer batch normalisations."""

from typing import Any

from ascus import _arguments, _core, nn
from ascus._parameter import Parameter
from ascus._tensor import Tensor
from ascus.ops._norms import normalized


def bypass_inner_norms(network: nn.Cell) -> None:
    """Leaves each block only its last BatchNorm2d. The others keep their Parameters, so checkpoints load.

    A block has two or more of them as attributes. Its shortcut is a SequentialCell that ends in one.
    """
    for _, block in list(network.cells_and_names()):
        norms = [child for child in block.cells() if isinstance(child, nn.BatchNorm2d)]
        if len(norms) < 2 or isinstance(block, nn.SequentialCell | nn.CellList) or _holds_stages(block):
            continue
        chains = (child for child in block.cells() if isinstance(child, nn.SequentialCell) and len(child))
        shortcuts = [last for chain in chains if isinstance(last := chain[-1], nn.BatchNorm2d)]
        for norm in norms[:-1] + shortcuts:
            norm._bypass()


def _holds_stages(cell: nn.Cell) -> bool:
    """Whether `cell` is a whole network, whose own normalisations belong to its stem and its head."""
    return any(
        sum(isinstance(part, nn.BatchNorm2d) for _, part in child.cells_and_names()) > 1
        for child in cell.cells()
    )


class CosineHead(nn.Dense):
    """A last layer whose logits are `multiplier` times the cosines between the features and its rows."""

    multiplier: Parameter

    def construct(self, x: Tensor) -> Tensor:
        features, rows = (normalized("LessBN", part, 2, -1, 1e-6) for part in (x, self._cast(self.weight)))
        y = _core.dense(features, rows, None) * self._cast(self.multiplier)
        return y if self.activation is None else self.activation(y)


def _normalize_last_layer(network: nn.Cell) -> None:
    layers = [item for item in network.cells_and_names() if isinstance(item[1], nn.Dense)]
    if not layers:
        return
    head: Any
    path, head = layers[-1]
    if not isinstance(head, CosineHead):
        # In place, so that every reference to the layer, its hooks and its flags stay good.
        head.__class__, head.bias, head.has_bias = CosineHead, None, False
        head.multiplier = Parameter(Tensor([1.0], head.weight.dtype))
    # As MindSpore's checkpoints name them.
    head.update_parameters_name(path.rpartition(".")[2] + ".")


class LessBN(nn.Cell):
    """`network`, changed to keep one BatchNorm2d in each residual block.

    With `fn_flag`, its last Dense also loses its bias, and normalises its input and its rows.
    """

    def __init__(self, network: nn.Cell, fn_flag: bool = False) -> None:
        super().__init__()
        self.network = _arguments.of_type(self.cls_name, "network", network, nn.Cell).set_boost("less_bn")
        if _arguments.flag(self.cls_name, "fn_flag", fn_flag):
            _normalize_last_layer(self)

    def construct(self, *inputs: Any) -> Any:
        return self.network(*inputs)
