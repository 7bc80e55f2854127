"""The mindcv package, unmodified and as a black box, on Ascus and on MindSpore. `--mindcv` switches it on."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

PROGRAM = Path(__file__).with_name("mindcv_program.py")
#: The smallest model of each family that runs on MindSpore's CPU.
MODELS = """
BiT_resnet50 cait_xxs24_224 cmt_tiny coat_lite_tiny convit_tiny convnextv2_atto crossvit_9 densenet121 dpn92
edgenext_xx_small efficientnet_b0 ghostnet_050 googlenet hrnet_w32 inception_v3 inception_v4
mae_b_16_224_finetune mixnet_s mlp_mixer_s_p32 mnasnet_050 mobilenet_v1_025 mobilenet_v2_035_96
mobilenet_v3_small_075 mobilevit_xx_small nasnet_a_4x1056 pit_ti pnasnet poolformer_s12 pvt_v2_b0
regnet_y_200mf repmlp_t224 repvgg_a0 res2net50 resnest14 resnet18 resnetv2_50 seresnet18
shufflenet_v1_g3_05 shufflenet_v2_x0_5 skresnet18 squeezenet1_1 swin_tiny swinv2_tiny_window8 vgg11
visformer_tiny vit_b_32_224 xception xcit_tiny_12_p16_224
"""
#: Puts MindSpore's environment, which has mindcv, after our own, and makes a fallback to eager mode an error.
ON_ASCUS = """
import runpy, sys, warnings, ascus
sys.path.append(sys.argv.pop(1))
warnings.simplefilter("error", ascus.FallbackWarning)
runpy.run_path(sys.argv.pop(1), run_name="__main__")
"""


@pytest.fixture
def run(request, mindspore_python, tmp_path):
    if not request.config.getoption("mindcv"):
        pytest.skip("needs --mindcv")
    (packages,) = mindspore_python.parent.parent.glob("lib/python*/site-packages")
    launchers = {"ascus": [sys.executable, "-c", ON_ASCUS, packages], "mindspore": [mindspore_python]}

    def run(framework, function, *arguments):
        environment = os.environ | (
            {"ASCUS_AS_MINDSPORE": "1"} if framework == "ascus" else {"PYTHONPATH": ""}
        )
        command = [*launchers[framework], PROGRAM, function, tmp_path, *arguments]
        result = subprocess.run(
            command, env=environment, cwd=tmp_path, capture_output=True, text=True, check=False
        )
        assert result.returncode == 0, f"{framework}: {result.stderr[-3000:]}"
        return json.loads((tmp_path / "result.json").read_text())

    yield run
    (tmp_path / "weights.ckpt").unlink(missing_ok=True)


@pytest.mark.parametrize("model", MODELS.split())
def test_a_model_agrees_with_mindspore_and_trains(run, model):
    ours, theirs = run("ascus", "describe", model), run("mindspore", "describe", model)
    assert ours["parameters"] == theirs["parameters"]
    logits = np.array(theirs["logits"])
    scale = abs(logits).max()
    assert abs(logits[0] - logits[1]).max() > 1e-2 * scale > 1e-4, "the logits must depend on the input"
    np.testing.assert_allclose(ours["logits"], logits, rtol=0, atol=1e-4 * scale)

    eager, graph = run("ascus", "train", model).values()
    np.testing.assert_allclose(graph["losses"][0], eager["losses"][0], rtol=1e-3)
    for steps in (eager, graph):
        assert np.isfinite(steps["losses"] + steps["moves"]).all()
        assert np.mean(np.array(steps["moves"]) > 0) > 0.5


def test_its_optimizers_schedulers_and_losses_agree_with_mindspore(run):
    ours, theirs = run("ascus", "optimize"), run("mindspore", "optimize")
    for name, wanted in theirs.items():
        np.testing.assert_allclose(ours[name], wanted, rtol=1e-5, atol=1e-5, err_msg=name)


def coloured(label, side):
    """Noise in which the channel `label` is bright."""
    return (np.random.default_rng().integers(0, 60, (side, side, 3)) + 180 * (np.arange(3) == label)).astype(
        np.uint8
    )


@pytest.mark.parametrize("source", ["cifar10", "imagenet"])
def test_its_trainer_learns_from_files_and_records_the_run(run, tmp_path, source):
    data = tmp_path / "data"
    data.mkdir()
    if source == "cifar10":
        for name in ("data_batch_1", "test_batch"):
            rows = (bytes([i % 3]) + coloured(i % 3, 32).transpose(2, 0, 1).tobytes() for i in range(48))
            (data / f"{name}.bin").write_bytes(b"".join(rows))
    else:
        for split in ("train", "val"):
            for i in range(48):
                (data / split / str(i % 3)).mkdir(parents=True, exist_ok=True)
                Image.fromarray(coloured(i % 3, 48)).save(data / split / str(i % 3) / f"{i}.jpg")
    assert run("ascus", "fit", source) == 1
    assert list(tmp_path.glob("saved/small*.ckpt"))
    assert next(tmp_path.glob("summary/*.summary.*")).stat().st_size > 200
    events = EventAccumulator(str(tmp_path / "summary/tensorboard")).Reload()
    latest = {tag: events.Scalars(tag)[-1].value for tag in events.Tags()["scalars"]}
    assert latest["train_loss_0"] < 0.5
    assert latest["val_accuracy_0"] == 1
