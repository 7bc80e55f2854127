"""Text files as people save them. `text_cases.py` has the results for clean ones."""

import codecs
import gzip
import json
import pickle

import pytest

from ascus import dataset as ds
from ascus.dataset import text
from tests.dataset.text_cases import rows, write

SAVED = {
    "clean": str.encode,
    "byte-order mark": lambda content: content.encode("utf-8-sig"),
    "CRLF": lambda content: content.replace("\n", "\r\n").encode(),
    "CR": lambda content: content.replace("\n", "\r").encode(),
    "UTF-16": lambda content: content.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16BE": lambda content: codecs.BOM_UTF16_BE + content.encode("utf-16-be"),
    "UTF-32": lambda content: content.encode("utf-32"),
    "no last end": lambda content: content.removesuffix("\n").encode(),
    "blank lines at the end": lambda content: f"{content}\n\n".encode(),
}


@pytest.fixture(params=SAVED)
def save(request, tmp_path):
    return lambda name, content: write(tmp_path / name, SAVED[request.param](content))


def table(path, **options):
    dataset = ds.CSVDataset(path, shuffle=False, **options)
    found = rows(dataset)
    assert len(dataset) == len(found)
    return [dataset.get_col_names(), *found]


def test_every_reader_takes_every_way_of_saving(save, tmp_path):
    assert rows(ds.TextFileDataset(save("a", "é😀\n\nb\n"), shuffle=False)) == [["é😀"], ["b"]]
    assert table(save("a", 'é,b\n\n"1\n\n2",""""\n \n,\n')) == [["é", "b"], ["1\n\n2", '"'], ["", ""]]
    assert rows(ds.CLUEDataset(save("a", '{"id": 1, "sentence": "北"}\n'), "IFLYTEK", "test"))[0][1] == "北"
    assert text.Vocab.from_file(save("a", "é\nb\n")).vocab() == {"é": 0, "b": 1}
    assert text.ToVectors(text.Vectors.from_file(save("a", "é 1\nb 2\n")))(["é", "b"]).tolist() == [[1], [2]]
    reader = ds.utils.LineReader(save("a", "é\nb\nc\n"))
    assert [reader.readline(2), reader.readline(1)] == ["b", "é"]
    save("test.txt", "é X P\n\nb Y Q\n")
    assert rows(ds.CoNLL2000Dataset(tmp_path, "test", 1, False)) == [[["é"], ["X"], ["P"]]]
    save("test/pos/1.txt", "é\nb\n")
    save("test/neg/.DS_Store", "litter")
    assert [row[0] for row in rows(ds.IMDBDataset(tmp_path, "test"))] == ["é\nb"]


def test_lines_and_characters_that_cross_blocks(save):
    lines = ["a" + "😀" * 40_000, *(f"{number}{'😀' * 50}" for number in range(1000))]
    path = save("a", "\n".join(lines) + "\n")
    assert rows(ds.TextFileDataset(path, shuffle=False)) == [[line] for line in lines]
    assert ds.utils.LineReader(path).readline(900) == lines[899]


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("sep=;\na;b\n1;2\n", {}, [["a", "b"], ["1", "2"]]),
        ("a,b\r\r\n1,2\r\r\n", {}, [["a", "b"], ["1", "2"]]),
        (',b\n0,5" nail\n', {}, [["", "b"], ["0", '5" nail']]),
        ("a;b\n1;2\n", {"column_defaults": [""]}, [["a;b"], ["1;2"]]),
        ("a\n 3.0 \n", {"column_defaults": [0]}, [["a"], [("int32", 3)]]),
        ("a,b\n1,2\n", {"column_defaults": [0]}, [["a", "b"], [("int32", 1), "2"]]),
        ('a,b\r"1\n2",3\r', {}, [["a", "b"], ["1\n2", "3"]]),
        ("a,b\n1,2\n,\n", {"column_defaults": [0]}, [["a", "b"], [("int32", 1), "2"]]),
        ("a,b\n", {}, [["a", "b"]]),
    ],
)
def test_unusual_tables(content, options, expected, tmp_path):
    assert table(write(tmp_path / "a.csv", content), **options) == expected


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("a;b\n1,5;2\n", {}, "line 1: .* pass field_delim=';'"),
        ('"a";"b"\n', {}, "line 1: .* pass field_delim=';'"),
        ("1\t2\n", {"column_names": ["a", "b"]}, r"line 1: .* pass field_delim='\\t'"),
        ("Sales\n\na,b\n1,2\n", {}, "line 3: .* a title above the table"),
        ("Sales,\na,b\n1,2\n", {}, "line 1: .* column 2 no name; a title above the table"),
        ("Sales\n1,2\n", {"column_names": ["a", "b"]}, "line 1: .* a title above the table"),
        ("a,b\n1,2\n3\n", {}, "line 3: expected 2 fields, but got 1"),
        ('a,b\n1,"2\n3,4\n', {}, "line 2: a quote opens here and is never closed"),
        ('a,b\n1,"2"3\n', {}, "line 2: .* written twice"),
        ("1,1\n", {}, "two columns '1'; if the file has no header"),
        ('a\n"1,234"\n', {"column_defaults": [0]}, "line 2: column 'a' has '1,234'"),
        ("a,b\n,1\n", {"column_defaults": [0.0, 0]}, "line 2: column 'a' has ''"),
        ("a\n1\n", {"column_defaults": [0], "column_names": ["a"]}, "a header is read as a row"),
        ("a\n", {"column_defaults": [0, 0]}, "names 1 columns, but column_defaults has 2"),
        ("", {}, "is empty"),
        ("a\né\n".encode("cp1252"), {}, "line 2: the text is not UTF-8"),
        ("a\n".encode("utf-16-le"), {}, "UTF-16 without a byte-order mark"),
        ("a\nb".encode("utf-16")[:-1], {}, "line 2: the text is cut short"),
        (gzip.compress(b"a\n", mtime=0), {}, "is a compressed file"),
    ],
)
def test_a_table_that_cannot_be_read_names_the_cause(content, options, message, tmp_path):
    with pytest.raises(RuntimeError, match=f"a.csv.*{message}"):
        table(write(tmp_path / "a.csv", content), **options)


def test_all_files_need_the_same_header(tmp_path):
    paths = [write(tmp_path / "1.csv", "a,b\n1,2\n"), write(tmp_path / "2.csv", "a,b\n3,4\n")]
    assert table(paths) == [["a", "b"], ["1", "2"], ["3", "4"]]
    with pytest.raises(RuntimeError, match=r"3.csv', line 1: the header is 'b', 'a'"):
        table([*paths, write(tmp_path / "3.csv", "b,a\n3,4\n")])


def test_shards_share_out_the_lines(tmp_path):
    path = write(tmp_path / "a", "a\nb\nc\nd\n")
    shards = [rows(ds.TextFileDataset(path, num_shards=2, shard_id=shard)) for shard in (0, 1)]
    assert sorted(shards[0] + shards[1]) == [["a"], ["b"], ["c"], ["d"]]


def test_translations_stay_paired(tmp_path):
    write(tmp_path / "train.en", "a\n\nc\n\n")
    write(tmp_path / "train.de", "x\ny\nz\n")
    assert rows(ds.Multi30kDataset(tmp_path, "train", shuffle=False)) == [["a", "x"], ["", "y"], ["c", "z"]]
    write(tmp_path / "train.de", "x\ny\n")
    with pytest.raises(RuntimeError, match=r"train.en', line 3: .*train.de' has ended"):
        rows(ds.Multi30kDataset(tmp_path, "train"))


@pytest.mark.parametrize(
    ("source", "name", "content", "message"),
    [
        (ds.AGNewsDataset, "test.csv", "", "has no file 'train.csv'"),
        (ds.AGNewsDataset, "train.csv", "1,a\n", "line 1: expected 3 fields"),
        (ds.AGNewsDataset, "train.csv", "News,,\n1,a,b\n", "line 1: 'News' is no row"),
        (ds.SST2Dataset, "train.tsv", "label\tsentence\n1\ta\n", "line 1: the header is 'label'"),
        (ds.CoNLL2000Dataset, "train.txt", "a X\n", "line 1: expected the fields 'word'"),
        (ds.SQuADDataset, "train-v1.1.json", '{"data": [{}]}', "SQuAD's format: key 'paragraphs' not found"),
        (ds.SQuADDataset, "train-v1.1.json", '{"data": [', "SQuAD's format: parse error"),
        (lambda folder, _: ds.CLUEDataset(folder / "a"), "a", '\n{"id": 1}', "line 2: there is no 'label'"),
        (lambda folder, _: ds.CLUEDataset(folder / "a"), "a", "[\n", "line 1: expected one JSON object"),
    ],
)
def test_a_corpus_that_cannot_be_read_names_the_cause(source, name, content, message, tmp_path):
    write(tmp_path / name, content)
    with pytest.raises(RuntimeError, match=message):
        rows(source(tmp_path, "train"))


def test_line_reader_checks_its_use(tmp_path):
    reader = ds.utils.LineReader(write(tmp_path / "a", "a\n"))
    assert pickle.loads(pickle.dumps(reader)).readline(1) == "a"
    with pytest.raises(ValueError, match="line must be from 1 to 1"):
        reader.readline(2)
    reader.close()
    with pytest.raises(RuntimeError, match="was closed"):
        reader.readline(1)


def test_the_samples_read_as_expected(samples):
    kinds = set()
    for name, expected in json.loads((samples / "expected.json").read_text())["files"].items():
        path, kind = samples / name, expected.get("kind")
        if kind == "csv":
            names = [f"c{i}" for i in range(len(expected["cells"][0]))]
            assert table(path, column_names=names)[1:] == expected["cells"]
        elif kind == "text":
            found = rows(ds.TextFileDataset(path, shuffle=False))
            assert (len(found), found[0]) == (expected["nonempty_lines"], [expected["first"]])
        elif kind == "clue":
            dataset = ds.CLUEDataset(
                path, path.parent.name.upper(), path.stem.replace("dev", "eval"), shuffle=False
            )
            first = next(dataset.create_dict_iterator(output_numpy=True))
            wanted = dict(expected["first"])
            wanted |= wanted.pop("target", {})
            assert {key: value.tolist() for key, value in first.items()} == wanted
            assert len(dataset) == expected["rows"]
        kinds.add(kind)
    assert kinds >= {"csv", "text", "clue"}


def test_what_is_no_entity_stays_in_a_talk(tmp_path):
    segment = '<doc>\n<seg id="1">&#233; &#; &#x110000;</seg>\n</doc>\n'
    for language in ("de", "en"):
        write(tmp_path / f"texts/de/en/de-en/IWSLT16.TED.tst2013.de-en.{language}.xml", segment)
    assert rows(ds.IWSLT2016Dataset(str(tmp_path), "valid")) == [["é &#; &#x110000;"] * 2]
