"""damage_library.py LIBRARY COUNT: writes damaged-N.so, each of which still loads and runs.

The damage is to what only a profiler reads: section headers, notes, symbols, unwind entries and
debug information. It is the same each time.
"""

import random
import struct
import sys

SECTION = struct.Struct("<IIQQQQIIQQ")
IS_LOADED = 2
PATTERNS = [b"\xff" * 8, bytes(8), b"\xff\xff\xff\x7f", b"\xf0\xff\xff\x3f", b"\x0a" * 16]


def unused_parts(library):
    (table,) = struct.unpack_from("<Q", library, 40)
    count, names = struct.unpack_from("<HH", library, 60)
    sections = [SECTION.unpack_from(library, table + i * SECTION.size) for i in range(count)]
    yield from [(40, 8), (58, 6)] + [(table, count * SECTION.size)] * 4
    for name, _, flags, _, offset, size, *_ in sections:
        name = library[sections[names][4] + name:]
        if name.startswith(b".eh_frame"):
            yield from [(offset, size)] * 3
        elif size and (not flags & IS_LOADED or name.startswith(b".note.gnu.build-id")):
            yield offset, size


def main():
    with open(sys.argv[1], "rb") as file:
        library = file.read()
    parts = list(unused_parts(library))
    dice = random.Random(1)
    for number in range(int(sys.argv[2])):
        copy = bytearray(library)
        for start, size in dice.choices(parts, k=dice.choice([1, 4, 16])):
            at = dice.randrange(size)
            damage = dice.choice([dice.choice(PATTERNS), dice.randbytes(1), dice.randbytes(4)])
            damage = damage[:size - at]
            copy[start + at:start + at + len(damage)] = damage
        with open(f"damaged-{number}.so", "wb") as file:
            file.write(copy)


main()
