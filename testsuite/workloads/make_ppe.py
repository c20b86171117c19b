"""make_ppe.py OUTPUT NAME...: a Cell PPE executable with an SPU program for each NAME.

They lie as embedspu leaves them. In each, NAME_first is at 0x100 and NAME_second at 0x180.
Prints their offsets.
"""

import struct
import sys

EM_PPC, EM_SPU = 20, 23
PROGBITS, SYMTAB, STRTAB, NOTE = 1, 2, 3, 7
ALLOC, CODE = 2, 6
ALIGNMENT = 128


def padded(data, alignment):
    return data + bytes(-len(data) % alignment)


def executable(machine, prefix, extra_section):
    """A big-endian 32-bit ELF file, and where the contents of `extra_section` start in it."""
    strings, symbols = b"\0", bytes(16)
    for name, address in ((f"{prefix}_first", 0x100), (f"{prefix}_second", 0x180)):
        symbols += struct.pack(">IIIBBH", len(strings), address, 0x80, 0x12, 0, 1)
        strings += name.encode() + b"\0"
    sections = [
        (".text", PROGBITS, CODE, b"\x40\x20\x00\x00" * 64),
        (".symtab", SYMTAB, 0, symbols),
        (".strtab", STRTAB, 0, strings),
        extra_section,
    ]
    names = b"".join(b"\0" + section[0].encode() for section in sections) + b"\0.shstrtab\0"
    sections.append((".shstrtab", STRTAB, 0, names))

    body, table, offsets = bytes(ALIGNMENT), bytes(40), []
    for name, kind, flags, data in sections:
        is_table = kind == SYMTAB
        offsets.append(len(body))
        table += struct.pack(">10I", names.index(name.encode() + b"\0"), kind, flags,
                             0x100 * (flags == CODE), len(body), len(data),
                             3 * is_table, is_table, 4, 16 * is_table)
        body = padded(body + data, ALIGNMENT)
    header = b"\x7fELF\1\2\1" + bytes(9) + struct.pack(
        ">HHIIIII6H", 2, machine, 1, 0x100, 52, len(body), 0, 52, 32, 1, 40, 6, 5)
    header += struct.pack(">8I", 1, ALIGNMENT, 0x100, 0x100, 256, 256, 5, ALIGNMENT)
    return header + body[len(header):] + table, offsets[3]


def spu_program(name):
    text = padded(name.encode() + b"\0", 4)
    note = struct.pack(">III", 8, len(text), 1) + b"SPUNAME\0" + text
    return padded(executable(EM_SPU, name, (".note.spu_name", NOTE, 0, note))[0], ALIGNMENT)


programs = [spu_program(name) for name in sys.argv[2:]]
ppe, offset = executable(EM_PPC, "ppe", (".rodata.speelf", PROGBITS, ALLOC, b"".join(programs)))
with open(sys.argv[1], "wb") as output:
    output.write(ppe)
for program in programs:
    print(offset)
    offset += len(program)
