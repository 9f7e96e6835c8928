# SPDX-License-Identifier: GPL-2.0
"""Writing a recording of a made-up schedule, as perf clocks record would, with no code of perf's.

Times are in milliseconds. A stack is "inner<outer", and a frame of the kernel ends in " [k]".
"""
import struct

from harness import SECOND, run, seconds
from perf_file import (CPU, GAP, IDENTIFIER, IP, LINE, STEP, TID, TIME, meta_record, padded,
                       record, string, track_record)
from trace_files import CAUSE_STEP

MS = 10**6
# Time 0 on the perf clock, and on the wall clock: 2026-01-04T12:00:00Z.
ORIGIN, WALL = 1000 * SECOND, 1767528000 * SECOND
CALLCHAIN, PERIOD, RAW = 1 << 5, 1 << 8, 1 << 10
MMAP, LOST, COMM, EXIT, FORK, SAMPLE, LOST_SAMPLES, SWITCH, ID_INDEX = 1, 2, 3, 4, 7, 9, 13, 14, 69
IN_KERNEL, IN_USER, SWITCH_OUT, PREEMPTED = 1, 2, 1 << 13, 1 << 14
CONTEXT_KERNEL, CONTEXT_USER = 2**64 - 128, 2**64 - 512
HARDIRQ, SOFTIRQ = 0x08, 0x10
KERNEL_BASE, USER_BASE, NR_CPUS = 0xffffffff81000000, 0x400000, 4
# The events, in their order in the file. A tracepoint's number is that plus 100.
CLOCK, SCHED_SWITCH, WAKING, WRITE = range(4)
FORMATS = {
    SCHED_SWITCH: ("sched", "sched_switch", [("long prev_state", 8, 8)]),
    WAKING: ("sched", "sched_waking", [("char comm[16]", 8, 16), ("pid_t pid", 24, 4)]),
    WRITE: ("syscalls", "sys_exit_write", [("long ret", 8, 8)]),
}
COMMON = [("unsigned short common_type", 0, 2), ("unsigned char common_flags", 2, 1),
          ("unsigned char common_preempt_count", 3, 1), ("int common_pid", 4, 4)]


def at(ms):
    return ORIGIN + round(ms * MS)


def sized(text):
    return struct.pack("<Q", len(text)) + text.encode()


def tracing_data():
    def fields(rows):
        return "".join(f"\tfield:{name};\toffset:{offset};\tsize:{size};\tsigned:0;\n"
                       for name, offset, size in rows)

    page = fields([("u64 timestamp", 0, 8), ("local_t commit", 8, 8), ("char data", 16, 4080)])
    systems = b"".join(
        system.encode() + b"\0" + struct.pack("<I", 1) +
        sized(f'name: {name}\nID: {100 + event}\nformat:\n{fields(COMMON)}\n{fields(rows)}\n'
              'print fmt: "%d", REC->common_pid\n')
        for event, (system, name, rows) in FORMATS.items())
    return (b"\x17\x08\x44tracing0.6\0\0\x08" + struct.pack("<I", 4096) +
            b"header_page\0" + sized(page) + b"header_event\0" + sized("") +
            struct.pack("<II", 0, len(FORMATS)) + systems + bytes(16))


class Schedule:
    """A thread's process is its id, rounded down to a hundred."""
    nr_events = 1 + len(FORMATS)

    def __init__(self, directory, excludes_kernel=False, overwrites=False, traced_offset=0):
        """With traced_offset, tracepoints have other ids, as for a recorder in a container."""
        self.directory, self.traced_offset = directory, traced_offset
        self.flags = 1 << 18 | excludes_kernel << 5 | overwrites << 27
        self.records, self.frames, self.lines, self.tail = [], {}, [], b""
        self.meta, self.steps = "source=kernel\nhostname=shop1\n", []
        self.data, self.log = directory / "perf.data", directory / "log"
        self.options = ["-f", "--kallsyms", directory / "kallsyms"]

    def side_band(self, kind, body, ms, tid, cpu, misc=0):
        time = 0 if ms is None else at(ms)
        ids = struct.pack("<IIQIxxxxQ", tid // 100 * 100, tid, time, cpu, 1 + cpu)
        self.records.append((time, cpu, record(kind, padded(body) + ids, misc=misc)))

    def address(self, frame):
        base = KERNEL_BASE if frame.endswith(" [k]") else USER_BASE + 0x1000
        return base + 16 * self.frames.setdefault(frame, len(self.frames) + 1) + 1

    def sample(self, event, ms, tid, cpu, stack, fields=b"", flags=0):
        common = struct.pack("<HBxi", 100 + event, flags, tid and tid + self.traced_offset)
        self.raw_sample(event, ms, tid, cpu, stack, common + fields)

    def raw_sample(self, event, ms, tid, cpu, stack, raw):
        chain, context = [], None
        for frame in stack.split("<"):
            this = CONTEXT_KERNEL if frame.endswith(" [k]") else CONTEXT_USER
            chain += [this] * (this != context) + [self.address(frame)]
            context = this
        raw += bytes(-(4 + len(raw)) % 8)
        body = struct.pack(f"<QQIIQIxxxxQQ{len(chain)}QI", 1 + event * NR_CPUS + cpu, chain[1],
                           tid // 100 * 100, tid, at(ms), cpu, MS, len(chain), *chain, len(raw))
        self.records.append((at(ms), cpu, record(
            SAMPLE, body + raw, misc=IN_KERNEL if chain[0] == CONTEXT_KERNEL else IN_USER)))

    def name(self, tid, name, ms=None):
        self.side_band(COMM, struct.pack("<II", tid // 100 * 100, tid) + name.encode() + b"\0", ms,
                       tid, 0)

    def fork(self, ms, parent, tid, kind=FORK):
        self.side_band(kind, struct.pack("<IIIIQ", tid // 100 * 100, parent // 100 * 100, tid,
                                         parent, at(ms)), ms, parent, 0)

    def run(self, tid, cpu, start, end, stack, waits=None, writes=0, is_proxied=False):
        """It is sampled each millisecond, and then blocks in waits, or is preempted."""
        self.side_band(SWITCH, b"", start, tid, cpu)
        for ms in range(int(start), int(end) if stack else 0):
            self.sample(CLOCK, ms + 0.5, tid, cpu, stack)
        if writes:
            self.sample(WRITE, end, tid, cpu, "write", struct.pack("<q", writes))
        if waits:
            self.sample(SCHED_SWITCH, end, tid, cpu, waits, struct.pack("<q", 1))
        self.side_band(SWITCH, b"", end, tid, cpu,
                       SWITCH_OUT | (PREEMPTED if is_proxied or not waits else 0))

    def wake(self, ms, tid, by, cpu, stack, flags=0, name=""):
        self.sample(WAKING, ms, by, cpu, stack,
                    struct.pack("<16si", name.encode(), tid + self.traced_offset), flags)

    def lose(self, cpu, start, end, is_reported=True):
        """Remove the records that were added so far."""
        self.records = [one for one in self.records
                        if one[1] != cpu or not at(start) <= one[0] <= at(end)]
        if is_reported:
            self.side_band(LOST, struct.pack("<QQ", 1 + cpu, 9), end, 0, cpu)
        self.tail += record(LOST_SAMPLES, struct.pack("<Q24xQ", 9, 1 + cpu))

    def step(self, ms, by_s):
        """Step the wall clock, for the lines that are added after this."""
        self.steps.append((at(ms), by_s * SECOND))

    def wall(self, time):
        return time - ORIGIN + WALL + sum(ns for since, ns in self.steps if since <= time)

    def line(self, start, end, text, tid=None):
        """Returns its size."""
        self.lines.append((end, f"{seconds(self.wall(at(end)))}{f' tid={tid}' if tid else ''} "
                                f"{text} duration={round((end - start) * MS)}ns\n"))
        return len(self.lines[-1][1])

    def write_symbols(self):
        """Returns the mappings."""
        names = {16 * number: frame for frame, number in self.frames.items()}
        (self.directory / "kallsyms").write_text(f"{KERNEL_BASE:x} T _text\n" + "".join(
            f"{KERNEL_BASE + offset:x} T {name[:-4]}\n"
            for offset, name in names.items() if name.endswith(" [k]")) +
            f"{KERNEL_BASE + 0xf000:x} T _etext\n")
        source = "".join(f".org {offset}\n.type {name}, @function\n{name}: .size {name}, 16\n"
                         for offset, name in names.items() if not name.endswith(" [k]"))
        binary = self.directory / "shop"
        run("gcc", "-nostdlib", "-static", "-Wl,-e0,--build-id=none", "-x", "assembler", "-o",
            binary, "-", input=source + ".org 0x4000\n")

        def mapping(pid, base, offset, path, misc):
            body = struct.pack("<iiQQQ", pid, pid, base, 0x10000, offset) + f"{path}\0".encode()
            return record(MMAP, padded(body) + struct.pack("<24xQ", 1), misc=misc)
        return b"".join([mapping(-1, KERNEL_BASE, KERNEL_BASE, "[kernel.kallsyms]_text", IN_KERNEL),
                         *(mapping(pid, USER_BASE, 0, binary, IN_USER) for pid in (100, 200))])

    def attr(self, event):
        attr = bytearray(136)
        struct.pack_into("<IIQQQQQ", attr, 0, 2 if event else 1, len(attr), event and 100 + event,
                         1 if event else MS, IP | TID | TIME | CALLCHAIN | CPU | PERIOD | RAW |
                         IDENTIFIER, 0, self.flags | (event == CLOCK) << 26)
        return attr + struct.pack("<QQ", 104 + 8 * NR_CPUS * event, 8 * NR_CPUS)

    def describe_events(self):
        """The features of the header that give the events their names."""
        return {1: tracing_data()}

    def write(self):
        nr_ids = NR_CPUS * self.nr_events
        index = record(ID_INDEX, struct.pack("<Q", nr_ids) + b"".join(
            struct.pack("<QQQq", 1 + n, n % NR_CPUS, n % NR_CPUS, -1) for n in range(nr_ids)))
        last = max(one[0] for one in self.records) + SECOND
        knots = [(ORIGIN - SECOND, GAP)]
        for time, _ in self.steps:
            knots += [(time - 1, LINE), (time, STEP)]
        clocks = meta_record(self.meta) + track_record("perf", "realtime", [
            (time, self.wall(time), 0, 0, 0, link, CAUSE_STEP * (link == STEP))
            for time, link in [*knots, (last, LINE)]])
        records = b"".join(one[2] for one in sorted(self.records, key=lambda one: one[0]))
        data = index + clocks + self.write_symbols() + records + self.tail

        attrs = b"".join(self.attr(event) for event in range(self.nr_events))
        start = 104 + 8 * nr_ids + len(attrs)
        features = dict(sorted({**self.describe_events(), 3: string("shop1"), 6: string("x86_64"),
                                7: struct.pack("<II", NR_CPUS, NR_CPUS)}.items()))
        offset, table = start + len(data) + 16 * len(features), b""
        for section in features.values():
            table += struct.pack("<QQ", offset, len(section))
            offset += len(section)
        header = struct.pack("<8s9Q24x", b"PERFILE2", 104, 152, start - len(attrs), len(attrs),
                             start, len(data), 0, 0, sum(1 << bit for bit in features))
        self.data.write_bytes(header + struct.pack(f"<{nr_ids}Q", *range(1, nr_ids + 1)) + attrs +
                              data + table + b"".join(features.values()))
        self.log.write_text("".join(text for _, text in sorted(self.lines)))
        return self
