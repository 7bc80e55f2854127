"""Vocabularies, tokenizers and the other transforms of text."""

import copy
import pickle
import subprocess

import numpy as np
import pytest

import ascus
from ascus import dataset as ds
from ascus.dataset import text
from tests.dataset import text_cases as cases
from tests.dataset.text_cases import plain, rows, write

VOCAB = text.Vocab.from_dict({"a": 0, "b": 300})
MODEL, OUT = text.SentencePieceModel, text.SPieceTokenizerOutType


@pytest.mark.parametrize("group", cases.GROUPS)
def test_results(group, tmp_path):
    assert cases.failures(group, ascus, tmp_path) == []


def test_mindspore_gives_the_same_results(mindspore_python, tmp_path):
    command = [mindspore_python, "-I", cases.__file__, tmp_path]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300, check=False)
    assert run.returncode == 0, run.stderr


def test_a_pipeline_from_lines_to_ids(tmp_path):
    lines = ds.TextFileDataset(write(tmp_path / "a.txt", "B a b\nc B\n" * 500), shuffle=False)
    tokens = lines.map([text.CaseFold(), text.WhitespaceTokenizer()], num_parallel_workers=4)
    vocab = tokens.build_vocab("text", None, 2, ["<unk>", "<s>"], True)
    ids = tokens.map([text.AddToken("<s>"), text.Truncate(3), text.Lookup(vocab, "<unk>")]).batch(2)
    assert rows(ids) == [[("int32", [[1, 2, 3], [1, 0, 2]])]] * 500


def test_markers_keep_their_case():
    tokens = text.BasicTokenizer(lower_case=True)("[CLS] A[MASK]B [cls]").tolist()
    assert tokens == ["[CLS]", "a", "[MASK]", "b", "[", "cls", "]"]


def test_an_unknown_word_has_one_pair_of_offsets():
    assert plain(text.BertTokenizer(VOCAB, with_offsets=True)("b az")) == cases.spans(
        ("b", 0, 1), ("[UNK]", 2, 4)
    )


def test_a_special_token_in_the_data_keeps_its_place():
    words = ds.NumpySlicesDataset({"w": ["<unk>", "<unk>", "a"]})
    assert text.Vocab.from_dataset(words, top_k=1, special_tokens=["<unk>"]).vocab() == {"<unk>": 0, "a": 1}


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_transforms_that_were_used_can_be_copied(duplicate, tmp_path):
    jieba = text.JiebaTokenizer(*cases.jieba_files(tmp_path))
    jieba.add_word("a")
    pieces = text.SentencePieceVocab.from_file([write(tmp_path / "s", "a b\n")], 6, 1.0, MODEL.CHAR, None)
    for transform in [
        jieba,
        text.Lookup(VOCAB),
        text.BertTokenizer(VOCAB),
        text.ToVectors(text.Vectors.from_file(write(tmp_path / "v", "a 1 2\n"))),
        text.SentencePieceTokenizer(pieces, OUT.INT),
    ]:
        assert plain(transform("a")) == plain(duplicate(transform)("a"))


def test_a_word_added_after_use_counts(tmp_path):
    jieba = text.JiebaTokenizer(*cases.jieba_files(tmp_path))
    assert jieba("今天天气").tolist() == ["今天", "天气"]
    jieba.add_dict({"今天天气": None})
    assert jieba("今天天气").tolist() == ["今天天气"]
    words = ds.TextFileDataset(write(tmp_path / "a.txt", "今天天气")).map(jieba)
    assert rows(ds.deserialize(ds.serialize(words))) == [[["今天天气"]]]


@pytest.mark.parametrize("model", [MODEL.UNIGRAM, MODEL.BPE])
def test_sentence_pieces_join_to_the_sentence(model, tmp_path, capfd):
    path = write(tmp_path / "s", "\n".join(cases.sentences()))
    vocab = ds.TextFileDataset(path).build_sentencepiece_vocab(
        ["text"], 16, 1.0, model, {"user_defined_symbols": ["<x>"]}
    )
    pieces = text.SentencePieceTokenizer(vocab, OUT.STRING)("the cats<x>").tolist()
    assert "".join(pieces) == "▁the▁cats<x>"
    assert pieces[-1] == "<x>"
    assert len(pieces) < len("▁the▁cats")
    assert capfd.readouterr() == ("", "")


def test_vectors_of_words_with_spaces_and_of_broken_words(tmp_path):
    vectors = text.GloVe.from_file(write(tmp_path / "v", b"a 1 2\r\n. . . 3 4\r\n\r\n\xe5\x8c 5 6\r\n"))
    assert text.ToVectors(vectors)(["a", ". . ."]).tolist() == [[1, 2], [3, 4]]


def test_empty_sequences():
    nothing = np.array([], str)
    assert text.AddToken("x")(nothing).tolist() == ["x"]
    assert text.Lookup(VOCAB)(nothing).shape == (0,)
    assert plain(text.TruncateSequencePair(1)(["a", "b"], ["c"])) == (["a"], [])
    assert text.PythonTokenizer(str.split)("").dtype.kind == "U"


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: text.Lookup(VOCAB)("z"), RuntimeError, "'z' is not in the vocabulary"),
        (lambda: text.Lookup(VOCAB, "z")("a"), RuntimeError, "unknown_token 'z' is not in"),
        (lambda: text.Lookup(VOCAB, None, ascus.uint8)("b"), RuntimeError, "UInt8 cannot hold 300"),
        (lambda: text.Lookup(VOCAB)([1]), RuntimeError, "expected text, but got Int64"),
        (lambda: text.Lookup({"a": 1}), TypeError, "vocab must be Vocab"),
        (lambda: text.Vocab.from_list(["a"], ["a"]), ValueError, "'a' is a duplicate"),
        (lambda: text.Vocab.from_dict({"a": -1}), ValueError, "each id must be from 0"),
        (lambda: text.Vocab.from_dataset(ds.NumpySlicesDataset([1])), RuntimeError, "expected text"),
        (lambda: text.Vocab.from_dataset(ds.NumpySlicesDataset(["a"]).repeat()), ValueError, "for ever"),
        (
            lambda: text.WhitespaceTokenizer()(["a b"]),
            RuntimeError,
            r"expected one string, but got String\[1",
        ),
        (lambda: text.BasicTokenizer()(b"\xff"), RuntimeError, "not valid UTF-8"),
        (lambda: text.CaseFold()(b"\xe5\x8c"), RuntimeError, "not valid UTF-8"),
        (lambda: text.RegexTokenizer("(")("a"), RuntimeError, r"'\(' is malformed"),
        (lambda: text.RegexReplace("a", "$1")("a"), RuntimeError, "names no group"),
        (lambda: text.RegexReplace("(a+)+b", "")("a" * 60), RuntimeError, "backtracks too much"),
        (lambda: text.ToNumber(ascus.int8)("128"), RuntimeError, "'128' is not a number that Int8"),
        (lambda: text.ToNumber(ascus.int32)("1,234"), RuntimeError, "'1,234' is not a number"),
        (lambda: text.ToNumber(ascus.float16)("7e4"), RuntimeError, "Float16 can hold"),
        (lambda: text.ToNumber(ascus.string), TypeError, "integer or floating"),
        (lambda: text.Ngram(0), ValueError, "n must be from 1"),
        (lambda: text.SlidingWindow(2, 1)(["a"]), RuntimeError, "axis 0 or -1"),
        (lambda: text.Truncate(1)("a"), RuntimeError, "expected a sequence"),
        (lambda: text.TruncateSequencePair(1)(["a"]), RuntimeError, "expected two columns"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call()


def train(size, params):
    return lambda path: text.SentencePieceVocab.from_file([path], size, 1.0, MODEL.UNIGRAM, params)


@pytest.mark.parametrize(
    ("load", "content", "message"),
    [
        (text.Vocab.from_file, "a\nb\na\n", "line 3: 'a' is in line 1 too"),
        (text.Vectors.from_file, "a 1 2\nb 1 2 3\n", "line 2: expected a word and 2 numbers"),
        (text.Vectors.from_file, "a 1,5 2\n", "line 1: '1,5' is not a number"),
        (text.Vectors.from_file, "", "has no vectors"),
        (lambda path: text.ToVectors(text.Vectors(path), [1])("a"), "a 1 2\n", "unk_init has 1 numbers"),
        (
            lambda path: text.JiebaTokenizer(path, path)("a"),
            "今天 5 t\n",
            "line 1: expected the four numbers",
        ),
        (lambda path: text.SentencePieceTokenizer(path, OUT.INT)("a"), "a\n", "not a SentencePiece model"),
        (train(900, {}), "a b\n", "Vocabulary size too high"),
        (train(6, {"colour": 1}), "a b\n", "colour"),
        (train(1, {"hard_vocab_limit": False, "bos_id": 0}), "a b\n", "must differ, and be below vocab_size"),
        (train(6, {}), "\n \n\u200b\n", "no text to train on"),
        (train(6, {"max_sentence_length": 10}), "a" * 11, "lines of at most 10 bytes"),
    ],
)
def test_bad_files(load, content, message, tmp_path):
    with pytest.raises(RuntimeError, match=message):
        load(write(tmp_path / "file", content))
