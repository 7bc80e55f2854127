import numpy as np
import pytest

import ascus
from ascus import Tensor, nn, ops


class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.blocks = nn.SequentialCell([nn.SequentialCell() for _ in range(2)])
        for block in self.blocks:
            block.fc = nn.Dense(4, 4)
        self.update_parameters_name("net.")

    def construct(self, x):
        return ops.tanh(self.blocks[1].fc(ops.tanh(self.blocks[0].fc(x))))


@pytest.mark.parametrize(("layers", "count"), [("all", 2), ("1", 1)])
def test_only_the_ratios_give_the_results_back(tmp_path, mode, layers, count):
    net, x, targets = Net(), ops.randn(3, 4), ["blocks", "fc", f"obfuscate_layers:{layers}"]
    ascus.save_checkpoint(net, tmp_path / "net")
    ratios = ascus.obfuscate_ckpt(net, tmp_path, targets, saved_path=tmp_path)
    assert len(ratios) == count
    for given in (ratios, Tensor(list(ratios.values())), None):
        ascus.load_checkpoint(tmp_path / "net_obf.ckpt", loaded := Net())
        assert not np.array_equal(loaded(x).asnumpy(), net(x).asnumpy())
        restored = ascus.load_obf_params_into_net(loaded, targets, given)
        np.testing.assert_allclose(restored(x).asnumpy(), net(x).asnumpy(), atol=1e-5)


@pytest.mark.parametrize(
    ("targets", "cause"),
    [(["blocks"], "must be like"), (["", "fc"], "has no layer"), (["", "blocks"], "must be a Dense")],
)
def test_wrong_targets_are_named(tmp_path, targets, cause):
    with pytest.raises(ValueError, match=cause):
        ascus.obfuscate_ckpt(Net(), tmp_path, targets, saved_path=tmp_path)


def test_a_checkpoint_with_other_names_is_refused(tmp_path):
    net = Net()
    ascus.save_checkpoint({f"outer.{x.name}": x for x in net.get_parameters()}, tmp_path / "net")
    with pytest.raises(ValueError, match=r"no checkpoint .* has the Parameter 'net\.blocks\.0\.fc\.bias'"):
        ascus.obfuscate_ckpt(net, tmp_path, ["blocks", "fc"], saved_path=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["net.ckpt"]
