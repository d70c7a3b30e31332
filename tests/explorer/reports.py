"""Reading a report back, without a browser."""

import base64
import json
import re
import struct
import zlib


def parcels_of(path):
    """The JSON text and the array bytes of each parcel."""
    parcels = []
    for packed in re.findall(r"data-parcel>([^<]*)</script>", path.read_text(encoding="utf-8")):
        data = zlib.decompress(base64.b64decode(packed))
        end = 4 + struct.unpack_from("<I", data)[0]
        parcels.append((data[4:end].decode(), data[end:]))
    return parcels


def text_in(path):
    return "".join(text for text, _ in parcels_of(path))


def outline_of(path):
    return json.loads(parcels_of(path)[-1][0])[0]["data"]
