"""Any version of any request, by the JSON schemas in the jar of Kafka's Java client.

A message is a dict by the schema's field names. Fields that a version lacks are not sent, and those that are
not given have their defaults. Tagged fields are read, but not sent.
"""

import functools
import io
import json
import re
import struct
import zipfile

from client import Client
from layout import read_varint, varint

FIXED = {"bool": "?", "int8": "b", "int16": "h", "uint16": "H", "int32": "i", "int64": "q", "uuid": "16s"}
FIXED["float64"] = "d"
SIZED = ("string", "bytes", "records")


def versions_in(text):
    """The range that "3", "3-9", "3+" or "none" stands for."""
    if text == "none":
        return range(0)
    first, _, last = text.rstrip("+").partition("-")
    return range(int(first), 1 << 15 if text.endswith("+") else int(last or first) + 1)


def default_of(field):
    kind, given = field["type"], str(field.get("default", ""))
    if given == "null":
        return None
    if kind == "bool":
        return given.lower() == "true"
    if kind == "uuid":
        return bytes(16)
    if kind in FIXED:
        return int(given or "0", 0)
    return given.encode() if kind in SIZED else []


class Codec:
    """One version of one message."""

    def __init__(self, schema, version):
        self.version = version
        self.flexible = version in versions_in(schema["flexibleVersions"])
        self.common = {one["name"]: one["fields"] for one in schema.get("commonStructs", [])}

    def has(self, field, versions="versions"):
        return self.version in versions_in(field.get(versions, "none"))

    def is_nullable_structure(self, field, kind):
        """The elements of a nullable array are not nullable."""
        return kind == field["type"] and self.has(field, "nullableVersions")

    def members(self, field, kind):
        """Those with a fixed place, and the tagged ones by their tags."""
        present = [one for one in field.get("fields") or self.common.get(kind, []) if self.has(one)]
        tagged = {int(one["tag"]): one for one in present if "tag" in one}
        return [one for one in present if "tag" not in one], tagged

    def encode(self, field, kind, value):
        if kind in FIXED:
            return struct.pack(">" + FIXED[kind], value)
        if kind not in SIZED and not kind.startswith("[]"):
            if value is None:
                return b"\xff"
            parts = [b"\1"] * self.is_nullable_structure(field, kind)
            for one in self.members(field, kind)[0]:
                parts.append(self.encode(one, one["type"], value.get(one["name"], default_of(one))))
            return b"".join(parts) + b"\0" * self.flexible
        value = value.encode() if isinstance(value, str) else value
        count = -1 if value is None else len(value)
        classic = ">h" if kind == "string" else ">i"
        length = varint(count + 1) if self.flexible else struct.pack(classic, count)
        if value is None or kind in SIZED:
            return length + (value or b"")
        return length + b"".join(self.encode(field, kind[2:], element) for element in value)

    def decode(self, field, kind, source):
        if kind in FIXED:
            form = struct.Struct(">" + FIXED[kind])
            return form.unpack(source.read(form.size))[0]
        if kind not in SIZED and not kind.startswith("[]"):
            is_nullable = self.is_nullable_structure(field, kind)
            return None if is_nullable and source.read(1) == b"\xff" else self.structure(field, kind, source)
        classic = "int16" if kind == "string" else "int32"
        count = read_varint(source) - 1 if self.flexible else self.decode(field, classic, source)
        if count < 0:
            assert self.has(field, "nullableVersions"), f"{field['name']} is null"
            return None
        if kind in SIZED:
            return source.read(count).decode() if kind == "string" else source.read(count)
        return [self.decode(field, kind[2:], source) for _ in range(count)]

    def structure(self, field, kind, source):
        members, tagged = self.members(field, kind)
        found = {one["name"]: self.decode(one, one["type"], source) for one in members}
        for _ in range(read_varint(source) if self.flexible else 0):
            one = tagged[read_varint(source)]
            found[one["name"]] = self.decode(one, one["type"], io.BytesIO(source.read(read_varint(source))))
        return found


@functools.cache
def schema_in(jar, name):
    with zipfile.ZipFile(jar) as archive:
        text = archive.read(f"common/message/{name}.json").decode()
    return json.loads(re.sub(r'("(?:\\.|[^"\\])*")|//.*', lambda match: match[1] or "", text), strict=False)


class SchemaClient(Client):
    def __init__(self, url, jar):
        super().__init__(url)
        self.jar = jar

    def versions(self, api):
        """Those that a broker of the jar's release serves."""
        schema = schema_in(self.jar, f"{api}Request")
        valid = versions_in(schema["validVersions"])
        return valid[:-1] if schema.get("latestVersionUnstable") else valid

    def ask(self, api, version, **fields):
        """Returns the response, which must fit its schema to the last byte."""
        request, response = (schema_in(self.jar, api + side) for side in ("Request", "Response"))
        codec = Codec(request, version)
        body = codec.encode(request, "", fields)
        self.send_bytes(request["apiKey"], version, b"\0" * codec.flexible + body)
        reply = self.receive_bytes()
        assert reply is not None, f"{api} {version} has closed the connection"
        source = io.BytesIO(reply[1:] if codec.flexible and api != "ApiVersions" else reply)
        found = Codec(response, version).structure(response, "", source)
        assert not source.read(), f"the response to {api} {version} is too long"
        return found
