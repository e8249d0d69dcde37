import io
import random
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

import pytest
from msgspec.structs import replace
from PIL import Image

from mevedel_tui.resolver import images, media, pdfs
from mevedel_tui.resolver.errors import MediaError
from mevedel_tui.resolver.media import load_media, media_type
from mevedel_tui.values.model import MediaLimits

SEES = MediaLimits("seer")
READS_PDF = replace(SEES, pdf=True)
TEXT_ONLY = replace(SEES, name="plain", images=False)


def saved(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def picture(kind="PNG", size=(64, 48), mode="RGB", colour="teal", **options):
    return saved(Image.new(mode, size, colour), kind, **options)


def sent(data, model=SEES):
    [upload] = load_media(data, "shot", model).uploads
    return Image.open(io.BytesIO(upload.data))


def pdf(pages, trailer="", size="612 792"):
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(pages))
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {pages}>>"]
    for n in range(pages):
        text = f"BT /F 24 Tf 72 700 Td (Chapter {n + 1}) Tj ET"
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 {size}]{font}/Contents {4 + 2 * n} 0 R>>"
        )
        objects.append(f"<</Length {len(text)}>>stream\n{text}\nendstream")
    body = "".join(f"{n} 0 obj\n{each}\nendobj\n" for n, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R{trailer}>>\n%%EOF\n".encode()


def claiming(width, height):
    """A tiny PNG whose header claims this size."""
    data = picture()
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "WEBP"])
def test_an_image_that_fits_keeps_its_bytes_and_is_typed_by_content(kind):
    data = picture(kind, (900, 750))
    [upload] = load_media(data, "misnamed.png", SEES).uploads
    assert upload.data == data
    assert upload.media.mime == media_type(data[:16]) == f"image/{kind.lower()}"
    assert (upload.media.digest, upload.media.tokens) == (sha256(data).hexdigest(), 900)


@pytest.mark.parametrize("head", [b"", b"GIF is a format", b"RIFF\0\0\0\0WAVE", b"%PDF-like"])
def test_other_files_are_not_media(head):
    assert media_type(head) is None


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "WEBP"])
def test_a_large_image_is_shrunk_in_proportion(kind):
    data = picture(kind, (4400, 1100))
    assert sent(data).size == (2000, 500)
    assert "4400×1100 image, shown at 2000×500" in load_media(data, "shot", SEES).text


def test_an_image_with_too_many_bytes_is_compressed():
    noise = Image.frombytes("RGBA", (1200, 1200), random.Random(1).randbytes(4 * 1200 * 1200))
    [upload] = load_media(saved(noise, "PNG", compress_level=0), "noise.png", SEES).uploads
    assert upload.media.mime == "image/jpeg"
    assert len(upload.data) <= images.MAX_IMAGE_BYTES


def test_a_photograph_is_turned_upright():
    exif = Image.Exif()
    exif[0x0112] = 6
    image = sent(picture("JPEG", (80, 40), exif=exif))
    assert image.size == (40, 80)
    assert 0x0112 not in image.getexif()


def test_sixteen_bit_grey_keeps_its_shade():
    image = sent(picture(size=(2400, 10), mode="I;16", colour=0x8000))
    assert image.convert("L").getpixel((0, 0)) == 128


def test_an_animation_gives_its_first_frame_and_says_so():
    frames = [Image.new("RGB", (8, 8), colour) for colour in ("red", "blue")]
    data = saved(frames[0], "GIF", save_all=True, append_images=frames[1:])
    assert "first frame" in load_media(data, "shot", SEES).cut
    assert sent(data).getpixel((0, 0)) == (255, 0, 0)


@pytest.mark.parametrize(
    ("data", "model", "pages", "message"),
    [
        (picture()[:60], SEES, "", "damaged image"),
        (picture("JPEG", (600, 600))[:-900], SEES, "", "damaged image"),
        (claiming(9000, 9000), SEES, "", "megapixels"),
        (claiming(12_000, 12_000), SEES, "", "megapixels"),
        (claiming(90_000, 90_000), SEES, "", "megapixels"),
        (picture(), TEXT_ONLY, "", "plain takes none"),
        (picture(), SEES, "2", "only a PDF has pages"),
        (b"words", SEES, "", "not a PNG"),
        (b"%PDF-1.7\nnothing", READS_PDF, "", "damaged PDF"),
        *[(pdf(3), SEES, bad, 'pages="1-3"') for bad in ("0", "4", "3-2", "1,3", "x", "9" * 5000)],
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_bad_input_is_refused_in_a_sentence(data, model, pages, message):
    with pytest.raises(MediaError, match=message):
        load_media(data, "file", model, pages)


def test_damaged_files_raise_nothing_else():
    rng = random.Random(4)
    samples = [*(picture(kind) for kind in ("PNG", "JPEG", "GIF", "WEBP")), pdf(1)]
    refused = 0
    for data in map(bytearray, samples * 40):
        for _ in range(3):
            data[rng.randrange(12, len(data))] = rng.randrange(256)
        try:
            load_media(bytes(data), "file", None)
        except MediaError:
            refused += 1
    assert refused


def test_an_encrypted_pdf_is_refused():
    key = "ab" * 32
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/O<{key}>/U<{key}>/P -4>>/ID[<01><01>]"
    with pytest.raises(MediaError, match="encrypted"):
        load_media(pdf(1, lock), "secret.pdf", READS_PDF)


def test_a_model_that_takes_pdfs_gets_the_file_itself():
    [upload] = load_media(pdf(3), "a.pdf", READS_PDF).uploads
    assert (upload.data, upload.media.mime) == (pdf(3), "application/pdf")


def test_chosen_pages_come_as_images():
    loaded = load_media(pdf(5), "a.pdf", READS_PDF, "4-9")
    assert [each.media.name for each in loaded.uploads] == ["a.pdf, page 4", "a.pdf, page 5"]
    assert (loaded.text, loaded.cut) == ("a.pdf: pages 4-5 of 5, as images.", "")
    assert Image.open(io.BytesIO(loaded.uploads[0].data)).convert("L").getextrema() == (0, 255)


def test_a_long_pdf_names_the_pages_that_continue(monkeypatch):
    monkeypatch.setattr(pdfs, "PAGE_EDGE", 100)
    loaded = load_media(pdf(120), "long.pdf", replace(READS_PDF, window=1_000_000))
    assert len(loaded.uploads) == pdfs.MAX_PAGE_IMAGES
    assert 'pages="21-120"' in loaded.text
    assert loaded.text.endswith(loaded.cut)


def test_a_small_window_gets_fewer_pages():
    loaded = load_media(pdf(6), "a.pdf", replace(READS_PDF, window=9000))
    assert len(loaded.uploads) == 2
    assert 'pages="3-6"' in loaded.text


def test_a_poster_is_rendered_no_larger_than_a_page():
    assert max(sent(pdf(1, size="14000 9000")).size) <= pdfs.PAGE_EDGE + 1


@pytest.mark.parametrize("model", [TEXT_ONLY, None])
def test_otherwise_a_pdf_gives_its_text(model):
    loaded = load_media(pdf(3), "a.pdf", model, "2-")
    assert not loaded.uploads
    assert loaded.text.endswith("[Page 2]\nChapter 2\n\n[Page 3]\nChapter 3")


def test_loads_from_many_threads_do_not_mix():
    with ThreadPoolExecutor(8) as pool:
        texts = pool.map(lambda n: load_media(pdf(n), "t.pdf", None, str(n)).text, range(1, 40))
    assert [text.split()[-1] for text in texts] == [str(n) for n in range(1, 40)]


def test_repeats_are_remembered_in_bounded_memory(monkeypatch):
    first = load_media(picture(), "a.png", SEES)
    assert load_media(picture(), "a.png", SEES) is first
    monkeypatch.setattr(media, "CACHE_BYTES", 1000)
    for width in range(1, 20):
        load_media(picture(size=(width, 9)), "b.png", SEES)
    assert load_media(picture(), "a.png", SEES) is not first
