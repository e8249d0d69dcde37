"""Small notebooks and Office files."""

import base64
import io
import json
import zipfile

from PIL import Image

_OFFICE = "http://schemas.openxmlformats.org"


def picture(colour="red"):
    Image.new("RGB", (8, 8), colour).save(png := io.BytesIO(), "PNG")
    return shown({"image/png": base64.b64encode(png.getvalue()).decode(), "text/plain": "<Figure>"})


def shown(data):
    return {"data": data, "metadata": {}, "output_type": "display_data"}


def printed(text):
    return {"name": "stdout", "output_type": "stream", "text": text.splitlines(keepends=True)}


def code(source, *outputs):
    run = {"cell_type": "code", "execution_count": None, "metadata": {"tags": [source[:3]]}}
    return run | {"outputs": list(outputs), "source": source.splitlines(keepends=True)}


def prose(source):
    return {"cell_type": "markdown", "metadata": {}, "source": source.splitlines(keepends=True)}


def notebook(*cells, indent=1):
    whole = {"cells": list(cells), "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    return (json.dumps(whole, indent=indent, ensure_ascii=False) + "\n").encode()


def word(*paragraphs):
    body = "".join(f"<p><r><t>{each}</t></r></p>" for each in paragraphs)
    main = f'Type="{_OFFICE}/officeDocument/2006/relationships/officeDocument"'
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr(
            "_rels/.rels",
            f'<Relationships xmlns="{_OFFICE}/package/2006/relationships">'
            f'<Relationship Id="a" {main} Target="word/document.xml"/></Relationships>',
        )
        package.writestr(
            "word/document.xml",
            f'<document xmlns="{_OFFICE}/wordprocessingml/2006/main">'
            f"<body>{body}</body></document>",
        )
    return file.getvalue()
