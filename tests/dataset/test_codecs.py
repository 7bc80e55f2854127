import io
import os
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

import ascus
from ascus import dataset as ds
from ascus.dataset import vision as v
from tests.dataset.helpers import arrays
from tests.dataset.images import assert_near, assert_same, called, encoded, mapped, photo, pillow_rgb

PHOTO = photo(75, 107)
PICTURE = Image.fromarray(PHOTO)
JPEGS = {
    "4:2:0": encoded(PHOTO, "JPEG"),
    "4:2:2": encoded(PHOTO, "JPEG", subsampling=1),
    "4:4:4": encoded(PHOTO, "JPEG", subsampling=0),
    "progressive": encoded(PHOTO, "JPEG", progressive=True),
    "restarts": encoded(PHOTO, "JPEG", restart_marker_blocks=3),
    "grey": encoded(PICTURE.convert("L"), "JPEG"),
    "CMYK": encoded(PICTURE.convert("CMYK"), "JPEG"),
    "padded": np.append(encoded(PHOTO, "JPEG"), np.zeros(9, np.uint8)),
}
LOSSLESS = {
    f"{mode} {kind}": encoded(PICTURE.convert(mode), kind)
    for kind, modes in {
        "PNG": "RGB RGBA L LA P 1",
        "BMP": "RGB RGBA L P 1",
        "TIFF": "RGB L CMYK",
        "GIF": "P",
        "PPM": "RGB",
    }.items()
    for mode in modes.split()
} | {"4-bit PNG": encoded(PICTURE.quantize(16), "PNG", bits=4, transparency=3)}
FILES = JPEGS | LOSSLESS


@pytest.fixture(params=[called, mapped])
def run(request):
    return request.param


def png_file(width, height, depth, colour_type, rows, interlaced=False):
    """Pillow writes neither 16-bit colour nor interlaced files."""

    def chunk(name, body):
        return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))

    header = struct.pack(">2I5B", width, height, depth, colour_type, 0, 0, interlaced)
    pixels = zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows))
    data = b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")
    return np.frombuffer(data, np.uint8)


def patched(data, offset, layout, *values):
    result = data.copy()
    struct.pack_into(layout, result, offset, *values)
    return result


@pytest.mark.parametrize("name", FILES)
def test_every_kind_of_file_decodes_to_rgb(run, name):
    assert_near(run(v.Decode(), FILES[name]), pillow_rgb(FILES[name]), 1 if name in JPEGS else 0)


def test_sixteen_bits(tmp_path):
    deep = PHOTO.astype(np.uint16) * 256 + 77
    colour = png_file(107, 75, 16, 2, deep.astype(">u2"))
    assert_same(v.Decode()(colour), PHOTO)
    for kind in ("PNG", "TIFF"):
        assert_same(v.Decode()(encoded(deep[..., 0], kind)), PHOTO[..., [0, 0, 0]])
    colour.tofile(tmp_path / "deep.png")
    assert_same(v.read_image(str(tmp_path / "deep.png")), deep)


def test_an_interlaced_png():
    passes = [
        (0, 8, 0, 8),
        (0, 8, 4, 8),
        (4, 8, 0, 4),
        (0, 4, 2, 4),
        (2, 4, 0, 2),
        (0, 2, 1, 2),
        (1, 2, 0, 1),
    ]
    rows = [row for top, down, left, across in passes for row in PHOTO[top::down, left::across]]
    assert_same(v.Decode()(png_file(107, 75, 8, 2, rows, interlaced=True)), PHOTO)


def test_a_bmp_stored_from_the_top():
    assert_same(v.Decode()(patched(FILES["RGB BMP"], 22, "<i", -75)), PHOTO[::-1])


def test_bytes_and_pillow_images():
    data = FILES["RGB PNG"].tobytes()
    assert_same(v.Decode()(data), PHOTO)
    assert_same(mapped(v.Decode(), np.array(data)), PHOTO)
    assert v.Decode(to_pil=True)(data) == PICTURE
    expected = np.array(PICTURE.resize((20, 10), Image.Resampling.BILINEAR))
    assert_same(mapped([v.Decode(to_pil=True), v.Resize((10, 20))], FILES["RGB PNG"]), expected)


def test_a_jpeg_that_lacks_only_its_end_marker_is_whole():
    assert_same(v.Decode()(JPEGS["4:2:0"][:-2]), v.Decode()(JPEGS["4:2:0"]))


def augmented(data, *maps):
    ds.config.set_seed(3)
    rows = ds.GeneratorDataset([data] * 40, "image", shuffle=False)
    for transforms in maps:
        rows = rows.map(transforms)
    return [image for (image,) in arrays(rows)]


def apart(data):
    """A function between two transforms keeps them from fusing."""
    return data


@pytest.mark.parametrize("name", [*JPEGS, "P PNG", "RGB TIFF"])
def test_decoding_only_a_region_gives_the_same_pixels(name):
    for cut in (v.RandomResizedCrop(16, (0.001, 1)), v.RandomCrop((9, 30), 4), v.RandomCrop(1)):
        expected = augmented(FILES[name], [v.Decode(), apart, cut])
        assert len({image.tobytes() for image in expected}) > 20
        assert_same(augmented(FILES[name], [v.Decode(), cut]), expected)
    assert_same(
        augmented(FILES[name], v.RandomCropDecodeResize(16)),
        augmented(FILES[name], [v.Decode(), apart, v.RandomResizedCrop(16)]),
    )


def test_fusing_across_maps_keeps_the_draws():
    cut = v.RandomResizedCrop(16)
    assert_same(
        augmented(JPEGS["4:2:0"], v.Decode(), cut), augmented(JPEGS["4:2:0"], [v.Decode(), apart], cut)
    )


def test_a_decoder_does_not_fuse_with_a_cut_of_another_column():
    rows = ds.GeneratorDataset([(FILES["RGB PNG"], PHOTO)], ["file", "image"])
    [(decoded, cropped)] = arrays(rows.map(v.Decode(), "file").map(v.Crop((0, 0), 5), "image"))
    assert_same(decoded, PHOTO)
    assert_same(cropped, PHOTO[:5, :5])


FRAME = JPEGS["4:2:0"].tobytes().index(b"\xff\xc0")
BAD = {
    "empty": (np.zeros(0, np.uint8), "is empty"),
    "web page": (np.frombuffer(b"<html>Not found</html>", np.uint8), "not an image.*<html>"),
    "half a JPEG": (JPEGS["4:2:0"][:1500], "JPEG is corrupt: the file is truncated"),
    "half a progressive JPEG": (JPEGS["progressive"][:1500], "JPEG is corrupt: the file is truncated"),
    "a JPEG's header": (JPEGS["4:2:0"][:100], "JPEG is corrupt: the file is truncated"),
    "half a PNG": (FILES["RGB PNG"][:1500], "PNG is corrupt: the file is truncated"),
    "half a BMP": (FILES["RGB BMP"][:1500], "BMP is corrupt: the file is truncated"),
    "half a TIFF": (FILES["RGB TIFF"][:1500], "cannot be decoded.*truncated"),
    "damaged PNG": (patched(FILES["RGB PNG"], 500, "I", 0), "PNG is corrupt"),
    "12-bit JPEG": (patched(JPEGS["4:2:0"], FRAME + 4, "B", 12), "precision 12"),
    "huge JPEG": (patched(JPEGS["4:2:0"], FRAME + 5, ">2H", 60000, 60000), "too large.*60000x60000"),
    "huge PNG": (png_file(900_000, 900_000, 8, 2, PHOTO), "too large"),
    "huge BMP": (patched(FILES["RGB BMP"], 18, "<2i", 2**31 - 1, -(2**31)), "too large"),
    "BMP of no width": (patched(FILES["RGB BMP"], 18, "<i", -3), "corrupt"),
}


@pytest.mark.parametrize("name", BAD)
def test_bad_files_name_their_fault(run, name):
    data, message = BAD[name]
    for transform in (v.Decode(), v.RandomCropDecodeResize(4, (0.01, 0.01))):
        with pytest.raises(RuntimeError, match=message):
            run(transform, data)


def test_a_corrupt_sample_names_its_file(tmp_path):
    (tmp_path / "cats").mkdir()
    BAD["half a JPEG"][0].tofile(tmp_path / "cats/tom.jpg")
    rows = ds.ImageFolderDataset(str(tmp_path)).map(v.Decode()).map(v.CenterCrop(8))
    with pytest.raises(RuntimeError, match=r"truncated.*cats/tom\.jpg"):
        list(rows)


def test_decoding_twice_says_so():
    with pytest.raises(RuntimeError, match="already decoded"):
        mapped(v.Decode(), PHOTO)
    with pytest.raises(TypeError, match="expected an encoded image"):
        v.Decode()(PHOTO)


@pytest.mark.parametrize("name", ["4:2:0", "progressive", "restarts", "CMYK", "P PNG", "P BMP", "1 BMP"])
def test_damage_anywhere_gives_an_image_or_an_error(name):
    random = np.random.default_rng(0)
    outcomes = set()
    for attempt in range(120):
        data = FILES[name].copy()
        reach = [60, 700, len(data)][attempt % 3]
        data[random.integers(3, min(reach, len(data)), 2)] = random.integers(0, 256, 2)
        try:
            outcomes.add(v.RandomCropDecodeResize(8)(data).shape)
        except RuntimeError as error:
            assert str(error).startswith("RandomCropDecodeResize: the ")
            outcomes.add("error")
    assert outcomes <= {(8, 8, 3), "error"}
    assert "error" in outcomes


@pytest.mark.parametrize("image", [PHOTO, PHOTO[..., :1], PHOTO[..., 0]], ids=["RGB", "grey", "2-D"])
def test_writing_and_reading(tmp_path, image):
    path = str(tmp_path / "图像")
    v.write_png(path, image)
    assert_same(v.read_image(path), np.atleast_3d(image))
    assert_same(v.read_file(path), v.encode_png(ascus.Tensor(image)))
    assert_same(np.array(Image.open(path)), image.squeeze())
    v.write_jpeg(path, image, 90)
    assert_same(v.read_file(path), v.encode_jpeg(image, 90))
    assert_near(pillow_rgb(v.read_file(path)), pillow_rgb(encoded(image.squeeze(), "JPEG", quality=90)), 1)
    v.write_file(path, np.uint8([1, 2, 0]))
    assert (tmp_path / "图像").read_bytes() == b"\1\2\0"


def test_settings_change_the_size():
    assert len(v.encode_jpeg(PHOTO, 10)) < len(v.encode_jpeg(PHOTO, 95))
    assert len(v.encode_png(PHOTO, 9)) < PHOTO.size < len(v.encode_png(PHOTO, 0))


def test_read_modes(tmp_path):
    path, grey = str(tmp_path / "image.png"), np.array(PICTURE.convert("L"))[..., None]
    PICTURE.save(path)
    assert_near(v.read_image(path, v.ImageReadMode.GRAYSCALE), grey, 1)
    PICTURE.convert("L").save(path)
    assert_same(v.read_image(path), grey)
    assert_same(v.read_image(path, v.ImageReadMode.COLOR), grey.repeat(3, 2))


def test_read_image_turns_a_photograph_upright(tmp_path):
    exif, path = Image.Exif(), str(tmp_path / "turned.jpg")
    exif[0x112] = 6
    PICTURE.save(path, exif=exif)
    stored = v.read_image(path)
    assert stored.shape == PHOTO.shape
    assert_same(v.read_image(path, v.ImageReadMode.COLOR), np.rot90(stored, -1))


def test_measuring():
    for image, channels in [(PHOTO, 3), (PHOTO[..., 0], 1), (PICTURE.convert("RGBA"), 4)]:
        assert (v.get_image_size(image), v.get_image_num_channels(image)) == ([75, 107], channels)
    with pytest.raises(TypeError, match="BytesIO"):
        v.get_image_size(io.BytesIO())
    with pytest.raises(RuntimeError, match="two dimensions"):
        v.get_image_num_channels(np.zeros(3))


def test_bad_paths_and_images(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "notes.jpg").write_text("hello")
    for call, message in [
        (lambda: v.read_file(str(tmp_path / "absent")), "absent.*No such file"),
        (lambda: v.read_file(str(tmp_path / "pipe")), "not a regular file"),
        (lambda: v.read_image(str(tmp_path / "notes.jpg")), "notes.jpg.*not an image"),
        (lambda: v.write_png(str(tmp_path / "absent/a.png"), PHOTO), "No such file"),
        (lambda: v.write_file(str(tmp_path / "a"), PHOTO), "one-dimensional"),
        (lambda: v.write_jpeg(str(tmp_path / "notes.jpg"), PHOTO / 2), "uint8"),
        (lambda: v.encode_png(PHOTO[..., :2]), "1 or 3 channels"),
        (lambda: v.encode_jpeg(PHOTO, 0), "quality must be from 1 to 100"),
        (lambda: v.encode_jpeg(np.zeros((1, 70000), np.uint8)), "cannot write a JPEG"),
    ]:
        with pytest.raises(RuntimeError, match=message):
            call()
    assert (tmp_path / "notes.jpg").read_text() == "hello"


def test_older_spellings():
    from mindspore.dataset.vision import c_transforms, py_transforms

    assert_same(c_transforms.Decode(True)(FILES["RGB PNG"]), PHOTO)
    with pytest.raises(ValueError, match="rgb must be True"):
        c_transforms.Decode(rgb=False)
    assert py_transforms.Decode()(FILES["RGB PNG"]) == PICTURE
    steps = [py_transforms.Decode(), py_transforms.Resize((4, 3)), py_transforms.HWC2CHW()]
    small = np.float32(PICTURE.resize((3, 4), Image.Resampling.BILINEAR))
    result = mapped([*steps, py_transforms.Normalize([1, 2, 3], [2, 2, 2])], FILES["RGB PNG"])
    assert_same(result, ((small - np.float32([1, 2, 3])) / 2).transpose(2, 0, 1))
