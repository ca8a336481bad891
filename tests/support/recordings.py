"""Takes recordings apart and puts them together, by docs/recording-format.md alone."""

import collections
import ctypes
import json
import struct
import zlib

SIGNATURE = b"\x89PTOP\r\n\x1a\x01\x00\x00\x00"
HEADER = struct.Struct("<4sBBHIIQQ")
KEY, FRAME, END = 1, 2, 3

Record = collections.namedtuple("Record", "kind since_key plain_size number time start end")


def records(data):
    assert data.startswith(SIGNATURE)
    start = len(SIGNATURE)
    while start < len(data):
        marker, kind, zero, since_key, packed, plain, number, time = HEADER.unpack_from(data, start)
        assert (marker, zero) == (b"\xf7PTR", 0)
        assert data[start + 32:start + 36] == struct.pack("<I", zlib.crc32(data[start:start + 32]))
        yield Record(kind, since_key, plain, number, time, start, start + 36 + packed)
        start += 36 + packed


def frame_records(data):
    return [record for record in records(data) if record.kind == FRAME]


def pack(like, payload, **changes):
    record = like._replace(**changes)
    header = HEADER.pack(b"\xf7PTR", record.kind, 0, record.since_key, len(payload),
                         record.plain_size, record.number, record.time)
    return header + struct.pack("<I", zlib.crc32(header)) + payload


def zstd_frame(plain):
    """A zstd frame of one uncompressed block."""
    return (b"\x28\xb5\x2f\xfd\x20" + bytes([len(plain)])
            + (len(plain) << 3 | 1).to_bytes(3, "little") + plain)


def parse(output):
    return [json.loads(line) for line in output.splitlines()]


def plain_bytes(file):
    """Every record's payload, decompressed by libzstd, which ptop needs for recordings too."""
    data, zstd, plain = file.read_bytes(), ctypes.CDLL("libzstd.so.1"), b""
    for record in records(data):
        packed = data[record.start + 36:record.end]
        buffer = ctypes.create_string_buffer(record.plain_size)
        assert zstd.ZSTD_decompress(buffer, ctypes.c_size_t(record.plain_size), packed,
                                    ctypes.c_size_t(len(packed))) == record.plain_size
        plain += buffer.raw
    return plain
