# SPDX-License-Identifier: GPL-2.0
"""perf clocks watch, left alone beside a saturated PostgreSQL. It takes root.

Stalls with known causes are planted at even intervals, and the log is rotated between them. It
fails unless each is caught and explained within the limits. WATCH_SECONDS (default: 600) sets
the length, and WATCH_STALLS (default: 20) their number. The dumps stay in build/bench/watch/.
"""
from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import threading
import time
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, repeat
from pathlib import Path
from typing import Any

from benchlib import PERF, WORK, cost_of, row
from benchloads import Load, postgres, started, wait_until

MOST_MB = 256
LEAST_HELD_SECONDS = 10
COMPUTE = ("do $$ declare stop timestamptz := clock_timestamp() + '0.5 s'; "
           "begin while clock_timestamp() < stop loop end loop; end $$;")
# Only the clients that it holds up are in the log, and never the session that has the lock.
LOCK = "set log_min_duration_statement = -1; begin; lock pgbench_accounts;\n{}\ncommit;"
SCRIPTS = {
    "the holder of a lock sleeps": LOCK.format("select pg_sleep(0.5);"),
    "the holder of a lock computes": LOCK.format(COMPUTE),
    "the holder of a lock waits for its client": LOCK.format("\\! sleep 0.5"),
    "a statement computes": COMPUTE,
}


@dataclass
class Stall:
    kind: str
    backend: int
    start: float
    end: float

    def is_at(self, finding: dict[str, Any]) -> bool:
        ended = datetime.fromisoformat(re.sub(r"(\.\d{6})\d+", r"\1", finding["wall_clock"]))
        return self.start + 0.4 < ended.timestamp() < self.end + 0.2

    def is_explained_by(self, finding: dict[str, Any]) -> bool:
        root, waiters = finding["root"], [link["pid"] for link in finding["chain"]]
        if not root:
            return False
        if "client" in self.kind:
            return self.backend in waiters and root["comm"] in ("psql", "sh", "sleep")
        # Beside the load, a backend that computes can spend most of its time waiting for a CPU.
        kinds = ("timer",) if "sleeps" in self.kind else ("running", "runnable")
        return bool(root["pid"] == self.backend and root["kind"] in kinds)


def plant(load: Load, kind: str) -> Stall:
    home = load.log.parent
    [psql] = home.glob("usr/lib/postgresql/*/bin/psql")
    start = time.time()
    output = subprocess.run([str(psql), "-XqAt", "-h", str(home), "-U", "postgres"], text=True,
                            input=f"select pg_backend_pid();\n{SCRIPTS[kind]}\n", check=True,
                            stdout=subprocess.PIPE).stdout
    return Stall(kind, int(output.split()[0]), start, time.time())


def family_of(pid: int) -> list[int]:
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [pid, *(one for child in children for one in family_of(int(child)))]


def memory_of(watcher: int) -> Counter[str]:
    """The bytes of its processes, of their files in memory, of the rings and of the BPF maps."""
    parts: dict[tuple[str, object], int] = {}
    for name, pid in zip(chain(["watcher", "recorder"], repeat("jobs")), family_of(watcher)):
        home = Path(f"/proc/{pid}")
        kib = dict(re.findall(r"(\w+): +(\d+) kB", (home / "smaps_rollup").read_text()))
        parts[name, pid] = (int(kib.get("Pss", 0)) - int(kib.get("Pss_Shmem", 0))) * 1024
        maps = (home / "maps").read_text()
        for start, end in re.findall(r"(?m)^(\w+)-(\w+) .*\[perf_event]", maps):
            parts["rings", start] = int(end, 16) - int(start, 16)
        for fd in (home / "fd").iterdir():
            target = os.readlink(fd)
            if target.startswith("/memfd:"):
                parts["segments", fd.stat().st_ino] = fd.stat().st_blocks * 512
            elif "bpf-map" in target:
                info = dict(re.findall(r"(\w+):\s+(\d+)", (home / "fdinfo" / fd.name).read_text()))
                parts["BPF", info["map_id"]] = int(info["memlock"])
    return sum((Counter({name: size}) for (name, _), size in parts.items()), Counter())


def sample_memory(watcher: subprocess.Popen[bytes], sizes: list[Counter[str]]) -> None:
    while watcher.poll() is None:
        try:
            sizes.append(memory_of(watcher.pid))
        except OSError:
            # A process or a descriptor went away while it was looked at.
            pass
        time.sleep(0.1)


def findings_of(dump: Path) -> list[dict[str, Any]]:
    """Those that the watcher has printed, with their details."""
    command = shlex.split((dump / "trigger.txt").read_text().splitlines()[-1])
    output = subprocess.run([*command, "--json"], cwd=dump, capture_output=True).stdout
    printed = " ".join((dump / "explanation.txt").read_text().split())
    # The sentence ends with other programs, whose files may have changed since.
    return [one for one in json.loads(output or '{"slowest": []}')["slowest"]
            if " ".join(one["because"].split(", which was taken")[0].split()) in printed]


def bench_watch() -> None:
    if os.geteuid():
        print("watch: skipped, since it takes root")
        return
    seconds = float(os.environ.get("WATCH_SECONDS", 600))
    count = int(os.environ.get("WATCH_STALLS", 20))
    home = WORK / "watch"
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir()
    output = home / "output"
    stalls: list[Stall] = []
    sizes: list[Counter[str]] = []

    with postgres() as load, output.open("w") as file, started(
            [PERF, "clocks", "watch", "-p", load.pid, "--events", load.log, "--slower-than",
             "200ms"], cwd=home, stdout=file, stderr=file) as watcher:
        wait_until(lambda: "watching" in output.read_text(), "the watch has begun")
        threading.Thread(target=sample_memory, args=(watcher, sizes)).start()
        start, rates = time.monotonic(), []
        for number in range(count):
            time.sleep(max(start + seconds * (number + 0.5) / count - time.monotonic() - 1, 0))
            for path in load.counted:
                os.truncate(path, 0)
            rates.append(load.rate(1))
            if time.monotonic() - start > 2 * LEAST_HELD_SECONDS:
                watcher.send_signal(signal.SIGUSR1)
            # As Debian's logrotate does it for PostgreSQL.
            if number == count // 2:
                shutil.copy(load.log, f"{load.log}.1")
                os.truncate(load.log, 0)
            stalls.append(plant(load, list(SCRIPTS)[number % len(SCRIPTS)]))
        time.sleep(max(start + seconds - time.monotonic(), 0))
        watcher.terminate()
        status = watcher.wait()
        # The server's symbols go away with it.
        dumps = sorted(home.glob("perf-watch/*"))
        findings = [finding for dump in dumps for finding in findings_of(dump)]

    caught = right = 0
    for stall in stalls:
        its = [finding for finding in findings if stall.is_at(finding)]
        caught += bool(its)
        right += bool(its) and stall.is_explained_by(its[0])
        if not its or not stall.is_explained_by(its[0]):
            print(f"missed: {stall}: {[finding['because'] for finding in its]}")

    peak = max(sizes, key=Counter.total)
    held = min(map(float, re.findall(r"holds (\S+) s in", output.read_text())))
    delay = max((dump / "explanation.txt").stat().st_mtime - (dump / "perf.data").stat().st_mtime
                for dump in dumps)
    size = max(sum(path.stat().st_size for path in dump.iterdir()) for dump in dumps)
    row("watch: stalls caught, of those planted", caught, count, "",
        f"in {seconds:.0f} s at {sum(rates) / count / 1e3:.0f}k transactions a second")
    row("watch: stalls explained rightly", right, count, "",
        f"{len(dumps)} dumps of up to {size / 1e6:.1f} MB, explained within {delay:.0f} s")
    row("watch: peak memory, and its limit", peak.total() / 1e6, MOST_MB, "MB",
        ", ".join(f"{name} {part / 1e6:.0f}" for name, part in peak.most_common()))
    row("watch: least time held, and its limit", held, LEAST_HELD_SECONDS, "s")
    if status or right < count or peak.total() > MOST_MB * 1e6 or held < LEAST_HELD_SECONDS:
        raise SystemExit(f"error: the watch fell short; see {output}")


def bench_lines() -> None:
    """The CPU time for a line of an access log in which no two are alike, beside that of awk."""
    count, home = 1000000, WORK / "watch-lines"
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir()
    stamp, output = time.strftime("%d/%b/%Y:%H:%M:%S %z"), home / "output"
    text = "".join(f'10.0.0.{number % 200} - - [{stamp}] "GET /item/{number} HTTP/1.1" 200 600 '
                   f'"-" "-" rt=0.00{number % 10}\n' for number in range(count))
    with started(["sleep", "1d"]) as idle, output.open("w") as file, started(
            [PERF, "clocks", "watch", "-p", idle.pid, "--events", "log", "--slower-than", "200ms"],
            cwd=home, stdout=file, stderr=file) as watcher:
        wait_until(lambda: "watching" in output.read_text(), "the watch has begun")
        (home / "log").write_text(text + text[:text.index("rt=")] + "rt=0.300\n")
        wait_until(lambda: "Saved" in output.read_text(), "the last line is noticed")
        spent_ns = int(Path(f"/proc/{watcher.pid}/schedstat").read_text().split()[0])
    peer = cost_of(["awk", "-F", "rt=", "$2 > 0.2", home / "log"])
    row("watch: a line of an access log, beside awk", spent_ns / count / 1e3,
        peer.cpu_s * 1e6 / count, "us")
    shutil.rmtree(home)


BENCHES = {"watch": bench_watch, "watch-lines": bench_lines}
