import io

import pytest
from PIL import ExifTags, Image, PngImagePlugin

from mevedel_tui.resolver.images import load_image

SECRET = b"51.5007N"


def saved(kind, orientation=1, **options):
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif[ExifTags.Base.Artist], exif[ExifTags.Base.Orientation] = SECRET.decode(), orientation
    text.add_text("Comment", SECRET.decode())
    text.add(b"prIv", SECRET)
    file, picture = io.BytesIO(), Image.radial_gradient("L").resize((40, 20)).convert("RGB")
    notes = {"comment": SECRET, "xmp": SECRET, "icc_profile": SECRET}
    picture.save(file, kind, exif=exif, pnginfo=text, **notes, **options)
    return file.getvalue() + SECRET


def sent(data, kind):
    return load_image(data, f"image/{kind.lower()}", "a").uploads[0].data


def pixels(data):
    return Image.open(io.BytesIO(data)).convert("RGB").tobytes()


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "GIF"])
def test_only_the_picture_is_sent_and_no_pixel_changes(kind, progressive):
    data = saved(kind, progressive=progressive)
    assert SECRET not in sent(data, kind) and pixels(sent(data, kind)) == pixels(data)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP"])
def test_a_turned_picture_goes_upright_and_bare(kind):
    data = sent(saved(kind, orientation=6), kind)
    assert SECRET not in data and Image.open(io.BytesIO(data)).size == (20, 40)
