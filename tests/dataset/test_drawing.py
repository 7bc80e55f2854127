import numpy as np
import pytest
from PIL import Image, ImageShow

from ascus.dataset.utils import imshow_det_bbox

IMAGE = np.broadcast_to(np.uint8([10, 20, 30])[:, None, None], (3, 60, 70))
BOX, LABEL = np.float32([[10, 30, 20, 15]]), np.uint32([[1]])


def drawn(boxes=BOX, labels=LABEL, **options):
    return imshow_det_bbox(IMAGE, boxes, labels, **{"show": False, **options})


def test_a_box_its_label_and_a_mask(tmp_path):
    mask = np.zeros((1, 60, 70), bool)
    mask[0, 55:] = True
    colours = {"bbox_color": (1, 2, 3), "text_color": (250, 0, 0), "mask_color": (100, 200, 50)}
    result = drawn(segm=mask, thickness=1, out_file=tmp_path / "a.png", **colours)
    rows, columns = np.nonzero((result == (1, 2, 3)).all(-1))
    assert (rows.min(), rows.max(), columns.min(), columns.max(), len(rows)) == (30, 45, 10, 30, 70)
    assert result[35, 20].tolist() == [30, 20, 10]
    assert result[57, 20].tolist() == [65, 110, 30]
    assert result[:30, :, 0].max() > 200
    np.testing.assert_array_equal(np.array(Image.open(tmp_path / "a.png")), result[..., ::-1])


def test_low_scores_are_left_out():
    boxes = np.float32([[10, 30, 20, 15, 0.75], [40, 40, 9, 9, 0.5]])
    np.testing.assert_array_equal(drawn(boxes, np.uint32([[1], [2]]), score_threshold=0.5), drawn(boxes[:1]))


def test_channels_may_come_last():
    np.testing.assert_array_equal(imshow_det_bbox(IMAGE.transpose(1, 2, 0), BOX, LABEL, show=False), drawn())


def test_class_names():
    named = drawn(class_names=["cat", "dog"])
    np.testing.assert_array_equal(named, drawn(class_names={1: "dog"}))
    assert (named != drawn()).any()


def test_showing(monkeypatch):
    shown = []
    monkeypatch.setattr(ImageShow, "show", lambda image, title: shown.append((image.size, title)))
    drawn(show=True, win_name="boxes")
    assert shown == [((70, 60), "boxes")]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"boxes": BOX[0]}, "bboxes"),
        ({"labels": LABEL[0]}, "labels"),
        ({"segm": np.zeros((1, 2, 2))}, "segm"),
        ({"score_threshold": 0.5}, "score_threshold"),
        ({"bbox_color": (1, 2)}, "bbox_color"),
    ],
)
def test_bad_arguments(options, cause):
    with pytest.raises(ValueError, match=cause):
        drawn(**options)
