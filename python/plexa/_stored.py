"""A model's own file (docs/developers/model-file.md), for what the C API does not hand out."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

_DTYPES = {"F32": "<f4", "F64": "<f8", "I32": "<i4", "U32": "<u4", "U8": "u1"}


class Stored:
    """It trusts the bytes, which the library has just written."""

    def __init__(self, content: bytes) -> None:
        start = 8 + int.from_bytes(content[:8], "little")
        self._header = json.loads(content[8:start])
        self._body = memoryview(content)[start:]
        self.description: dict[str, Any] = json.loads(self["model"].tobytes())

    def __contains__(self, name: str) -> bool:
        return name in self._header

    def __getitem__(self, name: str) -> NDArray[Any]:
        tensor = self._header[name]
        first, end = tensor["data_offsets"]
        cells = np.frombuffer(self._body[first:end], _DTYPES[tensor["dtype"]])
        return cells.reshape(tensor["shape"]).copy()
