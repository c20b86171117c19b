"""Print the tables in session files, knowing only what doc/session-format.md says."""

import io
import struct
import subprocess
import sys


def varint(stream):
    value = shift = 0
    while True:
        byte = stream.read(1)[0]
        value |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            return value


def dump_tables(payload):
    stream = io.BytesIO(payload)
    while stream.tell() < len(payload):
        kind, rows, columns = varint(stream), varint(stream), varint(stream)
        print(f"  table {kind}, {rows} rows")
        for _ in range(columns):
            column = stream.read(varint(stream))
            assert len(column) >= rows
            print("   ", *column.split(b"\0"))


for path in sys.argv[1:]:
    with open(path, "rb") as file:
        assert file.read(8) == b"opsis\n\1\0"
        while header := file.read(16):
            epoch, size, _checksum = struct.unpack("<IIQ", header)
            print("epoch", epoch)
            dump_tables(subprocess.check_output(["zstd", "-d"], input=file.read(size)))
