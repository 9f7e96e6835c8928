#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Time and memory of the commands that read a log, as the log grows.

  bench-logs.py [MB...]    the sizes to try (default: 100 1000)

Every line falls inside the recording, so each is read, placed and used. The exit
status is 1 if time grows faster than the log or a log takes 100 MB of memory.
"""
from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(__file__).resolve().parent.parent / "build"
PERF = BUILD / "bin/perf"
MB = 10**6
MAX_EXTRA_MB = 100
# How much more a byte of the largest log may cost than one of the smallest.
MAX_GROWTH = 1.3
LINES_PER_BLOCK = 1000
COMMANDS = {
    "script": ["script", "-F", "tid,time"],
    "report": ["report", "--stdio", "-g", "none", "--during", "SELECT"],
    "clocks slowest": ["clocks", "slowest"],
}


@dataclass
class Recording:
    path: Path
    pid: int
    first_us: int
    last_us: int


@dataclass
class Cost:
    cpu_s: float
    peak_mb: float


def record(path: Path) -> Recording:
    workload = ("import os, time; start = time.time()\n"
                "while time.time() < start + 1: pass\n"
                "print(os.getpid(), int(start * 1e6), int(time.time() * 1e6))")
    output = subprocess.run([PERF, "clocks", "record", "-q", "-N", "-g", "-o", path, "--",
                             sys.executable, "-c", workload],
                            check=True, stdout=subprocess.PIPE, text=True).stdout
    return Recording(path, *map(int, output.split()))


def block_of(recording: Recording, time_us: int) -> str:
    stamp = time.strftime("%F %T", time.gmtime(time_us // 10**6))
    head = f"{stamp}.{time_us % 10**6:06} UTC [{recording.pid}] LOG:  duration: 0."
    return "".join(f"{head}{number:03} ms  statement: SELECT abalance FROM pgbench_accounts "
                   f"WHERE aid = {number:06};\n" for number in range(LINES_PER_BLOCK))


def write_log(path: Path, recording: Recording, size: int) -> None:
    blocks = max(size // len(block_of(recording, recording.first_us)), 1)
    with path.open("w") as log:
        for block in range(blocks):
            elapsed_us = (recording.last_us - recording.first_us) * block // blocks
            log.write(block_of(recording, recording.first_us + elapsed_us))


def measure(command: list[str], recording: Recording, log: Path) -> Cost:
    with tempfile.TemporaryFile() as errors:
        child = subprocess.Popen([PERF, *command, "-i", recording.path, "--events", log],
                                 stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        errors.seek(0)
        said = errors.read().decode()
    if status or "left out" in said:
        sys.exit(f"error: perf {command[0]} did not use the whole log:\n{said}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / MB)


def main() -> None:
    if not all(word.isdigit() and int(word) for word in sys.argv[1:]):
        sys.exit(__doc__)
    sizes_mb = sorted(map(int, sys.argv[1:])) or [100, 1000]

    costs: dict[str, list[Cost]] = {name: [] for name in COMMANDS}
    with tempfile.TemporaryDirectory(dir=BUILD) as directory:
        recording = record(Path(directory) / "perf.data")
        log = Path(directory) / "server.log"
        # The first, with a single block, is the baseline.
        for size_mb in [0, *sizes_mb]:
            write_log(log, recording, size_mb * MB)
            for name, command in COMMANDS.items():
                costs[name].append(measure(command, recording, log))

    passed = True
    print("| command | log | CPU time | per GB | extra memory |\n|---|---|---|---|---|")
    for name, (baseline, *measured) in costs.items():
        rates = [(cost.cpu_s - baseline.cpu_s) * 1000 / size_mb
                 for cost, size_mb in zip(measured, sizes_mb)]
        for size_mb, cost, rate in zip(sizes_mb, measured, rates):
            extra_mb = cost.peak_mb - baseline.peak_mb
            passed &= extra_mb < MAX_EXTRA_MB and rate <= rates[0] * MAX_GROWTH
            print(f"| `perf {name}` | {size_mb} MB | {cost.cpu_s:.2f} s | {rate:.1f} s "
                  f"| {extra_mb:.1f} MB |")
    sys.exit(0 if passed else "error: time or memory grows too fast")


if __name__ == "__main__":
    main()
