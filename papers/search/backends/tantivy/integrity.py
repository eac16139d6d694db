"""Verifies the checksums that tantivy writes to its files but does not check on reading."""

import json
import os
import struct
from pathlib import Path
from zlib import crc32

_SEGMENT_EXTENSIONS = ("idx", "pos", "term", "store", "fast", "fieldnorm")


def list_segment_files(directory: Path) -> list[Path]:
    paths = []
    for segment in json.loads((directory / "meta.json").read_bytes())["segments"]:
        extensions = [*_SEGMENT_EXTENSIONS]
        if segment["deletes"]:
            extensions.append(f"{segment['deletes']['opstamp']}.del")
        name = segment["segment_id"].replace("-", "")
        paths += [directory / f"{name}.{extension}" for extension in extensions]
    return paths


def has_valid_checksum(path: Path) -> bool:
    """A file ends in a JSON footer with its CRC-32, the footer's length and a magic number."""
    with path.open("rb") as file:
        file.seek(-8, os.SEEK_END)
        footer_size = struct.unpack("<II", file.read())[0]
        remaining = file.seek(-8 - footer_size, os.SEEK_END)
        expected = json.loads(file.read(footer_size))["crc"]
        file.seek(0)
        checksum = 0
        while block := file.read(min(remaining, 1 << 20)):
            checksum, remaining = crc32(block, checksum), remaining - len(block)
    return bool(checksum == expected)
