"""Kafka's encoding, old and flexible, for the messages that python3-kafka does not know.

A layout has a letter for each field: b, h, i, q (integers), u (UUID), s (string) and B (bytes).
Brackets make an array: of plain values if they hold one letter, and else of structures.
"""

import io
import struct

FIXED = {"b": ">b", "h": ">h", "i": ">i", "q": ">q", "u": "16s"}


def parse(letters):
    fields = []
    while (letter := next(letters, "]")) != "]":
        fields.append(parse(letters) if letter == "[" else letter)
    return fields


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def read_varint(source):
    byte = source.read(1)[0]
    return byte if byte < 128 else byte & 127 | read_varint(source) << 7


def read_fixed(source, letter):
    return struct.unpack(FIXED[letter], source.read(struct.calcsize(FIXED[letter])))[0]


def encode(layout, values, flexible=False):
    def structure(fields, members):
        return b"".join(field(*pair) for pair in zip(fields, members, strict=True)) + b"\0" * flexible

    def field(kind, value):
        if kind in list(FIXED):
            return struct.pack(FIXED[kind], value)
        value = value.encode() if isinstance(value, str) else value
        count = -1 if value is None else len(value)
        length = varint(count + 1) if flexible else field("h" if kind == "s" else "i", count)
        if value is None or kind in ("s", "B"):
            return length + (value or b"")
        return length + b"".join(
            structure(kind, item) if kind[1:] else field(kind[0], item) for item in value
        )

    return structure(parse(iter(layout)), values)


def decode(layout, message, flexible=False, tagged=None):
    """Tagged fields are left out. Their tags and bytes are appended to the list `tagged`."""
    source = io.BytesIO(message)

    def structure(fields):
        members = [field(kind) for kind in fields]
        for _ in range(read_varint(source) if flexible else 0):
            found = read_varint(source), source.read(read_varint(source))
            if tagged is not None:
                tagged.append(found)
        return members

    def field(kind):
        if kind in list(FIXED):
            return read_fixed(source, kind)
        count = read_varint(source) - 1 if flexible else field("h" if kind == "s" else "i")
        if count < 0:
            return None
        if kind in ("s", "B"):
            return source.read(count).decode() if kind == "s" else source.read(count)
        return [structure(kind) if kind[1:] else field(kind[0]) for _ in range(count)]

    return structure(parse(iter(layout)))
