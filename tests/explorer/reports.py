"""Reading a report's answers back, without a browser."""

import base64
import json
import re
import struct
import zlib


def answers_of(path):
    """Each query's key, with the JSON text and the array bytes of its answer."""
    page = path.read_text(encoding="utf-8")
    keys = json.loads(re.search(r'<script id="contents"[^>]*>(.*?)</script>', page)[1])["keys"]
    answers = {}
    for key, packed in zip(keys, re.findall(r'data-answer="\d+">([^<]*)</script>', page), strict=True):
        data = zlib.decompress(base64.b64decode(packed))
        end = 4 + struct.unpack_from("<I", data)[0]
        answers[key] = (data[4:end].decode(), data[end:])
    return answers
