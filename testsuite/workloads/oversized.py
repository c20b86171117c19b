"""oversized.py KIND COUNT PATH: writes a small file, or session, that claims or holds a great deal."""

import ctypes
import os
import struct
import subprocess
import sys
import zipfile

EPOCH, APPENDED, EVENT, RUN, SAMPLING, QUALITY, PROCESS, THREAD, IMAGE = range(1, 10)
COUNT, FRAME, STACK, SAMPLE = range(13, 17)


def varint(number):
    return bytes([number & 127 | 128]) + varint(number >> 7) if number > 127 else bytes([number])


def table(kind, rows, *columns):
    """A column is its bytes, or the number that all of its cells hold."""
    cells = [varint(each) * rows if isinstance(each, int) else each for each in columns]
    return b"".join([varint(kind), varint(rows), varint(len(cells))]
                    + [varint(len(each)) + each for each in cells])


def block(payload):
    checksum = ctypes.CDLL("libxxhash.so.0").XXH3_64bits_withSeed
    checksum.restype = ctypes.c_uint64
    packed = subprocess.run(["zstd", "-1", f"--stream-size={len(payload)}"], input=payload,
                            stdout=subprocess.PIPE, check=True).stdout
    return struct.pack("<IIQ", 1, len(packed), checksum(
        packed, ctypes.c_size_t(len(packed)), ctypes.c_uint64(1))) + packed


def session(path, depth=1, manifest=b"", tasks=b""):
    """One sample, on a stack of that depth."""
    files = {
        "manifest": table(APPENDED, 4, b"\2\2\2\x1a") + table(EVENT, 1, 0, b"e\0", b"ns\0")
        + table(RUN, 1, 0) + manifest,
        "tasks": table(SAMPLING, 1, 0) + table(QUALITY, 1, 0)
        + table(PROCESS, 1, 0, 0, 2, 1, b"app\0") + table(THREAD, 1, 0) + tasks,
        "stacks": table(FRAME, 1, 0) + table(STACK, depth, b"\x10" + b"\1" * (depth - 1), 1),
        "timeline": table(SAMPLE, 1, 0, 0, 0, 0, 2 * (15 + depth), 1),
        "images/0": table(IMAGE, 1, 5, b"[unmapped]\0") + table(COUNT, 1, 0, 0, 0, 0, 1, 1),
    }
    os.makedirs(f"{path}/images")
    for name, payload in files.items():
        with open(f"{path}/{name}", "wb") as file:
            file.write(b"opsis\n\1\0" + block(payload))


def deep_stack(count, path):
    session(path, depth=count)


def wide_rows(count, path):
    session(path, tasks=table(QUALITY, count, 0))


def events_and_runs(count, path):
    ids = b"".join(map(varint, range(count)))
    session(path, manifest=table(EVENT, count, ids) + table(RUN, count, ids, 0, 0, 0, 0, 0))


def line_of_parents(count, path):
    session(path, tasks=table(PROCESS, count, 2, 0, 2, b"\0" + b"\2" * (count - 1))
            + table(THREAD, count, 2, 2))


def zip_member(count, path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("manifest", "")
        archive.filelist[0].file_size = count


def perf_events(count, path, list_size=0):
    with open(path, "wb") as file:
        file.write(b"PERFILE2" + struct.pack("<4Q64x", 104, 80, 104, 80 * count))
        file.write(struct.pack("<64xQQ", 0, list_size) * count)
        file.truncate(max(file.tell(), list_size))


def perf_shared_ids(count, path):
    perf_events(count, path, list_size=16 << 20)


def perf_kernels(count, path):
    """Each mapping starts at a symbol that no kernel has."""
    def record(kind, mode, body):
        return struct.pack("<IHH", kind, mode, 8 + len(body)) + body

    mapping = struct.pack("<iIQQQ24s", -1, 0, 1 << 63, 4096, 0, b"[kernel.kallsyms]absent")
    with open(path, "wb") as file:
        file.write(b"PERFILE2" + struct.pack("<Q", 16)
                   + record(64, 0, struct.pack("<II56x", 1, 64)) + record(1, 1, mapping) * count)


def elf_headers(count, path):
    """Each claims the largest table of sections."""
    header = b"\x7fELF\2\1\1" + struct.pack("<9xHHI16xQ4x6H", 3, 62, 1, 64, 64, 0, 0, 64, 65000, 0)
    with open(path, "wb") as file:
        file.write(header * count)


globals()[sys.argv[1]](int(sys.argv[2], 0), sys.argv[3])
