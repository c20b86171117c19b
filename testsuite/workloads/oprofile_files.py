"""Writes OProfile's sample files from their documented layouts.

As a program: oprofile_files.py FOLDER [NAME=VALUE]... with lines of "PATH KEY=SAMPLES..." as input.
A line may have NAME=VALUE settings of its own. The names are those of sample_file().
"""

import os
import struct
import sys

# From cpu_speed on. "x" is padding, and "I" after the mtime is cg_to_is_kernel.
TAILS = {
    ("0x13", "64"): "4xdQI4xQQ",
    ("0x13", "32"): "4xdQI4xQQ",
    ("0x13", "i386"): "dQIQQ",
    ("0x12", "64"): "4xdQIIQQQ8x",
    ("0x12", "32"): "4xdQIIQQQ8x",
    ("0x12", "i386"): "dQIIQQQ4x",
    ("0x11", "64"): "4xdQIIQQQ8x",
    ("0x11", "32"): "4xdIII4xQQQ8x",
    ("0x11", "i386"): "dIIIQQQ4x",
    ("0x10", "64"): "4xdQI4xQQ8x",
    ("0x10", "32"): "4xdIIQQ8x",
    ("0x10", "i386"): "dIIQQ4x",
}


def sample_file(counts, version="0x13", abi="64", order="<", cpu="69", mtime="0", kernel="0",
                callee_kernel="0", spu="0", offset="0xffffffffffffffff", start="0",
                callee_start="0"):
    def number(text):
        return int(text, 0)

    spu_fields = (number(spu), number(offset)) if version in ("0x11", "0x12") else ()
    header = b"DAE\n" + struct.pack(
        order + "6I" + TAILS[version, abi], number(version), number(cpu), 0, 0, 100000,
        number(kernel), 3200.0, number(mtime), number(callee_kernel), *spu_fields, number(start),
        number(callee_start))
    capacity = 128
    while capacity <= len(counts):
        capacity *= 2
    nodes = bytes(16) + b"".join(struct.pack(order + "QII", *count, 0) for count in counts)
    return (header + struct.pack(order + "II24x", capacity, len(counts) + 1)
            + nodes.ljust(20 * capacity, b"\0"))


def write(path, counts, **settings):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "wb") as output:
        output.write(sample_file(counts, **settings))


def main():
    for line in sys.stdin:
        path, *words = line.split()
        pairs = [word.split("=") for word in sys.argv[2:] + words]
        write(os.path.join(sys.argv[1], path),
              [(int(key, 0), int(value)) for key, value in pairs if key[0].isdigit()],
              **{name: value for name, value in pairs if not name[0].isdigit()})


main()
