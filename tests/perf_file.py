# SPDX-License-Identifier: GPL-2.0
"""Writing perf.data files from the documentation of the format, with no code of perf's."""
import struct
import zlib

import pytest

from harness import SHARED

CORPUS = SHARED / "corpus/perf"
needs_corpus = pytest.mark.skipif(not CORPUS.exists(), reason=f"there is no {CORPUS}")

CLOCKS = ["perf", "realtime", "mono", "mono_raw", "boottime", "tai", "counter"]
CLOCK_MONOTONIC, CLOCK_MONOTONIC_RAW = 1, 4
HEADER_AUXTRACE, HEADER_CLOCK_DATA = 18, 29
GAP, LINE, STEP, RISE = range(4)
# The subtype of a clock record, as it stands in a little-endian file.
MAGIC = b"SKCOLC\0\0"

IP, TID, TIME, ADDR, CPU, IDENTIFIER, SAMPLE_CLOCKS = 1, 2, 4, 8, 1 << 7, 1 << 16, 1 << 47
SAMPLE_TYPE = IP | TID | TIME | ADDR | CPU | IDENTIFIER
EVENT_ID = 7


def padded(data, unit=8):
    return data + bytes(-len(data) % unit)


def record(kind, body, order="<", misc=0):
    return struct.pack(order + "IHH", kind, misc, 8 + len(body)) + body


def clock_record(kind, payload, order):
    body = struct.pack("<HH", 1, kind) + padded(payload)
    return record(78, struct.pack(order + "QQ", 0x434c4f434b53, 0) +
                  struct.pack("<I", zlib.crc32(body)) + body, order)


def meta_record(text, order="<"):
    return clock_record(1, text.encode(), order)


def track_record(x, y, knots, order="<"):
    """Each knot is (x, y, error_ns, slack_ns, wander_ppb, link, causes)."""
    return clock_record(2, struct.pack("<BBxxiQ", CLOCKS.index(x), CLOCKS.index(y), -1, 0) +
                        b"".join(struct.pack("<qqIIIBBxx", *knot) for knot in knots), order)


def clock_records(data):
    """The start and the end of each clock record."""
    at = data.find(MAGIC)
    while at >= 0:
        yield at - 8, at - 8 + struct.unpack_from("<H", data, at - 2)[0]
        at = data.find(MAGIC, at + 1)


def feature_offset(data, bit):
    """Where that section of the header starts."""
    start, size, _, _, bits = struct.unpack_from("<5Q", data, 40)
    assert bits >> bit & 1
    return struct.unpack_from("<Q", data, start + size + 16 * (bits % 2**bit).bit_count())[0]


def string(text):
    data = padded(text.encode() + b"\0", 64)
    return struct.pack("<I", len(data)) + data


class PerfFile:
    """One event of user space, whose records all have a thread, a time and a CPU."""

    def __init__(self, pmu, config, arch="x86_64", clockid=None, clocks=()):
        exclude_kernel, sample_id_all, use_clockid = 1 << 5, 1 << 18, 1 << 25
        self.attr = bytearray(136)
        struct.pack_into("<IIQQQQQ", self.attr, 0, pmu, len(self.attr), config, 1,
                         SAMPLE_TYPE | (SAMPLE_CLOCKS if clocks else 0), 0,
                         exclude_kernel | sample_id_all | (0 if clockid is None else use_clockid))
        struct.pack_into("<i", self.attr, 92, clockid or 0)
        self.mask = sum(1 << CLOCKS.index(name) for name in clocks)
        struct.pack_into("<H", self.attr, 110, self.mask)
        self.arch = arch
        self.data = b""
        self.traces = []
        # The clock ID, realtime and that clock.
        self.clock_data = None

    def add(self, *records):
        self.data += b"".join(records)

    def add_side_band(self, kind, body, tid, time, cpu, misc=0):
        self.add(record(kind, padded(body) + struct.pack("<IIQIxxxxQ", tid, tid, time, cpu,
                                                         EVENT_ID), misc=misc))

    def add_sample(self, time, cpu=0, tid=1, values=None, flags=0, skew=0):
        """values has the clocks that it carries, which are of a TSC and of generation 0."""
        body = struct.pack("<QQIIQQIxxxx", EVENT_ID, 0x1000, tid, tid, time, 0, cpu)
        if self.mask:
            body += struct.pack("<QQ", self.mask | flags << 16 | 1 << 24, skew << 32)
            body += b"".join(struct.pack("<Q", values.get(name, 0))
                             for bit, name in enumerate(CLOCKS) if self.mask >> bit & 1)
        self.add(record(9, body, misc=2))

    def add_trace(self, trace, offset, reference, index, tid, cpu):
        self.traces.append(len(self.data))
        self.add(record(71, struct.pack("<QQQIiixxxx", len(trace), offset, reference, index, tid,
                                        cpu)), trace)

    def write(self, path):
        """Returns path."""
        start = 104 + 8 + len(self.attr) + 16
        features = {6: string(self.arch), 7: struct.pack("<II", 2, 2), 9: string("0x0")}
        if self.traces:
            features[18] = struct.pack("<Q", len(self.traces)) + b"".join(
                struct.pack("<QQ", start + at, 48) for at in self.traces)
        if self.clock_data:
            features[HEADER_CLOCK_DATA] = struct.pack("<IIQQ", 1, *self.clock_data)

        at, table = start + len(self.data) + 16 * len(features), b""
        for section in features.values():
            table += struct.pack("<QQ", at, len(section))
            at += len(section)
        header = struct.pack("<8s9Q24x", b"PERFILE2", 104, len(self.attr) + 16, 112,
                             len(self.attr) + 16, start, len(self.data), 0, 0,
                             sum(1 << bit for bit in features))
        path.write_bytes(header + struct.pack("<Q", EVENT_ID) + self.attr +
                         struct.pack("<QQ", 104, 8) + self.data + table +
                         b"".join(features.values()))
        return path
