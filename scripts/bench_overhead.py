# SPDX-License-Identifier: GPL-2.0
"""What each recorder costs a saturated server. It takes root.

The load never stops. In each round, every recorder in turn is started, given time to settle, and
measured between two measurements with no recorder. A row gets rounds until the 95% interval of
its mean is within 2 points. OVERHEAD=REGEX picks rows, and OVERHEAD_SECONDS limits each server.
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

MOST_ERROR = 0.02
LEAST_ROUNDS = 5
BARE_SECONDS, SETTLE_SECONDS = 0.5, 0.8


@dataclass
class Recorder:
    name: str
    command: Callable[[Load], Command]
    # watch ends a part of its recording every five seconds, and that has to be in the measurement.
    seconds: float = 1.0
    kept: list[float] = field(default_factory=list)
    bare: list[float] = field(default_factory=list)
    written: list[float] = field(default_factory=list)

    def error(self) -> float:
        """The factor is within 1% of Student's t from four degrees of freedom on."""
        count = len(self.kept)
        factor = 1.96 + 2.4 / (count - 1) + 3.4 / (count - 1) ** 2
        return float(factor * statistics.stdev(self.kept) / count ** 0.5)

    def is_done(self) -> bool:
        return len(self.kept) >= LEAST_ROUNDS and self.error() < MOST_ERROR


def recorders(idle: int) -> list[Recorder]:
    def ours(*options: str) -> Command:
        return [PERF, "clocks", "record", "-N", "-o", "data", *options]

    def unpatched(*options: str) -> Command:
        return [BASE_PERF, "record", "-N", "-g", "-e", "cpu-clock", "-o", "data", *options]

    return [
        Recorder("record -p", lambda load: ours("-p", str(load.pid))),
        Recorder("record -a", lambda load: ours("-a")),
        Recorder("record -a --call-graph fp", lambda load: ours("-a", "--call-graph", "fp")),
        Recorder("record -p of an idle neighbour", lambda load: ours("-p", str(idle))),
        Recorder("watch -p", lambda load: [
            PERF, "clocks", "watch", "-p", load.pid, "--events", load.log, "--slower-than",
            "200ms", "-o", "dumps"], 5),
        Recorder("record -p --every-switch",
                 lambda load: ours("--every-switch", "-p", load.pids())),
        Recorder("bcc's offcputime -m 1000", lambda load: ["/usr/sbin/offcputime", "-m", 1000]),
        Recorder("unpatched record -g -F 999 -p",
                 lambda load: unpatched("-F", "999", "-p", load.pids())),
        Recorder("unpatched record -g -F 99 -a", lambda load: unpatched("-F", "99", "-a")),
    ]


def size_of(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def is_recording(process: subprocess.Popen[bytes], home: Path) -> bool:
    messages = (home / "messages").read_text()
    if process.poll() is not None or "every switch is kept" in messages:
        raise SystemExit(f"error: {process.args!r} said:\n{messages}")
    return bool(size_of(home / "data") or "watching" in messages or (
        "offcputime" in repr(process.args) and
        any("bpf_link" in os.path.realpath(fd) for fd in Path(f"/proc/{process.pid}/fd").iterdir())))


def measure(recorder: Recorder, load: Load, before: float) -> float:
    """Returns the rate without a recorder afterwards."""
    # These would fill the disk, and writing them back would disturb the measurements.
    for path in load.counted:
        os.truncate(path, 0)
    with directory() as home, (home / "messages").open("w") as messages, started(
            recorder.command(load), cwd=home, stderr=messages) as process:
        wait_until(lambda: is_recording(process, home), f"{recorder.name} records")
        time.sleep(SETTLE_SECONDS)
        size, start = size_of(home / "data"), time.perf_counter()
        rate = load.rate(recorder.seconds)
        recorder.written.append((size_of(home / "data") - size) / (time.perf_counter() - start))
        is_recording(process, home)

    # The kernel takes a moment to remove its events and programs.
    time.sleep(0.2)
    after = load.rate(BARE_SECONDS)
    recorder.bare.append((before + after) / 2)
    recorder.kept.append(rate / recorder.bare[-1])
    return after


def bench_server(name: str, server: Callable[[], AbstractContextManager[Load]]) -> None:
    end = time.monotonic() + float(os.environ.get("OVERHEAD_SECONDS", 1200))
    with started(["sleep", "1d"]) as idle, server() as load:
        rows = [one for one in recorders(idle.pid)
                if re.search(os.environ.get("OVERHEAD", ""), f"{name}: {one.name}")]
        while (due := [one for one in rows if not one.is_done()]) and time.monotonic() < end:
            rate = load.rate(BARE_SECONDS)
            for one in random.sample(due, len(due)):
                rate = measure(one, load, rate)

    for one in rows:
        bare, error = statistics.mean(one.bare) / 1e3, one.error() if one.kept[1:] else 1
        row(f"{name}: {one.name}", statistics.mean(one.kept) * bare, bare, "k/s",
            f"+-{error:.3f} in {len(one.kept)} rounds; "
            f"writes {statistics.mean(one.written) / 1e6:.2f} MB/s")


def bench_overhead() -> None:
    if os.geteuid():
        print("overhead: skipped, since it takes root")
        return
    bench_server("PostgreSQL", postgres)
    bench_server("nginx", nginx)


BENCHES = {"overhead": bench_overhead}
