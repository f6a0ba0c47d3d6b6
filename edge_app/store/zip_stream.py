"""A zip file that is given out as it is written."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

_PACKED_ALREADY = (".jpg", ".xlsx")


def zip_chunks(files: Iterable[tuple[str, Iterable[bytes]]]) -> Iterator[bytes]:
    """Each file is a name, and its content in pieces."""
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w", compresslevel=1) as packed:
        for name, pieces in files:
            packed.compression = (
                zipfile.ZIP_STORED if name.endswith(_PACKED_ALREADY) else zipfile.ZIP_DEFLATED
            )
            with packed.open(name, "w") as member:
                for piece in pieces:
                    member.write(piece)
                    yield pipe.drain()
    yield pipe.drain()


class _Pipe(io.RawIOBase):
    def __init__(self) -> None:
        self._written = bytearray()

    def write(self, data: Any) -> int:
        self._written += data
        return len(data)

    def drain(self) -> bytes:
        piece, self._written = bytes(self._written), bytearray()
        return piece
