"""Datasets and checkpoints on an S3 server of the test's own, and jobs that are stopped."""

import os
import signal
import subprocess
import sys
import time
import uuid
from pathlib import Path

import fsspec
import numpy as np
import pytest
import yaml
from moto.server import ThreadedMotoServer

import ascus
from ascus import Tensor, dataset, nn
from ascus.mindrecord import FileWriter
from ascus.train import CheckpointConfig, LambdaCallback, Model, ModelCheckpoint, Resumable
from tests.distributed.pool import free_port

CLOUD = Path(__file__).resolve().parents[2] / "examples/cloud"


@pytest.fixture(scope="module")
def store():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    with pytest.MonkeyPatch.context() as patch:
        settings = {
            "ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
            "ACCESS_KEY_ID": "test",
            "SECRET_ACCESS_KEY": "test",
            "DEFAULT_REGION": "us-east-1",
            "EC2_METADATA_DISABLED": "true",
        }
        for name, value in settings.items():
            patch.setenv(f"AWS_{name}", value)
        patch.setenv("no_proxy", "127.0.0.1")
        yield fsspec.filesystem("s3", use_listings_cache=False)
    server.stop()


@pytest.fixture
def bucket(store, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    store.mkdir(name := uuid.uuid4().hex)
    return f"s3://{name}"


def firsts(rows):
    return [row[0].item() for row in rows.create_tuple_iterator(output_numpy=True)]


def trained(*callbacks):
    """The weights after twelve steps, with shuffling and dropout."""
    ascus.set_seed(1)
    x = np.random.default_rng(0).normal(size=(32, 3)).astype(np.float32)
    network = nn.SequentialCell(nn.Dropout(p=0.2), nn.Dense(3, 1))
    model = Model(network, nn.MSELoss(), nn.Adam(network.trainable_params(), 0.1))
    model.train(3, dataset.NumpySlicesDataset((x, x[:, :1])).batch(8), list(callbacks))
    return network[1].weight.asnumpy()


@pytest.mark.parametrize("format", ["ckpt", "safetensors"])
def test_a_checkpoint_goes_there_and_back(bucket, format):
    ascus.save_checkpoint({"w": Tensor([1.0, 2.0])}, f"{bucket}/a/w", format=format)
    assert ascus.load_checkpoint(f"{bucket}/a/w.{format}", format=format)["w"].tolist() == [1, 2]


def test_errors_name_the_url(bucket, store):
    store.pipe(f"{bucket}/damaged.ckpt", b"\xff" * 40)
    for name in ("absent.ckpt", "damaged.ckpt"):
        with pytest.raises(ValueError, match=f"{bucket}/{name}"):
            ascus.load_checkpoint(f"{bucket}/{name}")
    with pytest.raises(FileNotFoundError, match=f"{bucket}/nothing"):
        dataset.ImageFolderDataset(f"{bucket}/nothing")
    with pytest.raises(OSError, match="unheard-of://a/b"):
        ascus.save_checkpoint({"w": Tensor(1.0)}, "unheard-of://a/b")
    with pytest.raises(ValueError, match="local file"):
        ascus.export(nn.ReLU(), Tensor([1.0]), file_name=f"{bucket}/model", file_format="MINDIR")


def test_model_checkpoint_keeps_the_latest_there(bucket, store):
    weights = trained(ModelCheckpoint("net", f"{bucket}/run", CheckpointConfig(4, keep_checkpoint_max=2)))
    names = sorted(Path(name).name for name in store.ls(f"{bucket}/run") if name.endswith(".ckpt"))
    assert names == ["net-2_4.ckpt", "net-3_4.ckpt"]
    np.testing.assert_array_equal(
        ascus.load_checkpoint(f"{bucket}/run/net-3_4.ckpt")["1.weight"].asnumpy(), weights
    )


def test_a_dataset_follows_changes_in_the_store(bucket, store):
    store.pipe(
        {f"{bucket}/t/a.txt": b"one\n", f"{bucket}/t/b [1].txt": b"two\n", f"{bucket}/t/c.csv": b"other\n"}
    )
    assert firsts(dataset.TextFileDataset(f"{bucket}/t/*.txt", shuffle=False)) == ["one", "two"]
    store.rm_file(f"{bucket}/t/b [1].txt")
    store.pipe(f"{bucket}/t/a.txt", b"uno\n")
    assert firsts(dataset.TextFileDataset(f"{bucket}/t/*.txt", shuffle=False)) == ["uno"]


def test_one_shard_stands_for_its_set(bucket, store, tmp_path):
    writer = FileWriter(str(tmp_path / "rows.mindrecord"), 3)
    writer.add_schema({"n": {"type": "int32"}}, "numbers")
    writer.write_raw_data([{"n": n} for n in range(9)])
    writer.commit()
    store.pipe({f"{bucket}/{path.name}": path.read_bytes() for path in tmp_path.glob("rows.*")})
    assert sorted(firsts(dataset.MindDataset(f"{bucket}/rows.mindrecord0"))) == list(range(9))
    assert len(firsts(dataset.MindDataset([f"{bucket}/rows.mindrecord1"]))) == 3


@pytest.mark.parametrize("step", [4, 6])
def test_a_run_that_gets_sigterm_goes_on_to_the_same_weights(bucket, mode, step):
    def stop(context):
        if context.original_args().cur_step_num == step:
            os.kill(os.getpid(), signal.SIGTERM)

    with pytest.raises(SystemExit, match="143"):
        trained(LambdaCallback(on_train_step_end=stop), Resumable(f"{bucket}/run"))
    steps = []
    note = LambdaCallback(
        on_train_step_end=lambda context: steps.append(context.original_args().cur_step_num)
    )
    for _ in range(2):
        np.testing.assert_array_equal(trained(note, Resumable(f"{bucket}/run")), trained())
        assert steps == list(range(step + 1, 13))


def test_another_number_of_ranks_is_refused(tmp_path):
    (tmp_path / "step_5-rank_0_of_2.ckpt").touch()
    with pytest.raises(ValueError, match="2 rank"):
        trained(Resumable(tmp_path))


def test_a_job_that_gets_sigterm_goes_on_to_the_same_weights(bucket, store, fashion_mnist, tmp_path):
    store.put(f"{fashion_mnist}/", f"{bucket}/data/", recursive=True)

    def start(name):
        launcher = [
            sys.executable,
            "-m",
            "ascus._launcher",
            "--worker_num=2",
            "--local_worker_num=2",
            "--join=True",
        ]
        options = [
            "--quick",
            "--epochs=3",
            "--save-steps=5",
            f"--data={bucket}/data",
            f"--checkpoints={bucket}/{name}",
        ]
        return subprocess.Popen(
            [*launcher, f"--master_port={free_port()}", CLOUD / "train.py", *options], cwd=tmp_path
        )

    job = start("broken")
    while job.poll() is None and not store.exists(f"{bucket}/broken"):
        time.sleep(0.02)
    job.terminate()
    assert job.wait(120) != 0 and not store.exists(f"{bucket}/broken/final.ckpt")
    assert "which is saved in" in (tmp_path / "worker_0.log").read_text()
    assert [start(name).wait(300) for name in ("broken", "whole")] == [0, 0]
    broken, whole = (ascus.load_checkpoint(f"{bucket}/{name}/final.ckpt") for name in ("broken", "whole"))
    for name, value in whole.items():
        np.testing.assert_array_equal(broken[name].asnumpy(), value.asnumpy(), name)


def test_the_cluster_files_parse():
    subprocess.run(["bash", "-n", CLOUD / "train.sbatch"], check=True)
    assert {each["kind"] for each in yaml.safe_load_all((CLOUD / "job.yaml").read_text())} == {
        "Service",
        "Job",
    }
