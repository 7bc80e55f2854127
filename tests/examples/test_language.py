"""The examples that read and write. They all need published weights."""

from pathlib import Path

import pytest

import verse
from ascus import Tensor
from common import texts

FORTUNES = Path("/usr/share/games/fortunes")


@pytest.fixture
def sayings(tmp_path):
    """A file of lines about computers, and one of lines of verse."""
    if not (FORTUNES / "songs-poems").exists():
        pytest.skip("needs the package fortunes")
    (folder := tmp_path / "sayings").mkdir()
    for name in ("computers", "songs-poems"):
        entries = (FORTUNES / name).read_text().split("\n%\n")[:700]
        (folder / name).write_text("\n".join(" ".join(entry.split()) for entry in entries))
    return folder


def test_an_lstm_learns_from_mindrecord(example, hub, sayings):
    assert example("sentiment", "--data", sayings).figure("Test accuracy:") > 75


def test_bert_is_fine_tuned(example, hub, sayings, tmp_path):
    assert "Test accuracy:" in example("bert_classifier", "--data", sayings)
    assert (tmp_path / "output/bert_classifier.ckpt").stat().st_size > 4e8


def test_bert_fills_a_gap(example, hub):
    assert example("fill_mask").startswith("oslo")


def test_bert_gets_better_at_verse(example, hub, sayings):
    output = example("verse")
    assert output.figure("before,") < output.figure("verses:") / 2


def test_the_causal_bert_cannot_see_the_words_to_come(hub):
    network = verse.CausalBert("sentence-transformers/all-MiniLM-L6-v2", 103)
    one, other = network(Tensor([[101, 2000, 2001, 2002], [101, 2000, 3001, 3002]])).asnumpy()
    assert (abs(one - other).max(-1) > 1e-4).tolist() == [False, False, True, True]


def test_a_question_is_answered(example, hub, tmp_path):
    (tmp_path / "notes.txt").write_text(
        "The ferry leaves from the northern pier at seven.\n\nThe museum is closed on Mondays.\n\n"
        "The lighthouse was built in 1874, of grey granite."
    )
    assert "Answer: 1874\n" in example("answer", "When was the lighthouse built?", "--data", tmp_path)


def test_gpt2_goes_on_with_a_text(example, hub):
    assert example("gpt2", "Monday, Tuesday, Wednesday,").startswith(
        "Monday, Tuesday, Wednesday, Thursday, Friday"
    )


def test_a_class_is_a_folder_or_a_file(tmp_path):
    for name in ("folders/bad", "folders/good", "files"):
        (tmp_path / name).mkdir(parents=True)
    for name in ("bad", "good"):
        (tmp_path / f"folders/{name}/1.txt").write_text(f"so {name}", "utf-8-sig")
        (tmp_path / f"files/{name}").write_bytes(f"so {name}\r\n\r\n".encode())
    for layout in ("folders", "files"):
        found, labels, classes = texts.load(tmp_path / layout)
        assert sorted(found) == ["so bad", "so good"] and found == [
            f"so {classes[label]}" for label in labels
        ]
