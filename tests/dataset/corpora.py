"""A miniature of each image corpus, in the layout of its download. It imports neither framework."""

import io
import json
from pathlib import Path

import numpy as np
from PIL import Image

WRITERS = {}


def pixels(number, shape=(4, 5, 3)):
    return ((np.arange(np.prod(shape)).reshape(shape) * 7 + number) % 251).astype(np.uint8)


def picture(number):
    """A PNG file, whatever its name will be, so that every decoder gives the same pixels."""
    file = io.BytesIO()
    Image.fromarray(pixels(number)).save(file, "PNG")
    return file.getvalue()


def write(folder, files):
    """Each value is bytes, text, or the number of a picture."""
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        data = picture(content) if isinstance(content, int) else content
        path.write_bytes(data.encode() if isinstance(data, str) else data)


def corpus(function):
    WRITERS[function.__name__] = function
    return function


def make(name, folder):
    write(folder, WRITERS[name](folder))
    return folder


def numbered(*names, start=0):
    return {name: number for number, name in enumerate(names, start)}


def lines(*rows):
    return "".join(f"{row}\n" for row in rows)


def mat(**variables):
    from scipy.io import savemat

    file = io.BytesIO()
    savemat(file, variables, do_compression=True)
    return file.getvalue()


def idx(array, code=8):
    return bytes([0, 0, code, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()


@corpus
def folders(_):
    return numbered(
        "cat/1.jpg",
        "cat/10.jpg",
        "cat/2.png",
        "Dog/a.jpg",
        "Dog/b.jpg",
        "Dog/c.jpg",
        "émeu/x.jpg",
        "émeu/y.png",
    )


@corpus
def emnist(_):
    files = {}
    for number, part in enumerate(["digits-train", "digits-test", "letters-train"]):
        files[f"emnist-{part}-images-idx3-ubyte"] = idx(pixels(number, (2, 28, 28)))
        files[f"emnist-{part}-labels-idx1-ubyte"] = idx(np.array([2 * number, 2 * number + 1], np.uint8))
    return files


@corpus
def qmnist(_):
    files = {}
    for number, part in enumerate(["qmnist-train", "qmnist-test", "xnist"]):
        labels = (np.arange(16).reshape(2, 8) * [1, 1, 1, 1, 1, 70000, 1, 1] + number).astype(">i4")
        files[f"{part}-images-idx3-ubyte"] = idx(pixels(number, (2, 28, 28)))
        files[f"{part}-labels-idx2-int"] = idx(labels, 12)
    return files


def voc_object(name, box, extra=""):
    sides = "".join(f"<{s}>{v}</{s}>" for s, v in zip(["xmin", "ymin", "xmax", "ymax"], box, strict=True))
    return f"<object>\n<name>{name}</name>{extra}\n<bndbox>{sides}</bndbox>\n</object>\n"


@corpus
def voc(_):
    head = voc_object("head", [7, 7, 8, 8]).replace("object", "part")
    objects = {
        "b": voc_object("person", [1, 2, 11, 22], "<truncated>1</truncated><difficult>0</difficult>" + head)
        + voc_object("car", [3.5, 4, 5, 6], "<difficult>1</difficult>"),
        "a": voc_object("dog", [5, 5, 6, 7]) + voc_object("bird", [1, 1, 2, 3]),
        "c": voc_object("zebra", [1, 1, 2, 3]),
    }
    return {
        **numbered(*(f"JPEGImages/{name}.jpg" for name in "abc")),
        **numbered("SegmentationClass/a.png", "SegmentationClass/b.png", start=10),
        **{f"Annotations/{name}.xml": f"<annotation>\n{xml}</annotation>\n" for name, xml in objects.items()},
        "ImageSets/Main/train.txt": lines(*"bac"),
        "ImageSets/Segmentation/train.txt": lines(*"ba"),
    }


@corpus
def coco(_):
    def document(annotations):
        images = [{"id": i, "file_name": f"{i}.jpg"} for i in (7, 3, 5)]
        categories = [
            {"id": 2, "name": "dog", "supercategory": "animal", "isthing": 1},
            {"id": 9, "name": "clouds", "supercategory": "sky", "isthing": 0},
        ]
        return json.dumps({"images": images, "annotations": annotations, "categories": categories}, indent=1)

    def thing(number, image, category, crowd, segmentation):
        return {
            "id": number,
            "image_id": image,
            "category_id": category,
            "iscrowd": crowd,
            "bbox": [number, 2.5, 3, 4],
            "area": 10 * number,
            "segmentation": segmentation,
            "keypoints": [number, 1, 2, 0, 0, 0],
            "num_keypoints": 1,
            "caption": f"café {number}",
        }

    things = [
        thing(1, 3, 2, 0, [[1, 2, 3, 4, 5, 6], [7, 8, 9, 10]]),
        thing(2, 7, 9, 0, [[1.5, 2, 3, 4]]),
        thing(3, 7, 2, 1, {"counts": [4, 10, 6], "size": [4, 5]}),
    ]
    panoptic = [{"image_id": 3, "segments_info": things[:1]}, {"image_id": 7, "segments_info": things[1:]}]
    return {
        "3.jpg": 3,
        "5.jpg": 5,
        "7.jpg": 7,
        "things.json": document(things),
        "pan.json": document(panoptic),
    }


@corpus
def celeba(_):
    return {
        **numbered("1.jpg", "2.png", "3.jpg"),
        "list_attr_celeba.txt": lines(
            3, "Bald Male Young ", "1.jpg -1  1  1", "2.png  1 -1 -1", "3.jpg -1 -1  1"
        ),
        "list_eval_partition.txt": lines("1.jpg 0", "2.png 1", "3.jpg 0"),
    }


@corpus
def manifest(folder):
    def entry(number, usage, *names):
        annotation = [{"type": "modelarts/image_classification", "name": name} for name in names]
        return json.dumps({"source": f"{folder}/{number}.jpg", "usage": usage, "annotation": annotation})

    entries = [
        entry(0, "TRAIN", "dog"),
        entry(1, "train", "fox", "cat"),
        entry(2, "EVAL", "ant"),
        entry(3, "train", "cat"),
        entry(4, "inference", "dog"),
    ]
    return {**numbered(*(f"{number}.jpg" for number in range(5))), "list.manifest": lines(*entries)}


@corpus
def caltech101(_):
    names = ["BACKGROUND_Google/image_0001", "Faces/image_0001", "ant/image_0001", "ant/image_0002"]
    outlines = ["Faces_2/annotation_0001", "ant/annotation_0001", "ant/annotation_0002"]
    return {
        **numbered(*(f"101_ObjectCategories/{name}.jpg" for name in names)),
        **{
            f"Annotations/{name}.mat": mat(obj_contour=np.arange(4.0 + 2 * i).reshape(2, -1) + 0.5)
            for i, name in enumerate(outlines)
        },
    }


@corpus
def caltech256(_):
    return numbered("001.ak47/001_0001.jpg", "001.ak47/001_0002.jpg", "003.backpack/003_0001.jpg")


@corpus
def cityscapes(_):
    files = {}
    shots = ["train/ulm/ulm_01_19", "train/bonn/bonn_00_19", "val/jena/jena_0_1", "test/kiel/kiel_0_1"]
    for number, shot in enumerate([*shots, "train_extra/trier/trier_0_1"]):
        files[f"leftImg8bit/{shot}_leftImg8bit.png"] = number
        for quality, base in [("gtFine", 10), ("gtCoarse", 50)]:
            start = f"{quality}/{shot}_{quality}_"
            for offset, ending in enumerate(["instanceIds.png", "labelIds.png", "color.png"]):
                files[start + ending] = base + 10 * offset + number
            files[start + "polygons.json"] = f'{{"imgHeight":{base + number},"objects":[]}}'
    return files


@corpus
def div2k(_):
    files = numbered("DIV2K_train_HR/0001.png", "DIV2K_train_HR/0002.png", "DIV2K_valid_HR/0801.png")
    kinds = ["bicubic/X2/{}x2", "unknown/X3/{}x3", "x8/{}x8", "mild/{}x4m", "difficult/{}x4d"]
    for number, (part, name) in enumerate([("train", "0001"), ("train", "0002"), ("valid", "0801")]):
        for place, kind in enumerate(kinds, 1):
            files[f"DIV2K_{part}_LR_{kind.format(name)}.png"] = 10 * place + number
    wild = ["train_LR_wild/0001x4w", "train_LR_wild/0002x4w", "valid_LR_wild/0801x4w"]
    return files | numbered(*(f"DIV2K_{name}.png" for name in wild), start=60)


@corpus
def flickr(_):
    captions = lines("b.jpg#0\tTwo dogs .", "b.jpg#1\tA café, #1 in town .", "a.jpg#0\tA man .")
    return {"images/a.jpg": 0, "images/b.jpg": 1, "captions.token": captions}


@corpus
def flowers102(_):
    return {
        **numbered(*(f"jpg/image_{i:05}.jpg" for i in range(1, 5)), start=1),
        **numbered(*(f"segmim/segmim_{i:05}.jpg" for i in range(1, 5)), start=11),
        "imagelabels.mat": mat(labels=np.array([[77, 1, 102, 5]], np.uint8)),
        "setid.mat": mat(trnid=np.array([[4, 2]], np.uint16), valid=np.uint16([[1]]), tstid=np.uint16([[3]])),
    }


@corpus
def food101(_):
    return {
        **numbered(
            "images/pho/1.jpg", "images/pho/2.jpg", "images/apple_pie/3.jpg", "images/apple_pie/4.jpg"
        ),
        "meta/train.txt": lines("pho/2", "apple_pie/3", "pho/1"),
        "meta/test.txt": lines("apple_pie/4"),
        "meta/classes.txt": lines("apple_pie", "pho"),
    }


@corpus
def kitti(_):
    images, labels = "data_object_image_2/{}/image_2/00000{}.png", "data_object_label_2/training/label_2/"
    return {
        **numbered(images.format("training", 0), images.format("training", 1), images.format("testing", 0)),
        labels + "000000.txt": lines(
            "Pedestrian 0.00 0 -0.20 712.5 143 810 307 1.75 0.5 1.25 1.5 1.25 8.5 0.25"
        ),
        labels + "000001.txt": lines(
            "Car 0.50 2 1.50 387 181 423 203 1.5 1.75 3.5 -16.5 2.25 58.5 1.5",
            "DontCare -1 -1 -10 503 169 590 190 -1 -1 -1 -1000 -1000 -1000 -10",
        ),
    }


@corpus
def lfw(_):
    shots = ["Al/Al_0001", "Al/Al_0002", "Bo_B/Bo_B_0001", "Cy/Cy_0001"]
    files = {}
    for number, folder in enumerate(["lfw", "lfw_funneled", "lfw-deepfunneled"]):
        files |= numbered(*(f"{folder}/{shot}.jpg" for shot in shots), start=10 * number)
    return files | {
        "lfw-names.txt": lines("Al\t2", "Bo_B\t1", "Cy\t1"),
        "people.txt": lines(2, 1, "Cy\t1", 2, "Al\t2", "Bo_B\t1"),
        "peopleDevTrain.txt": lines(2, "Cy\t1", "Al\t2"),
        "peopleDevTest.txt": lines(1, "Bo_B\t1"),
        "pairs.txt": lines("1\t1", "Al\t2\t1", "Al\t1\tBo_B\t1"),
        "pairsDevTrain.txt": lines(1, "Al\t1\t2", "Al\t2\tCy\t1"),
        "pairsDevTest.txt": lines(1, "Al\t1\t1", "Bo_B\t1\tCy\t1"),
    }


@corpus
def lsun(_):
    names = ["bedroom_train/1", "bedroom_train/2", "tower_train/1", "bedroom_val/1", "tower_val/1", "test/1"]
    return numbered(*(f"{name}.jpg" for name in names))


@corpus
def omniglot(_):
    seen = ["Greek/character01/1", "Greek/character01/2", "Greek/character02/1", "Latin/character01/1"]
    return numbered(
        *(f"images_background/{name}.png" for name in seen), "images_evaluation/Ge/character01/1.png"
    )


@corpus
def photo_tour(_):
    sheet = io.BytesIO()
    Image.fromarray(pixels(0, (1024, 1024))).save(sheet, "BMP")
    return {
        "liberty/patches0000.bmp": sheet.getvalue(),
        "liberty/info.txt": lines(*(f"{i // 2} 0" for i in range(256))),
        "liberty/m50_100000_100000_0.txt": lines("0 0 0 1 0 0 0", "17 8 0 255 127 0 0"),
    }


@corpus
def places365(_):
    files = {
        "categories_places365.txt": lines("/a/airfield 0", "/b/bar 1", "/c/cave/indoor 2"),
        "places365_train_standard.txt": lines("/c/cave/indoor/1.jpg 2", "/a/airfield/1.jpg 0"),
        "places365_train_challenge.txt": lines("/b/bar/1.jpg 1"),
        "places365_val.txt": lines("val_1.jpg 1"),
    }
    for start, size in [(0, "256"), (10, "large")]:
        names = [f"data_{size}_standard/a/airfield/1", f"data_{size}_standard/c/cave/indoor/1"]
        names += [f"data_{size}_challenge/b/bar/1", f"val_{size}/val_1"]
        files |= numbered(*(f"{name}.jpg" for name in names), start=start)
    return files


@corpus
def rendered_sst2(_):
    names = ["train/negative/0", "train/positive/0", "valid/negative/0", "valid/positive/0"]
    return numbered(*(f"{name}.png" for name in [*names, "test/negative/0", "test/positive/0"]))


@corpus
def sbd(_):
    from scipy.sparse import csc_matrix

    files = {"train.txt": lines("b"), "val.txt": lines("a"), "train_noval.txt": lines("b", "a")}
    for number, name in enumerate("ab"):
        edges = np.empty((20, 1), object)
        for kind in range(20):
            edges[kind, 0] = csc_matrix(pixels(number + kind, (4, 5)) % 3 == 0)
        truth = {"Boundaries": edges, "Segmentation": pixels(number, (4, 5)) % 21}
        files |= {f"img/{name}.jpg": number, f"cls/{name}.mat": mat(GTcls=truth)}
    return files


@corpus
def sbu(_):
    urls = [f"http://static.flickr.com/{name}.jpg" for name in ("27/43_b0", "11/22_gone", "10/21_aa")]
    return {
        **numbered("sbu_images/m_27_43_b0.jpg", "sbu_images/m_10_21_aa.jpg"),
        "SBU_captioned_photo_dataset_urls.txt": lines(*urls),
        "SBU_captioned_photo_dataset_captions.txt": lines("A chair.", "A dead link", "A café"),
    }


@corpus
def semeion(_):
    def row(label):
        return "".join(f"{v}.0000 " for v in pixels(label, (256,)) % 2) + "".join(
            f"{int(digit == label)} " for digit in range(10)
        )

    return {"semeion.data": lines(row(3), row(0), row(9))}


@corpus
def stl10(_):
    def images(*numbers):
        return b"".join(pixels(number, (96, 96, 3)).T.tobytes() for number in numbers)

    return {
        "train_X.bin": images(0, 1),
        "train_y.bin": bytes([10, 1]),
        "test_X.bin": images(2),
        "test_y.bin": bytes([4]),
        "unlabeled_X.bin": images(3),
    }


@corpus
def sun397(_):
    return {
        **numbered("a/abbey/sun_a.jpg", "a/abbey/sun_b.jpg", "b/bar/indoor/sun_c.jpg"),
        "ClassName.txt": lines("/b/bar/indoor", "/a/abbey"),
    }


@corpus
def svhn(_):
    def part(*labels):
        images = np.stack([pixels(label, (32, 32, 3)) for label in labels], -1)
        return mat(X=images, y=np.array(labels, np.uint8)[:, None])

    return {"train_32x32.mat": part(10, 1), "test_32x32.mat": part(2, 3), "extra_32x32.mat": part(4, 5)}


@corpus
def usps(_):
    def row(label):
        values = [-1, 1, 0, *np.linspace(-0.9, 0.9, 253) * label / 10]
        return f"{label} " + "".join(f"{place}:{value:.6f} " for place, value in enumerate(values, 1))

    return {"usps": lines(row(7), row(1), row(10)), "usps.t": lines(row(2), row(3))}


@corpus
def wider_face(_):
    # One image for each event, since MindSpore takes an event's images in the order of the disk.
    faces = ["2--Dance/b.jpg", 2, "1 2 3 4 2 1 0 1 2 0 ", "5 6 7 8 0 0 1 0 0 1 "]
    faces += ["1--Fair/none.jpg", 0, "0 0 0 0 0 0 0 0 0 0 ", "0--Parade/a.jpg", 1, "9 9 9 9 1 0 0 0 1 0 "]
    names = ["train/images/0--Parade/a", "train/images/1--Fair/none", "train/images/2--Dance/b"]
    return {
        **numbered(
            *(f"WIDER_{n}.jpg" for n in [*names, "val/images/0--Parade/v", "test/images/0--Parade/t"])
        ),
        "wider_face_split/wider_face_train_bbx_gt.txt": lines(*faces),
        "wider_face_split/wider_face_val_bbx_gt.txt": lines("0--Parade/v.jpg", 1, "4 3 2 1 0 0 0 0 0 0 "),
        "wider_face_split/wider_face_test_filelist.txt": lines("0--Parade/t.jpg"),
    }
