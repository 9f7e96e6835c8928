# SPDX-License-Identifier: GPL-2.0
"""Time and memory of the commands that read a log or a trace.

Every entry falls inside the recording, so each is read, placed and used.
"""
from __future__ import annotations

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchlib import PERF, WORK, Command, Cost, cost_of, row, run

MB = 10**6
PEER_MB, SMALL_MB, LARGE_MB = 20, 100, 1000
LINES_PER_BLOCK = 1000
COMMANDS = {
    "script": ["script", "-F", "tid,time"],
    "report": ["report", "--stdio", "-g", "none", "--during", "SELECT"],
    "clocks slowest": ["clocks", "slowest"],
}


@dataclass
class Recording:
    pid: int
    first_us: int
    last_us: int
    # The wall clock less the monotonic clock.
    boot_us: int


def record() -> Recording:
    workload = ("import os, time; start = time.time()\n"
                "while time.time() < start + 1: pass\n"
                "print(os.getpid(), int(start * 1e6), int(time.time() * 1e6),\n"
                "      int((time.time() - time.monotonic()) * 1e6))")
    output = run([PERF, "clocks", "record", "-q", "-N", "-g", "-o", "perf.data", "--",
                  sys.executable, "-c", workload])
    return Recording(*map(int, output.split()))


def postgres_block(recording: Recording, time_us: int) -> str:
    stamp = time.strftime("%F %T", time.gmtime(time_us // 10**6))
    head = f"{stamp}.{time_us % 10**6:06} UTC [{recording.pid}] LOG:  duration: 0."
    return "".join(f"{head}{number:03} ms  statement: SELECT abalance FROM pgbench_accounts "
                   f"WHERE aid = {number:06};\n" for number in range(LINES_PER_BLOCK))


def access_block(recording: Recording, time_us: int) -> str:
    stamp = time.strftime("%d/%b/%Y:%T", time.gmtime(time_us // 10**6))
    return "".join(f'10.0.0.1 - - [{stamp} +0000] "GET /cart/{number} HTTP/1.1" 200 512 "-" '
                   f'"Mozilla/5.0 (X11; Linux x86_64) Firefox/120.0" rt=0.{number:03}\n'
                   for number in range(LINES_PER_BLOCK))


def logback_block(recording: Recording, time_us: int) -> str:
    stamp = time.strftime("%FT%T", time.gmtime(time_us // 10**6))
    return "".join(f"{stamp}.{time_us // 1000 % 1000:03}Z [pool-1-thread-5] INFO  c.e.shop.Api - "
                   f"GET /cart/{number} 200 took {number} ms\n"
                   for number in range(LINES_PER_BLOCK))


def pino_block(recording: Recording, time_us: int) -> str:
    return "".join(f'{{"level":30,"time":{time_us // 1000},"pid":{recording.pid},"hostname":"a",'
                   f'"req":{{"url":"/cart/{number}"}},"responseTime":{number},"msg":"done"}}\n'
                   for number in range(LINES_PER_BLOCK))


def ftrace_block(recording: Recording, time_us: int) -> str:
    pid, mono_us = recording.pid, time_us - recording.boot_us
    head = (f"{'server':>16}-{pid:<7} [001] ..... {mono_us // 10**6}.{mono_us % 10**6:06}: "
            "tracing_mark_write:")
    return f"{head} B|{pid}|handle_request\n{head} E|{pid}\n" * (LINES_PER_BLOCK // 2)


def chrome_block(recording: Recording, time_us: int) -> str:
    return "".join(f'{{"pid":{recording.pid},"tid":{recording.pid},"ts":{time_us},"ph":"X",'
                   f'"cat":"io","name":"handle_request","dur":{number},"args":{{"n":{number}}}}},'
                   for number in range(LINES_PER_BLOCK))


def write_log(recording: Recording, block_of: Callable[[Recording, int], str], size_mb: int,
              start: str = "", end: str = "") -> Path:
    blocks = max(size_mb * MB // len(block_of(recording, recording.first_us)), 1)
    with (WORK / "log").open("w") as log:
        log.write(start)
        for block in range(blocks):
            elapsed_us = (recording.last_us - recording.first_us) * block // blocks
            log.write(block_of(recording, recording.first_us + elapsed_us))
        log.write(end)
    return WORK / "log"


def measure(command: Command) -> Cost:
    cost = cost_of(command)
    if "left out" in cost.stderr:
        sys.exit(f"error: {command} did not use the whole log:\n{cost.stderr}")
    return cost


def bench_logs() -> None:
    """The peer of a large log is a small one: neither figure should grow."""
    recording = record()
    costs: dict[str, list[Cost]] = {name: [] for name in COMMANDS}
    # The first, with a single block, is the baseline.
    for size_mb in (0, SMALL_MB, LARGE_MB):
        log = write_log(recording, postgres_block, size_mb)
        for name, command in COMMANDS.items():
            costs[name].append(measure([PERF, *command, "--events", log]))
    log.unlink()

    for name, (baseline, small, large) in costs.items():
        row(f"{name} --events, CPU per GB: {LARGE_MB} MB / {SMALL_MB} MB",
            (large.cpu_s - baseline.cpu_s) * 1000 / LARGE_MB,
            (small.cpu_s - baseline.cpu_s) * 1000 / SMALL_MB, "s")
        row("the same, peak memory", large.peak_mb, small.peak_mb, "MB",
            f"{baseline.peak_mb:.1f} MB with {LINES_PER_BLOCK} lines")


def bench_log_formats() -> None:
    """Both programs find each line's format and time, and then print the line."""
    recording = record()
    lnav: Command = ["env", f"HOME={WORK}", f"XDG_CONFIG_HOME={WORK}", "lnav", "-n", "log"]
    for name, block_of in [("PostgreSQL", postgres_block), ("an access log", access_block),
                           ("logback", logback_block), ("pino", pino_block)]:
        log = write_log(recording, block_of, PEER_MB)
        ours, peer = measure([PERF, *COMMANDS["script"], "--events", log]), cost_of(lnav)
        row(f"script --events / lnav -n, {PEER_MB} MB of {name}", ours.cpu_s, peer.cpu_s, "s")
        row("the same, peak memory", ours.peak_mb, peer.peak_mb, "MB")
    log.unlink()


def bench_trace_logs() -> None:
    recording = record()
    script: Command = [PERF, *COMMANDS["script"], "--events", WORK / "log"]

    def compare(what: str, ours: Cost, peer: Cost) -> None:
        row(f"script --events, {SMALL_MB} MB of {what}", ours.cpu_s, peer.cpu_s, "s")
        row("the same, peak memory", ours.peak_mb, peer.peak_mb, "MB")

    write_log(recording, postgres_block, SMALL_MB)
    plain = measure(script)
    write_log(recording, ftrace_block, SMALL_MB)
    compare("ftrace / of PostgreSQL", measure([*script, "--events-clock=mono"]), plain)

    log = write_log(recording, chrome_block, SMALL_MB, "[", "{}]")
    compare("Chrome JSON / json.load()", measure(script),
            measure([sys.executable, "-c", "import json; json.load(open('log'))"]))
    log.unlink()


BENCHES = {"logs": bench_logs, "log-formats": bench_log_formats, "trace-logs": bench_trace_logs}
