"""Text transforms and sources with their right results. Run as a script, it checks them on MindSpore."""

import json
import random
import sys
from pathlib import Path

import numpy as np


def plain(value):
    """Arrays as lists, with the dtype of numbers. Several columns stay a tuple."""
    if isinstance(value, np.ndarray):
        return value.tolist() if value.dtype.kind in "US" else (value.dtype.name, value.tolist())
    return type(value)(map(plain, value)) if isinstance(value, tuple | list) else value


def rows(dataset):
    return [plain(row) for row in dataset.create_tuple_iterator(num_epochs=1, output_numpy=True)]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return str(path)


def spans(*tokens):
    """The three columns of a tokenizer, from each token with its start and end."""
    texts, starts, ends = map(list, zip(*tokens, strict=True))
    return texts, ("uint32", starts), ("uint32", ends)


def vocab_cases(ms, folder):
    ds, text = ms.dataset, ms.dataset.text
    vocab = text.Vocab.from_list(["a", "b"], ["?"])
    yield "special tokens first", vocab.vocab(), {"?": 0, "a": 1, "b": 2}
    yield "special tokens last", text.Vocab.from_list(["a"], ["?"], False).vocab(), {"a": 0, "?": 1}
    yield "from_dict", text.Vocab.from_dict({"a": 7}).ids_to_tokens([7, 0]), ["a", ""]
    yield "ids", [vocab.tokens_to_ids(t) for t in ("b", ["b"], np.array(["a", "z"]))], [2, 2, [1, -1]]
    path = write(folder / "words", "a,1\nb;2\nc\n")
    yield "delimiters", text.Vocab.from_file(path, ",;", 2, ["?"]).vocab(), {"?": 0, "a": 1, "b": 2}
    path = write(folder / "words", "a\n\nb c\n")
    yield "ids are line numbers", text.Vocab.from_file(path).vocab(), {"a": 0, "": 1, "b c": 2}
    words = ds.TextFileDataset(write(folder / "letters", "dcbc\nacbe\n")).map(text.UnicodeCharTokenizer())
    yield "commonest first", text.Vocab.from_dataset(words, top_k=3).vocab(), {"c": 0, "b": 1, "a": 2}
    rare = text.Vocab.from_dataset(words, ["text"], (2, 2), 9, ["?"], False)
    yield "freq_range", rare.vocab(), {"b": 0, "?": 1}
    yield "Lookup", text.Lookup(vocab)("b"), ("int32", 2)
    yield "unknown", text.Lookup(vocab, "?", ms.int64)([["a", "z"]]), ("int64", [[1, 0]])

    path = write(folder / "words.vec", "3 2\nok 1 2 \nb 3 4.5\nc 5 6\n")
    vectors = text.FastText.from_file(path, 2)
    yield "one vector", text.ToVectors(vectors)(["b"]), ("float32", [3, 4.5])
    yield "max_vectors", text.ToVectors(vectors)(["OK", "c", "b"]), ("float32", [[0, 0], [0, 0], [3, 4.5]])
    yield "backup", text.ToVectors(vectors, [9.0, 8.0], True)(["OK", "z"]), ("float32", [[1, 2], [9, 8]])
    vectors = text.GloVe.from_file(write(folder / "glove.6B.2d.txt", "a 1 2\n"))
    yield "GloVe", text.ToVectors(vectors)("a"), ("float32", [1, 2])
    path = write(folder / "grams", "2gram-#BEGIN#t 1 2\n2gram-te 3 4\n3gram-te#END# 8 9\n")
    grams = text.ToVectors(text.CharNGram.from_file(path), [7.0, 7.0])
    yield "CharNGram", grams(["te", "t", "x"]), ("float32", [[4, 5], [1, 2], [7, 7]])


def transform_cases(ms, folder):
    text = ms.dataset.text
    yield "CaseFold", text.CaseFold()([["Straße"], ["\uff21"]]), [["strasse"], ["a"]]
    forms = {"NFC": "é\ufb01", "NFKC": "éfi", "NFD": "e\u0301\ufb01", "NFKD": "e\u0301fi", "NONE": "é\ufb01"}
    for name, normal in forms.items():
        yield name, text.NormalizeUTF8(text.NormalizeForm[name])(["é\ufb01"]), [normal]
    yield "groups", text.RegexReplace(r"(\p{Han})(b)?", "<$2$1>")(["北b 京!"]), ["<b北> <京>!"]
    yield "first match", text.RegexReplace("a", "", False)(["aba"]), ["ba"]
    markup = ["See [[the city]]&quot;in 19!", "<id>7</id>", "#redirect [[a]]"]
    yield "Wikipedia", text.FilterWikipediaXML()(markup), ["see the city in one nine", "", ""]
    yield "integers", text.ToNumber(ms.int8)([" 12", "+3", "-128"]), ("int8", [12, 3, -128])
    yield "large integer", text.ToNumber(ms.int64)(str(2**63 - 1)), ("int64", 2**63 - 1)
    yield "floats", text.ToNumber(ms.float16)([["1e3", ".5"]]), ("float16", [[1000, 0.5]])
    yield "Ngram", text.Ngram([1, 3], ("<", 5), (">", 1), "")(["a", "b"]), ["a", "b", "<<a", "<ab", "ab>"]
    yield "short Ngram", text.Ngram([3, 2])(["a", "b"]), ["", "a b"]
    yield "SlidingWindow", text.SlidingWindow(2)(["a", "b", "c"]), [["a", "b"], ["b", "c"]]
    yield "wide window", text.SlidingWindow(4)(np.arange(3)), ("int64", [])
    yield "Truncate", text.Truncate(1)([["a", "b"], ["c", "d"]]), [["a"], ["c"]]
    yield "tied pair", text.TruncateSequencePair(3)(list("abc"), list("xyz")), (["a", "b"], ["x"])
    yield "uneven pair", text.TruncateSequencePair(3)(["a"], list("xyz")), (["a"], ["x", "y"])
    yield "AddToken", text.AddToken("^")(["a"]), ["^", "a"]
    yield "AddToken to rows", text.AddToken("$", False)([["a"], ["b"]]), [["a", "$"], ["b", "$"]]
    yield "to_str", text.to_str(text.to_bytes(np.array(["é"]), "latin1"), "latin1"), ["é"]


def tokenizer_cases(ms, folder):
    text = ms.dataset.text
    yield "Whitespace", text.WhitespaceTokenizer(True)(" é\u3000b"), spans(("é", 1, 3), ("b", 6, 7))
    yield "no tokens", text.WhitespaceTokenizer(True)(" "), spans(("", 0, 0))
    yield "UnicodeChar", text.UnicodeCharTokenizer(True)("a😀"), spans(("a", 0, 1), ("😀", 1, 5))
    yield "UnicodeScript", text.UnicodeScriptTokenizer()("to Rome北京!"), ["to", "Rome", "北京", "!"]
    yield "kept white space", text.UnicodeScriptTokenizer(True)("a  b"), ["a", "  ", "b"]
    regex = text.RegexTokenizer(r"\s+|,", ",", True)
    yield "Regex", regex(" 北 b,c"), spans(("北", 1, 4), ("b", 5, 6), (",", 6, 7), ("c", 7, 8))
    yield "Python", text.PythonTokenizer(str.split)(np.array("a b")), ["a", "b"]
    sentence = "[CLS] Héllo,北京\u200bx€y$ [unused1]"
    basic = ["[CLS]", "Héllo", ",", "北", "京", "x€y", "$", "[unused1]"]
    yield "Basic", text.BasicTokenizer()(sentence), basic
    yield "lower case", text.BasicTokenizer(True, True)("A  HÉ"), ["a", "  ", "he"]
    yield "no markers", text.BasicTokenizer(True, preserve_unused_token=False)("[CLS]"), ["[", "cls", "]"]
    yield "normalised", text.BasicTokenizer(False, False, text.NormalizeForm.NFKC)("\uff21"), ["A"]
    vocab = text.Vocab.from_list(["un", "una", "##ff", "##able", "##é", "北"])
    pieces = ["una", "##ff", "##able", "[UNK]", "un", "##é"]
    yield "Wordpiece", text.WordpieceTokenizer(vocab)(["unaffable", "unx", "uné"]), pieces
    yield "long word", text.WordpieceTokenizer(vocab, "##", 3, "?")(["unff", "un"]), ["?", "un"]
    yield "unknown word stays", text.WordpieceTokenizer(vocab, unknown_token="")("zz"), ["zz"]
    yield (
        "Bert",
        text.BertTokenizer(vocab, lower_case=True)("UNff北z"),
        ["un", "##ff", "北", "[UNK]"],
    )

    paths = jieba_files(folder)
    modes = {
        "MP": ["今天", "天气", "小", "明", " ", "a", "1"],
        "HMM": ["今", "天", "天", "气", "小明", " ", "a1"],
        "MIX": ["今天", "天气", "小明", " ", "a1"],
    }
    for mode, words in modes.items():
        yield mode, text.JiebaTokenizer(*paths, text.JiebaMode[mode])("今天天气小明 a1"), words
    jieba = text.JiebaTokenizer(*paths, text.JiebaMode.MP, True)
    jieba.add_word("天天气", 900)
    jieba.add_dict(write(folder / "own", "小明 5\n"))
    yield "added words", jieba("今天天气小明"), spans(("今", 0, 3), ("天天气", 3, 12), ("小明", 12, 18))


def jieba_files(folder):
    """A Markov model that knows one name, and a dictionary."""
    never = "-3.14e+100"
    lines = [
        "# start, and transitions",
        f"-0.7 {never} {never} -0.7",
        *[f"{never} -0.7 -0.7 {never}", f"-0.7 {never} {never} -0.7"] * 2,
        "# emissions",
        *["小:-1", "明:-1", "小:-9", "今:-2,天:-2,气:-2,小:-5,明:-5"],
    ]
    dictionary = "今天 50 t\n天气 40 n\n天天 30 d\n今 5 t\n气 5 n\n"
    return write(folder / "hmm", "\n".join(lines) + "\n"), write(folder / "dictionary", dictionary)


def sentences():
    draws = random.Random(1)
    return [" ".join(draws.choices(["the", "then", "cat", "cats", "sat"], k=6)) for _ in range(60)]


def sentence_piece_cases(ms, folder):
    ds, text = ms.dataset, ms.dataset.text
    model, out = text.SentencePieceModel, text.SPieceTokenizerOutType
    path = write(folder / "sentences", "\n".join(sentences()))
    words = text.SentencePieceVocab.from_file([path], 8, 1.0, model.WORD, {})
    yield "WORD", text.SentencePieceTokenizer(words, out.STRING)("the cats"), ["▁the", "▁cats"]
    lines = ds.TextFileDataset(path, shuffle=False)
    letters = text.SentencePieceVocab.from_dataset(lines, ["text"], 11, 1.0, model.CHAR, {})
    yield "CHAR", text.SentencePieceTokenizer(letters, out.STRING)("at"), ["▁", "a", "t"]
    text.SentencePieceVocab.save_model(letters, str(folder), "letters.model")
    yield "saved", text.SentencePieceTokenizer(str(folder / "letters.model"), out.INT)("z"), ("int32", [4, 0])


def file_cases(ms, folder):
    ds = ms.dataset
    files = [write(folder / "b.txt", "c\n"), write(folder / "a.txt", " a \n\nb")]
    lines = ds.TextFileDataset(files, num_parallel_workers=1, shuffle=False)
    yield "TextFile", (len(lines), rows(lines)), (3, [[" a "], ["b"], ["c"]])
    path = write(folder / "a.csv", 'n;x;s\n1;2.5;"a;""b""\nc"\n\n-2;3;\n')
    table = ds.CSVDataset(path, ";", [0, 0.0, ""], shuffle=False)
    cells = [[("int32", 1), ("float32", 2.5), 'a;"b"\nc'], [("int32", -2), ("float32", 3), ""]]
    yield "CSV", (table.get_col_names(), len(table), rows(table)), (["n", "x", "s"], 2, cells)
    yield "no header", rows(ds.CSVDataset(path, ";", None, list("abc"), 1, shuffle=False)), [["n", "x", "s"]]
    keys = "sentence1 sentence2 sentence label label_des label_desc keywords abst text"
    target = {"span1_index": 3, "span1_text": "他", "span2_index": 4, "span2_text": "她"}
    line = {key: key for key in keys.split()} | {"id": 1, "idx": 2, "keyword": ["k"], "target": target}
    path = write(folder / "clue.json", json.dumps(line))
    pronouns = [("uint32", 3), "他", ("uint32", 4), "她", "text"]
    for task, usage, row in [
        ("AFQMC", "train", ["label", "sentence1", "sentence2"]),
        ("CMNLI", "test", [("uint32", 1), "sentence1", "sentence2"]),
        ("TNEWS", "eval", ["keywords", "label", "label_desc", "sentence"]),
        ("IFLYTEK", "train", ["label", "label_des", "sentence"]),
        ("WSC", "test", [("uint32", 2), *pronouns]),
        ("CSL", "train", ["abst", ("uint32", 1), ["k"], "label"]),
    ]:
        yield task, rows(ds.CLUEDataset(path, task, usage)), [row]
    reader = ds.utils.LineReader(write(folder / "lines", "a\r\n\né"))
    yield "LineReader", (reader.len(), [reader.readline(i) for i in (3, 1, 2)]), (3, ["é", "a", ""])
    reader.close()


def corpus_cases(ms, folder):
    def read(name, files, *arguments):
        for file, content in files.items():
            write(folder / name / file, content)
        corpus = getattr(ms.dataset, f"{name}Dataset")
        dataset = corpus(str(folder / name), *arguments, num_parallel_workers=1, shuffle=False)
        return " ".join(dataset.get_col_names()), rows(dataset)

    for name, columns in {
        "AGNews": "index title description",
        "AmazonReview": "label title content",
        "DBpedia": "class title content",
        "SogouNews": "index title content",
        "YahooAnswers": "class title content answer",
        "YelpReview": "label text",
    }.items():
        more = columns.count(" ")
        files = {"train.csv": '"1"' + ',"a, b"' * more + "\n", "test.csv": "2" + ",c" * more + "\n"}
        yield name, read(name, files, "train"), (columns, [["1"] + ["a, b"] * more])
        order = ["1", "2"] if name in ("SogouNews", "YelpReview") else ["2", "1"]
        yield f"all of {name}", [row[0] for row in read(name, files)[1]], order
    files = {"dev.tsv": "sentence\tlabel\ngood \t1\n", "test.tsv": "index\tsentence\n0\tbad\n"}
    yield "SST2", read("SST2", files, "dev"), ("sentence label", [["good ", "1"]])
    yield "SST2's test", read("SST2", files, "test"), ("sentence", [["bad"]])
    yield (
        "PennTreebank",
        read("PennTreebank", {"ptb.valid.txt": " a \n\nb\n"}, "valid"),
        ("text", [[" a "], ["b"]]),
    )
    yield (
        "WikiText",
        read("WikiText", {"wiki.test.tokens": " \n = a = \n"}, "test"),
        ("text", [[" "], [" = a = "]]),
    )
    yield "EnWik9", read("EnWik9", {"enwik9": "<a>\n\n b\n"}), ("text", [["<a>"], [""], [" b"]])
    tagged = [[["a", "b"], ["X", "Y"], ["P", "Q"]], [["c"], ["Z"], ["R"]]]
    content = "a X P\nb Y Q\n\nc Z R\n\n"
    yield "CoNLL2000", read("CoNLL2000", {"test.txt": content}, "test"), ("word pos_tag chunk_tag", tagged)
    files = {"en-ud-tag.v2.dev.txt": content.replace(" ", "\t")}
    yield "UDPOS", read("UDPOS", files, "valid"), ("word universal stanford", tagged)
    files = {"test/pos/1_9.txt": "good", "test/neg/2_1.txt": "bad"}
    yield "IMDB", read("IMDB", files, "test"), ("text label", [["good", ("int32", 1)], ["bad", ("int32", 0)]])
    asked = [
        {"question": "q", "answers": [{"text": "a", "answer_start": 4}]},
        {"question": "r", "answers": []},
    ]
    files = {"dev-v2.0.json": json.dumps({"data": [{"paragraphs": [{"context": "c", "qas": asked}]}]})}
    answers = [["c", "q", ["a"], ("uint32", [4])], ["c", "r", [""], ("uint32", [2**32 - 1])]]
    yield "SQuAD", read("SQuAD", files, "dev"), ("context question text answer_start", answers)

    translated = ("text translation", [["ja", "yes"]])
    files = {"validation/val.en": "yes\n", "validation/val.de": "ja\n"}
    yield "Multi30k", read("Multi30k", files, "valid", ["de", "en"]), translated
    for year, place, talks in [
        (16, "texts/de/en/de-en", "tst2013"),
        (17, "texts/DeEnItNlRo/DeEnItNlRo/DeEnItNlRo-DeEnItNlRo", "dev2010"),
    ]:
        files = {}
        for language, word in ("de", "ja"), ("en", "yes"):
            files[f"{place}/train.tags.de-en.{language}"] = f"<url>u</url>\n{word}\n<reviewer></reviewer>\n"
            files[f"{place}/IWSLT{year}.TED.{talks}.de-en.{language}.xml"] = (
                f'<mteval>\n<srcset>\n<doc>\n<seg id="1"> {word} &amp; </seg>\n</doc>\n</srcset>\n</mteval>\n'
            )
        yield f"IWSLT20{year}", read(f"IWSLT20{year}", files, "train"), translated
        yield f"IWSLT20{year}'s XML", read(f"IWSLT20{year}", files, "valid")[1], [["ja &", "yes &"]]


GROUPS = [vocab_cases, transform_cases, tokenizer_cases, sentence_piece_cases, file_cases, corpus_cases]


def failures(group, framework, folder):
    results = ((name, plain(actual), expected) for name, actual, expected in group(framework, folder))
    return [
        f"{name}: {actual!r}, not {expected!r}" for name, actual, expected in results if actual != expected
    ]


if __name__ == "__main__":
    import mindspore
    import mindspore.dataset

    found = [line for group in GROUPS for line in failures(group, mindspore, Path(sys.argv[1]))]
    sys.exit("\n".join(found) or None)
