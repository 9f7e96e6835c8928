# SPDX-License-Identifier: GPL-2.0
"""Writing a made-up recording in which the kernel chose the waits, as waits.h describes it."""
import struct

from perf_file import string
from schedule_file import CLOCK, MS, NR_CPUS, Schedule

NAMES = ["cpu-clock", "waits", "totals", "wakes", "kernel-wakes", "writes"]
WAITS, TOTALS, WAKES, KERNEL_WAKES, WRITES = range(1, 6)
SAMPLED, BLOCKED, OPEN, MOVED, HIDES_WRITES, OUTSIDER = (1 << bit for bit in range(6))
TIMER = "hrtimer_wakeup [k]<asm_sysvec_apic_timer_interrupt [k]"
BPF_OUTPUT = 10


class Waits(Schedule):
    nr_events = len(NAMES)

    def __init__(self, directory, rate=1.0):
        """CLOCK_MONOTONIC runs at that rate, and has an origin of its own."""
        super().__init__(directory)
        self.rate, self.ends = rate, {}
        self.raw_sample(TOTALS, 0, 900, 0, "stamp [k]", struct.pack("<Q64x", self.mono(0)))

    def mono(self, ms):
        return 77 * 10**9 + round(ms * MS * self.rate)

    def stretch(self, tid, summed=(0, 0, 0), run=0, blocked=0, runnable=0, stack=None, waits=None,
                by=None, cpu=0, flags=0, start=None, is_lost=False):
        """Add the next record of a thread, and return its end.

        summed is its running, blocked and runnable time. Its samples have stack, one for each
        millisecond that it ran. by is TIMER, or the thread that ended the wait.
        """
        since = self.ends.get(tid, 0) if start is None else start
        began = since + sum(summed)
        woken = began + run + blocked
        end = woken + runnable
        for n in range(int(summed[0]) if stack else 0):
            self.sample(CLOCK, since + (n + 0.5) * sum(summed) / summed[0], tid, cpu, stack)
        for n in range(int(run) if stack else 0):
            self.sample(CLOCK, began + n + 0.5, tid, cpu, stack)
        if by:
            self.raw_sample(KERNEL_WAKES if by == TIMER else WAKES, woken, 0 if by == TIMER else by,
                            cpu, by if by == TIMER else "futex_wake [k]<reply",
                            struct.pack("<3Q", tid, self.mono(woken), by == TIMER))
        if not is_lost:
            self.raw_sample(WAITS if waits else TOTALS, end, tid, cpu, waits or "switch [k]",
                            struct.pack("<9Q", 0 if flags & OPEN else self.mono(end),
                                        self.mono(since), round(summed[0] * MS * self.rate),
                                        round(summed[2] * MS * self.rate), self.mono(began),
                                        self.mono(began + run), self.mono(woken), self.mono(end),
                                        flags | BLOCKED * bool(blocked) | cpu << 32))
        if not flags & OPEN:
            self.ends[tid] = end
        return end

    def wrote(self, ms, tid, size):
        self.raw_sample(WRITES, ms, tid, 0, "write", struct.pack("<Q", size))

    def attr(self, event):
        attr = super().attr(event)
        struct.pack_into("<IIQ", attr, 0, 1, 136, event and BPF_OUTPUT)
        struct.pack_into("<Q", attr, 40, self.flags)
        return attr

    def describe_events(self):
        return {12: struct.pack("<II", len(NAMES), 136) + b"".join(
            self.attr(event)[:136] + struct.pack("<I", NR_CPUS) + string(name) +
            struct.pack(f"<{NR_CPUS}Q", *range(1 + event * NR_CPUS, 1 + (event + 1) * NR_CPUS))
            for event, name in enumerate(NAMES))}
