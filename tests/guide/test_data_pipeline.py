"""The guide's pages on loading, sampling, converting and transforming data."""

import pickle

import mindspore.dataset as ds
import numpy as np
import pytest
from mindspore import dtype as mstype
from mindspore.dataset import text
from mindspore.dataset.transforms import c_transforms as c_general
from mindspore.dataset.transforms import py_transforms as py_general
from mindspore.dataset.vision import Border, Inter
from mindspore.dataset.vision import c_transforms as c_vision
from mindspore.dataset.vision import py_transforms as py_vision
from mindspore.mindrecord import SUCCESS, FileWriter
from PIL import Image


def rows(data):
    return list(data.create_dict_iterator(num_epochs=1, output_numpy=True))


def column(data, name="x"):
    return [row[name].tolist() for row in rows(data)]


def counting(count, **options):
    return ds.GeneratorDataset([(np.array(i),) for i in range(count)], ["x"], **options or {"shuffle": False})


def picture(height=20, width=30):
    return np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)


def test_load_dataset_image(fashion_mnist):
    data = ds.MnistDataset(str(fashion_mnist), "train", num_samples=6, shuffle=False)
    labels = [9, 0, 0, 3, 0, 2]
    assert column(data, "label") == labels
    assert column(data.batch(2), "label") == [labels[:2], labels[2:4], labels[4:]]
    cropped = data.map([c_vision.Resize((200, 200), Inter.LINEAR), c_vision.RandomCrop(150)], "image")
    assert {row["image"].shape for row in rows(cropped)} == {(150, 150, 1)}
    first, second = np.reshape(column(counting(20).shuffle(20).repeat(2)), (2, 20)).tolist()
    assert first != second
    assert sorted(first) == sorted(second) == list(range(20))


def test_load_dataset_text(tmp_path):
    (path := tmp_path / "lines.txt").write_text("Rain in Bergen\n海边 的 风\n", encoding="utf-8")
    data = ds.TextFileDataset(str(path), shuffle=False)
    assert [text.to_str(row["text"]) for row in rows(data)] == ["Rain in Bergen", "海边 的 风"]
    assert text.to_str(np.array(["风".encode()])).tolist() == ["风"]
    data = data.map(text.RegexReplace("Bergen", "Oslo")).map(text.WhitespaceTokenizer())
    assert column(data, "text") == [["Rain", "in", "Oslo"], ["海边", "的", "风"]]


def test_dataset_loading(tmp_path):
    (path := tmp_path / "table.csv").write_text("name,size\nfir,3\noak,5\n")
    table = ds.CSVDataset([str(path)], shuffle=False)
    assert (column(table, "name"), column(table, "size")) == (["fir", "oak"], ["3", "5"])

    assert ds.NumpySlicesDataset(([1, 2], [3, 4])).get_col_names() == ["column_0", "column_1"]
    assert column(ds.NumpySlicesDataset({"a": [1, 2], "b": [3, 4]}, shuffle=False), "b") == [3, 4]
    assert column(ds.NumpySlicesDataset([[1, 2], [3, 4]], ["x"], shuffle=False)) == [[1, 2], [3, 4]]

    def generate():
        yield from ((np.array(i),) for i in range(3))

    class Iterator:
        def __iter__(self):
            self.rest = generate()
            return self

        def __next__(self):
            return next(self.rest)

    class Indexed:
        def __getitem__(self, index):
            return (np.array(index),)

        def __len__(self):
            return 3

    for source in (generate, generate(), Iterator(), Indexed()):
        assert column(ds.GeneratorDataset(source, ["x"], shuffle=False)) == [0, 1, 2]

    class Backwards:
        def __iter__(self):
            return iter([2, 1, 0])

    for sampler in (Backwards(), [2, 1, 0], range(2, -1, -1)):
        assert column(ds.GeneratorDataset(Indexed(), ["x"], sampler=sampler)) == [2, 1, 0]


def test_sampler(fashion_mnist):
    def chosen(sampler):
        return column(counting(9, sampler=sampler))

    class EveryOther(ds.Sampler):
        def __iter__(self):
            yield from range(0, 9, 2)

    assert chosen(ds.SequentialSampler(start_index=2, num_samples=3)) == [2, 3, 4]
    assert len(set(chosen(ds.RandomSampler(num_samples=8)))) == 8
    assert len(set(chosen(ds.RandomSampler(replacement=True, num_samples=9)))) < 9
    assert set(chosen(ds.WeightedRandomSampler([1, 0, 1], num_samples=9))) == {0, 2}
    subset = chosen(ds.SubsetRandomSampler([1, 3, 5, 7], num_samples=3))
    assert len(set(subset) & {1, 3, 5, 7}) == len(subset) == 3
    assert chosen(ds.DistributedSampler(num_shards=3, shard_id=0, shuffle=False)) == [0, 3, 6]
    assert chosen(EveryOther()) == [0, 2, 4, 6, 8]
    by_class = ds.MnistDataset(str(fashion_mnist), "test", sampler=ds.PKSampler(2, class_column="label"))
    assert column(by_class, "label") == sorted([*range(10)] * 2)


def test_convert_dataset(tmp_path):
    def record(label):
        return {"name": f"{label}.jpg", "label": label, "data": bytes([label, 255])}

    writer = FileWriter(file_name=(path := str(tmp_path / "set.mindrecord")), shard_num=4)
    writer.add_schema(
        {"name": {"type": "string"}, "label": {"type": "int32"}, "data": {"type": "bytes"}}, "x"
    )
    assert writer.add_index(["name", "label"]) == SUCCESS
    assert writer.write_raw_data([record(label) for label in range(8)]) == SUCCESS
    assert str(writer.commit()) == "MSRStatus.SUCCESS"
    assert sorted(file.name for file in tmp_path.iterdir()) == [
        f"set.mindrecord{shard}{suffix}" for shard in range(4) for suffix in ("", ".db")
    ]
    writer = FileWriter.open_for_append(path + "0")
    writer.write_raw_data([record(8)])
    writer.commit()
    found = sorted(rows(ds.MindDataset(path + "0")), key=lambda row: row["label"])
    assert [row["data"].tobytes() for row in found] == [bytes([label, 255]) for label in range(9)]
    assert list(found[0]) == ["data", "label", "name"]


def test_dataset_conversion(tmp_path):
    kinds = ["float32", "float64", "int32", "int64"]
    writer = FileWriter(path := str(tmp_path / "set"))
    writer.add_schema({kind: {"type": kind, "shape": [-1, 2]} for kind in kinds}, "matrices")
    written = [{kind: np.arange(2 * n, dtype=kind).reshape(n, 2) for kind in kinds} for n in (1, 3)]
    writer.write_raw_data(written)
    writer.commit()
    assert sorted(file.name for file in tmp_path.iterdir()) == ["set", "set.db"]
    for row, expected in zip(rows(ds.MindDataset(path, shuffle=False)), written, strict=True):
        for kind in kinds:
            np.testing.assert_array_equal(row[kind], expected[kind], strict=True)


def test_pipeline_common():
    ds.config.set_seed(0)
    assert column(counting(5).shuffle(buffer_size=2)) == [0, 2, 3, 1, 4]
    assert column(counting(3).map(operations=lambda x: x * 2, input_columns=["x"])) == [0, 2, 4]
    assert column(counting(5).batch(2)) == [[0, 1], [2, 3], [4]]
    assert column(counting(5).batch(2, drop_remainder=True)) == [[0, 1], [2, 3]]
    assert column(counting(2).repeat(count=2)) == [0, 1, 0, 1]
    assert column(counting(2).concat(counting(3))) == column(counting(2) + counting(3)) == [0, 1, 0, 1, 2]
    both = ds.zip((counting(5), ds.NumpySlicesDataset({"y": [7, 8]}, shuffle=False)))
    assert rows(both) == [{"x": 0, "y": 7}, {"x": 1, "y": 8}]


def test_augmentation():
    def mapped(operations, image):
        return rows(ds.NumpySlicesDataset(image[None], ["image"]).map(operations, "image"))[0]["image"]

    image = picture()
    crop = c_vision.RandomCrop([22, 32], 1, pad_if_needed=True, fill_value=7, padding_mode=Border.CONSTANT)
    assert np.array_equal(mapped(crop, image), np.pad(image, [(1, 1), (1, 1), (0, 0)], constant_values=7))
    assert np.array_equal(mapped(c_vision.RandomHorizontalFlip(prob=1), image), image[:, ::-1])
    assert np.array_equal(mapped(c_vision.Invert(), image), 255 - image)
    grey = image[..., :1]
    assert np.array_equal(
        mapped(c_vision.Resize([40, 60], Inter.NEAREST), grey), grey.repeat(2, 0).repeat(2, 1)
    )
    np.testing.assert_allclose(mapped(c_vision.Normalize([1.0] * 3, [2.0] * 3), image), (image - 1.0) / 2)
    steps = py_general.Compose([py_vision.ToPIL(), lambda pil: pil.rotate(180), py_vision.ToTensor()])
    np.testing.assert_allclose(mapped(steps, image), image[::-1, ::-1].transpose(2, 0, 1) / 255, atol=1e-6)


def test_tokenizer(tmp_path):
    def tokens(tokenizer, line):
        return column(ds.NumpySlicesDataset([line], ["x"]).map(tokenizer))[0]

    vocab = text.Vocab.from_list(["海", "风", "Rain", "##ing", "[UNK]"])
    assert tokens(text.BasicTokenizer(), "海风 Rain!") == ["海", "风", "Rain", "!"]
    assert tokens(text.BertTokenizer(vocab=vocab), "海风 Raining rain") == [
        "海",
        "风",
        "Rain",
        "##ing",
        "[UNK]",
    ]
    assert tokens(text.WordpieceTokenizer(vocab=vocab), ["Raining", "snow"]) == ["Rain", "##ing", "[UNK]"]
    assert tokens(text.RegexTokenizer(r"\d+"), "a1b22c") == ["a", "b", "c"]
    assert tokens(text.UnicodeCharTokenizer(), "海 a") == ["海", " ", "a"]
    assert tokens(text.UnicodeScriptTokenizer(), "海风Rain") == ["海风", "Rain"]
    assert tokens(text.WhitespaceTokenizer(), "Rain") == ["Rain"]

    random = np.random.default_rng(0)
    words = ["".join(letters) for letters in random.choice(list("abcdefghijklmnop"), (6000, 6))]
    lines = [" ".join(line) for line in random.choice(words, (3000, 8))]
    (path := tmp_path / "corpus.txt").write_text("\n".join(lines))
    vocab = text.SentencePieceVocab.from_file([str(path)], 5000, 0.9995, text.SentencePieceModel.UNIGRAM, {})
    pieces = tokens(text.SentencePieceTokenizer(vocab, out_type=text.SPieceTokenizerOutType.STRING), lines[0])
    assert "".join(pieces) == "▁" + lines[0].replace(" ", "▁")
    assert len(pieces) < len(lines[0]) / 2


def test_eager():
    image = Image.fromarray(picture(200, 356))
    resized = c_vision.Resize(320)(image)
    assert (type(resized), resized.shape) == (np.ndarray, (320, 569, 3))
    cropped = c_vision.CenterCrop((280, 280))(resized)
    padded = py_vision.Pad(40)(py_vision.ToPIL()(cropped))
    assert isinstance(padded, Image.Image)
    assert np.array_equal(np.asarray(padded), np.pad(cropped, [(40, 40), (40, 40), (0, 0)]))
    words = text.WhitespaceTokenizer()("12 34")
    assert text.ToNumber(mstype.int32)(words).tolist() == [12, 34]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [("Resize", [7]), ("Pad", [2]), ("Invert", []), ("RandomHorizontalFlip", [1.0]), ("Rotate", [30])],
)
def test_c_transforms_read_a_pillow_image_as_an_array(name, arguments):
    transform = getattr(c_vision, name)(*arguments)
    expected = getattr(ds.vision, name)(*arguments)(picture())
    for copy in (transform, pickle.loads(pickle.dumps(transform))):
        np.testing.assert_array_equal(copy(Image.fromarray(picture())), expected, strict=True)
    data = ds.FakeImageDataset(1, (20, 30, 3))
    mapped = ds.deserialize(ds.serialize(data.map([py_vision.ToPIL(), transform], "image")))
    assert column(mapped, "image") == column(data.map(transform, "image"), "image")


def test_auto_augmentation():
    image = picture()

    def outcomes(operation):
        data = ds.NumpySlicesDataset(np.stack([image] * 40), ["image"]).map(operation, "image")
        return {row["image"].shape for row in rows(data)}

    small, large = c_vision.CenterCrop(4), c_vision.CenterCrop(8)
    assert outcomes(c_general.RandomApply([small], prob=0.5)) == {(4, 4, 3), image.shape}
    assert outcomes(c_general.RandomChoice([small, large])) == {(4, 4, 3), (8, 8, 3)}
    policy = [[(large, 1.0), (small, 0.0)], [(small, 1.0)]]
    assert outcomes(c_vision.RandomSelectSubpolicy(policy)) == {(4, 4, 3), (8, 8, 3)}
    for operation in [
        c_vision.RandomAffine(degrees=0, shear=(10, 10, 0, 0)),
        c_vision.RandomAffine(degrees=0, translate=(0, 0, 0.2, 0.2)),
        c_vision.RandomRotation(degrees=(30, 30)),
        c_vision.RandomColor(degrees=(1.5, 1.5)),
        c_vision.RandomPosterize(bits=(4, 4)),
        c_vision.RandomSolarize(threshold=(0, 128)),
        c_vision.RandomColorAdjust(contrast=(1.5, 1.5)),
        c_vision.RandomSharpness(degrees=(1.8, 1.8)),
        c_vision.AutoContrast(),
        c_vision.Equalize(),
    ]:
        changed = c_vision.RandomSelectSubpolicy([[(operation, 1.0)]])(image // 2)
        assert changed.shape == image.shape
        assert not np.array_equal(changed, image // 2), operation

    state = {"factor": 1}
    data = counting(5).sync_wait(condition_name="policy", callback=state.update)
    data = data.map(lambda x: x * state["factor"], "x")
    seen = []
    for (x,) in data.create_tuple_iterator(num_epochs=1):
        seen.append(x.item())
        data.sync_update(condition_name="policy", data={"factor": 10 ** len(seen)})
    assert seen == [0, 10, 200, 3000, 40000]
