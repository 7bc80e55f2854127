"""Each image corpus against the rows that MindSpore gives, also when its files are saved or damaged."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ascus import dataset as ds
from tests.conftest import ROOT
from tests.dataset import corpora
from tests.dataset.corpus_cases import CASES, SAMPLINGS, corpus_of, described, sampled, source_of
from tests.dataset.helpers import arrays, values

ROWS = json.loads(Path(__file__).with_name("corpus_rows.json").read_text())
TEXT_SUFFIXES = {".txt", ".json", ".xml", ".token", ".manifest", ".data", ".t", ""}


@pytest.fixture
def make(tmp_path):
    def write(name):
        if name in ("caltech101", "flowers102", "sbd", "svhn"):
            pytest.importorskip("scipy.io")
        return corpora.make(name, tmp_path / name)

    return write


@pytest.mark.parametrize("case", CASES)
def test_rows(make, case):
    """They stay the same when serialised, and once Windows and macOS have been through the folder."""
    folder = make(corpus_of(case))
    assert described(source_of(ds, folder.parent, case)) == ROWS[case]
    assert described(ds.deserialize(ds.serialize(source_of(ds, folder.parent, case)))) == ROWS[case]
    texts = {}
    for path in [folder, *folder.rglob("*")]:
        if path.is_dir():
            corpora.write(
                path, dict.fromkeys([".DS_Store", "Thumbs.db", "._a.jpg", "__MACOSX/a.jpg"], "litter")
            )
        elif path.suffix in TEXT_SUFFIXES and not any(word in path.name for word in ("idx", "polygons")):
            texts[path] = path.read_text()
    for encoding in ("utf-8-sig", "utf-16"):
        for path, text in texts.items():
            path.write_bytes((text + "\n").replace("\n", "\r\n").encode(encoding))
        assert described(source_of(ds, folder.parent, case)) == ROWS[case]


@pytest.mark.parametrize("sampling", SAMPLINGS)
def test_seeded_samplers(make, sampling):
    assert sampled(ds, make("folders").parent, sampling) == ROWS[sampling]


def test_the_rows_are_mindspores(mindspore_python, tmp_path):
    command = [mindspore_python, "-m", "tests.dataset.corpus_cases"]
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    result = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, check=True, timeout=600
    )
    assert json.loads(result.stdout) == ROWS


@pytest.mark.parametrize(
    ("case", "classes"),
    [
        ("ImageFolder", {"Dog": 0, "cat": 1, "émeu": 2}),
        ("VOC Detection", {"bird": 0, "car": 1, "dog": 2, "person": 3, "zebra": 4}),
        ("Coco things.json Detection", {"dog": [2], "clouds": [9]}),
        ("Coco pan.json Panoptic", {"dog": [2, 1], "clouds": [9, 0]}),
        ("Manifest", {"cat": 0, "dog": 1, "fox": 2}),
        ("RenderedSST2", {"negative": 0, "positive": 1}),
    ],
)
def test_classes(make, case, classes):
    data = source_of(ds, make(corpus_of(case)).parent, case)
    assert (data.get_class_indexing(), data.num_classes()) == (classes, len(classes))


def test_flower_names(make):
    names = ds.Flowers102Dataset(make("flowers102")).get_class_indexing()
    assert (len(names), names["pink primrose"], names["rose"], names["blackberry lily"]) == (102, 0, 73, 101)


@pytest.mark.parametrize(
    ("case", "name", "old", "new", "cause"),
    [
        ("VOC Detection", "Annotations/a.xml", "</annotation>", "", "no element found"),
        ("VOC Detection", "Annotations/a.xml", "<xmax>6", "<xmax>4", "0 <= min < max"),
        ("VOC Detection", "Annotations/a.xml", "<xmax>6", "<xmax>6,5", "'6,5'"),
        ("VOC Detection", "Annotations/a.xml", "<name>dog</name>", "", "no <name>"),
        ("Coco things.json Detection", "things.json", '"iscrowd"', '"crowd"', "'iscrowd' is missing"),
        ("Coco things.json Detection", "things.json", "2.5,", "", "four numbers"),
        ("Coco things.json Detection", "things.json", "}", "", "line"),
        ("Manifest", "list.manifest", '"source"', '"path"', "line 1 .*'source' is missing"),
        ("Manifest", "list.manifest", '"TRAIN"', '"training"', "line 1 .*'training'"),
        ("Manifest", "list.manifest", '"fox"', "null", "line 2 .*needs a name"),
        ("Coco things.json Detection", "things.json", "2.5,", "NaN,", "four numbers"),
        ("CelebA", "list_attr_celeba.txt", "3.jpg -1 -1  1\n", "", "counts 3 images, but 2"),
        ("CelebA", "list_attr_celeba.txt", "2.png  1", "2.png", "line 4 .*expected 4 fields"),
        ("CelebA usage=train", "list_eval_partition.txt", "2.png 1\n", "", "'2.png' is missing"),
        ("Flickr captions.token", "captions.token", "#1\t", ",", "line 2 "),
        ("KITTI", "data_object_label_2/training/label_2/000001.txt", "0.50", "0,50", "line 1 .*'0,50'"),
        ("LFW pairs", "pairsDevTest.txt", "Al\t1\t1", "Al\t1", "line 2 .*3 or 4 fields"),
        ("SBU", "SBU_captioned_photo_dataset_captions.txt", "A chair.\n", "", "3 lines.* 2"),
        ("Semeion", "semeion.data", "1.0000", "2.0000", "line 1 .*0 or 1"),
        ("USPS test", "usps.t", "2:1.0", "2:9.0", "line 1 .*-1 to 1"),
        (
            "WIDERFace train",
            "wider_face_split/wider_face_train_bbx_gt.txt",
            "a.jpg\n1",
            "a.jpg\n2",
            "truncated",
        ),
    ],
)
def test_a_malformed_file_is_named(make, case, name, old, new, cause):
    folder = make(corpus_of(case))
    (folder / name).write_text((folder / name).read_text().replace(old, new, 1))
    with pytest.raises(RuntimeError, match=cause) as error:
        values(source_of(ds, folder.parent, case))
    assert name in str(error.value)


@pytest.mark.parametrize("damage", [os.remove, lambda path: os.truncate(path, os.path.getsize(path) // 2)])
@pytest.mark.parametrize(
    ("case", "name"),
    [
        ("VOC decode=True extra_metadata=True", "SegmentationClass/a.png"),
        ("Caltech101 all", "Annotations/ant/annotation_0002.mat"),
        ("Flowers102", "setid.mat"),
        ("SB", "cls/a.mat"),
        ("STL10", "test_X.bin"),
        ("STL10", "train_y.bin"),
        ("SVHN", "extra_32x32.mat"),
    ],
)
def test_a_missing_or_truncated_file_is_named(make, case, name, damage):
    folder = make(corpus_of(case))
    damage(folder / name)
    with pytest.raises(RuntimeError, match=name):
        values(source_of(ds, folder.parent, case))


@pytest.mark.parametrize("name", sorted({corpus_of(case) for case in CASES}))
def test_a_folder_without_the_corpus_is_named(make, name):
    folder = make(name)
    data = source_of(ds, folder.parent, next(case for case in CASES if corpus_of(case) == name))
    shutil.rmtree(folder)
    folder.mkdir()
    with pytest.raises(RuntimeError, match=str(folder)):
        len(data)


def test_matlab_files_say_what_they_need(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy.io", None)
    with pytest.raises(ImportError, match="pip install scipy"):
        len(ds.SVHNDataset(tmp_path))


def test_voc_as_people_make_it(make):
    folder = make("voc")
    (folder / "JPEGImages/a.jpg").rename(folder / "JPEGImages/照片 1.PNG")
    xml = f"<annotation>{corpora.voc_object('猫', [0, 0, 2, 3])}</annotation>"
    corpora.write(
        folder,
        {
            "Annotations/照片 1.xml": xml,
            "ImageSets/Main/mine.txt": "b\n照片 1",
            "Annotations/b.xml": "<annotation/>",
        },
    )
    data = ds.VOCDataset(folder, "Detection", "mine", extra_metadata=True)
    assert data.get_col_names()[-1] == "truncate"
    rows = described(data.rename("_meta-filename", "name"))[1:]
    assert rows == ["file0 [[0.0, 0.0, 2.0, 3.0]] [[0]] [[0]] [[0]] 照片 1"]


def test_coco_with_packed_run_lengths_and_an_absolute_path(make):
    folder = make("coco")
    # 4; 40 is 8 + 32 in two groups; 6; then 37 and 7 as changes of -3 and 1.
    annotation = {"image_id": 1, "iscrowd": 1, "segmentation": {"counts": "4X16M1"}}
    document = {"images": [{"id": 1, "file_name": str(folder / "5.jpg")}], "annotations": [annotation]}
    corpora.write(folder, {"stuff.json": json.dumps(document), "other/.keep": ""})
    data = ds.CocoDataset(folder / "other", folder / "stuff.json", "Stuff")
    assert described(data)[1:] == ["file5 [[4.0, 40.0, 6.0, 37.0, 7.0]] [[1]]"]


def test_both_parts_of_lsun_share_their_labels(make):
    assert values(ds.LSUNDataset(make("lsun"), shuffle=False)) == [0, 0, 0, 1, 1]


def test_both_parts_of_wider_face(make):
    data = ds.WIDERFaceDataset(make("wider_face"), shuffle=False)
    assert described(data) == ROWS["WIDERFace train"] + ROWS["WIDERFace valid"][1:]


def test_classes_that_are_text_can_be_sampled(make):
    assert values(ds.Food101Dataset(make("food101"), sampler=ds.PKSampler(1))) == ["apple_pie", "pho"]


def test_classes_are_sampled_among_a_childs_rows(make):
    data = ds.ImageFolderDataset(make("folders"), sampler=ds.SequentialSampler(3))
    data.add_sampler(ds.PKSampler(2))
    assert (len(data), [int(label) for _, label in arrays(data)]) == (4, [1, 1, 2, 2])


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ("VOCDataset", {"task": "Action"}, "task"),
        ("VOCDataset", {"class_indexing": {"a": 1}}, "only for the task"),
        ("VOCDataset", {"usage": "none"}, "none.txt"),
        ("CocoDataset", {"annotation_file": "none.json"}, "none.json"),
        ("CityscapesDataset", {"usage": "train_extra"}, "usage"),
        ("DIV2KDataset", {"downgrade": "mild"}, "scale must be one of 4"),
        ("LSUNDataset", {"classes": ["garden"]}, "garden"),
        ("PhotoTourDataset", {"name": "pisa"}, "pisa"),
    ],
)
def test_bad_arguments(tmp_path, source, options, cause):
    with pytest.raises(ValueError, match=cause):
        getattr(ds, source)(tmp_path, **options)
