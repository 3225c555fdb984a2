"""The records (avcC and hvcC, of ISO/IEC 14496-15) in which MP4 and Matroska list a track's parameter sets."""

from io import BytesIO

from explicitscan.rewriting.splicing.refusal import require
from explicitscan.rewriting.units import join_sized

_AVC_HEAD, _HEVC_HEAD = 5, 22


def _read_units(record: BytesIO, count: int) -> list[bytes]:
    units = [record.read(int.from_bytes(record.read(2))) for _ in range(count)]
    require(all(len(unit) > 2 for unit in units), "a whole list of parameter sets")
    return units


class AvcRecord:
    def __init__(self, data: bytes) -> None:
        record = BytesIO(data)
        self._head = record.read(_AVC_HEAD)
        self._sequences = _read_units(record, int.from_bytes(record.read(1)) & 31)
        self._pictures = _read_units(record, int.from_bytes(record.read(1)))
        self._tail = record.read()
        self.units = self._sequences + self._pictures

    def adding(self, units: list[bytes]) -> bytes:
        sequence, picture = units
        sequences, pictures = [*self._sequences, sequence], [*self._pictures, picture]
        require(len(sequences) < 32 and len(pictures) < 256, "room for more parameter sets")
        lists = bytes([0xE0 | len(sequences)]) + join_sized(sequences, 2) + bytes([len(pictures)])
        # The record claims only the constraints that every sequence meets, and the highest level.
        head = self._head[:2] + bytes([self._head[2] & sequence[2], max(self._head[3], sequence[3])]) + self._head[4:]
        return head + lists + join_sized(pictures, 2) + self._tail


class HevcRecord:
    def __init__(self, data: bytes) -> None:
        record = BytesIO(data)
        self._head = record.read(_HEVC_HEAD)
        # Each list begins with a byte that ends in its units' type.
        self._lists = [
            (int.from_bytes(record.read(1)), _read_units(record, int.from_bytes(record.read(2))))
            for _ in range(int.from_bytes(record.read(1)))
        ]
        self.units = [unit for _, units in self._lists for unit in units]

    def adding(self, units: list[bytes]) -> bytes:
        added = {unit[0] >> 1: [unit] for unit in units}
        lists = [(mark, listed + added.pop(mark & 63, [])) for mark, listed in self._lists]
        require(not added, "parameter sets in the track's header")
        written = (bytes([mark]) + len(listed).to_bytes(2) + join_sized(listed, 2) for mark, listed in lists)
        return self._head + bytes([len(lists)]) + b"".join(written)
