# SPDX-License-Identifier: GPL-2.0
"""What each recorder costs a saturated server. It takes root.

The load never stops. A round starts one recorder, lets it settle, measures the throughput and kills
it. That is held against the throughput just before and just after, since a shared machine changes
its speed within seconds. Each row gets rounds until the standard error of its mean is small enough.

OVERHEAD=REGEX picks rows. OVERHEAD_SECONDS limits the time for each server.
"""
from __future__ import annotations

import os
import random
import re
import statistics
import subprocess
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

from benchlib import BASE_PERF, PERF, Command, row
from benchloads import Load, directory, nginx, postgres, started, wait_until

BARE_SECONDS, SETTLE_SECONDS = 0.8, 1.0
OFFCPUTIME = "/usr/sbin/offcputime"


@dataclass
class Recorder:
    name: str
    command: Command
    most_error: float = 0.02
    seconds: float = 1.5
    # With the recorder and without, and the bytes that it writes in a second.
    rates: list[float] = field(default_factory=list)
    bare: list[float] = field(default_factory=list)
    written: list[float] = field(default_factory=list)

    def kept(self) -> float:
        return sum(self.rates) / sum(self.bare)

    def error(self) -> float:
        rests = [rate - self.kept() * bare for rate, bare in zip(self.rates, self.bare)]
        return float(statistics.stdev(rests) / len(rests) ** 0.5 / statistics.mean(self.bare))

    def is_done(self) -> bool:
        """A few rounds can agree by chance, so 2 points take at least 15, and 1 point 30."""
        return len(self.rates) >= round(0.3 / self.most_error) and self.error() < self.most_error


def recorders(load: Load, idle: int) -> list[Recorder]:
    ours = [PERF, "clocks", "record", "-N", "-o", "data"]
    unpatched = [BASE_PERF, "record", "-N", "-g", "-e", "cpu-clock", "-o", "data"]
    logs_all = load.log in load.counted
    return [
        Recorder("record -p", [*ours, "-p", load.pid], 0.01),
        Recorder("record -a", [*ours, "-a"], 0.01),
        *[Recorder("record -p --log", [*ours, "-p", load.pid, "--log", load.log])] * logs_all,
        Recorder("record -p of an idle neighbour", [*ours, "-p", idle]),
        # It ends a part of its recording every five seconds, and that has to be measured too.
        Recorder("watch -p", [PERF, "clocks", "watch", "-p", load.pid, "--events", load.log,
                              "--slower-than", "200ms", "-o", "dumps"], 0.01, seconds=5),
        Recorder("record -p --every-switch", [*ours, "--every-switch", "-p", load.pids()]),
        Recorder("bcc's offcputime -m 1000", [OFFCPUTIME, "-m", 1000], 0.01),
        Recorder("unpatched record -g -F 999 -p", [*unpatched, "-F", 999, "-p", load.pids()]),
        Recorder("unpatched record -g -F 99 -a", [*unpatched, "-F", 99, "-a"]),
    ]


def size_of(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def is_recording(recorder: Recorder, process: subprocess.Popen[bytes], home: Path) -> bool:
    messages = (home / "messages").read_text()
    if process.poll() is not None or "every switch is kept" in messages:
        raise SystemExit(f"error: {recorder.name} said:\n{messages}")
    if OFFCPUTIME in recorder.command:
        return any("bpf_link" in os.path.realpath(fd)
                   for fd in Path(f"/proc/{process.pid}/fd").iterdir())
    return size_of(home / "data") > 0 or "watching" in messages


def measure(recorder: Recorder, load: Load, before: float) -> float:
    """Takes and returns the throughput without a recorder."""
    # These would fill the disk, and writing them back would disturb the measurements.
    for path in load.counted:
        os.truncate(path, 0)

    with directory() as home, (home / "messages").open("w") as messages:
        with started(recorder.command, cwd=home, stderr=messages) as process:
            wait_until(lambda: is_recording(recorder, process, home), f"{recorder.name} records")
            time.sleep(SETTLE_SECONDS)
            size, start = size_of(home / "data"), time.perf_counter()
            recorder.rates.append(load.rate(recorder.seconds))
            recorder.written.append((size_of(home / "data") - size) /
                                    (time.perf_counter() - start))
            is_recording(recorder, process, home)

        # The kernel takes a moment to remove its events and programs.
        (home / "data").unlink(missing_ok=True)
        time.sleep(0.15)
        after = load.rate(BARE_SECONDS)
    recorder.bare.append((before + after) / 2)
    return after


def bench_server(name: str, server: Callable[[], AbstractContextManager[Load]]) -> None:
    end = time.monotonic() + float(os.environ.get("OVERHEAD_SECONDS", 1800))
    with started(["sleep", "1d"]) as idle, server() as load:
        rows = [one for one in recorders(load, idle.pid)
                if re.search(os.environ.get("OVERHEAD", ""), f"{name}: {one.name}")]
        bare = load.rate(BARE_SECONDS)
        while (due := [one for one in rows if not one.is_done()]) and time.monotonic() < end:
            for one in random.sample(due, len(due)):
                bare = measure(one, load, bare)

    for one in rows:
        error = f"{one.error():.3f}" if one.rates[1:] else "?"
        # The unpatched perf writes when a ring is half full, which takes longer than a round.
        written = (f"writes {statistics.mean(one.written) / 1e6:.3f} MB/s" if any(one.written)
                   else "wrote nothing within a round")
        row(f"{name}: {one.name}", statistics.mean(one.rates) / 1e3,
            statistics.mean(one.bare) / 1e3, "k/s",
            f"error {error} in {len(one.rates)} rounds; {written}")


def bench_overhead() -> None:
    if os.geteuid():
        print("overhead: skipped, since it takes root")
        return
    bench_server("PostgreSQL", postgres)
    bench_server("nginx", nginx)


BENCHES = {"overhead": bench_overhead}
