"""Running a pure function of the page's scripts in Node.js, to hold it against its Python twin."""

import base64
import json
import shutil
import subprocess
from pathlib import Path

import pytest

from pimviz import explorer
from pimviz.explorer.wire import Parcel

FOLDER = Path(explorer.__file__).parent
PROGRAM = """
import {{ readFileSync }} from "node:fs";
import {{ unpack }} from {wire};
import * as module from {module};
const data = (await unpack(Buffer.from(readFileSync(0, "utf8"), "base64")))(0);
const plain = (_, value) => (ArrayBuffer.isView(value) ? [...value] : value);
console.log(JSON.stringify(await ({function})(module, data), plain));
"""


def run_script(module, function, data):
    """`run_script("shell/arrays.js", "({bisect}, cases) => cases.map(...)", cases)` gives that function's result.

    `data` travels as it does to the page. In the result, a typed array is a list and NaN is `None`.
    """
    if (node := shutil.which("node")) is None:
        pytest.skip("Node.js is not installed")
    parcel = Parcel(lambda expression: expression.key)
    parcel.add({"data": data})
    places = {"wire": "shell/wire.js", "module": module}
    text = PROGRAM.format(function=function, **{k: json.dumps((FOLDER / v).as_uri()) for k, v in places.items()})
    command = [node, "--input-type=module", "--eval", text]
    done = subprocess.run(command, input=base64.b64encode(parcel.packed(1)), capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)
