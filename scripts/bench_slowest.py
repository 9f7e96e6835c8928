# SPDX-License-Identifier: GPL-2.0
"""How the latency commands grow with their input, what the chain costs, and large runtimes."""
from __future__ import annotations

from benchlib import PERF, WORK, Command, build, cost_of, in_turns, row, run, wall_seconds

GO = """package main

import ("crypto/sha256"; "encoding/json"; "fmt"; "syscall"; "time")

func main() {
    for i := 0; i < 200; i++ {
        start := time.Now()
        text, _ := json.Marshal(make([]struct{ Id int }, 20000+i*200))
        sha256.Sum256(text)
        end := time.Now()
        fmt.Printf("%d tid=%d GET / took %dns\\n", end.UnixNano(), syscall.Gettid(), end.Sub(start))
    }
}
"""
NODE = """
for (let i = 0; i < 200; i++) {
    const start = Date.now();
    JSON.parse(JSON.stringify(Array.from({ length: 5000 + i * 50 }, (_, id) => ({ id }))));
    console.log(`${Date.now()} tid=${process.pid} GET / took ${Date.now() - start}ms`);
}
"""


def record(name: str, *command: object) -> None:
    (WORK / f"{name}.log").write_text(run([PERF, "clocks", "record", "-q", "-N", "-o",
                                           f"{name}.data", *command]))


def record_requests(name: str, *sizes: int) -> None:
    record(name, "--call-graph", "fp", "-m", "256M", "--", build("many_requests", "-pthread"),
           *sizes)


def slowest(name: str, *more: object) -> Command:
    return [PERF, "clocks", "slowest", "-i", f"{name}.data", "--events", f"{name}.log", *more]


def diff(name: str) -> Command:
    return [PERF, "clocks", "diff", "--events", f"{name}.log", f"{name}.data", f"{name}.data"]


def compare(what: str, ours: Command, peer: Command, note: str) -> None:
    times = in_turns(3, lambda command: cost_of(command).cpu_s, [ours, peer])
    row(what, min(times[0]), min(times[1]), "s", note)


def bench_growth() -> None:
    """The first step makes the recording ten times as large in every way."""
    for name, sizes in {"small": (200, 10000, 500), "large": (2000, 100000, 5000),
                        "threads": (2000, 10000, 500), "names": (200, 100000, 500)}.items():
        record_requests(name, *sizes, 1)

    for what, ours, peer in (("threads, names and lines", "large", "small"),
                             ("threads", "threads", "small"), ("lines", "names", "small"),
                             ("names and threads", "large", "names")):
        compare(f"diff, ten times the {what}", diff(ours), diff(peer), "at most 12")
        compare(f"slowest, ten times the {what}", slowest(ours), slowest(peer), "at most 12")
    compare("slowest -n 10000, against -n 1000", slowest("large", "-n", 10000),
            slowest("large", "-n", 1000), "at most 12")


def bench_chain() -> None:
    record_requests("waits", 1, 500, 1, 1000)
    compare("slowest on a million waits, against --no-chain", slowest("waits"),
            slowest("waits", "--no-chain"), "at most 1.5")
    (WORK / "waits.data").unlink()


def bench_runtimes() -> None:
    (WORK / "shop.go").write_text(GO)
    run(["env", f"GOCACHE={WORK}/go-cache", "go", "build", "-o", "shop", "shop.go"])
    record("go", "--", "./shop")
    record("node", "--", "node", "-e", NODE)
    for name in ("go", "node"):
        times = in_turns(3, wall_seconds,
                         [slowest(name), [PERF, "script", "-G", "-i", f"{name}.data"]])
        row(f"slowest on {name}, against perf script -G", min(times[0]), min(times[1]), "s",
            "under 3, or under 2 s")


BENCHES = {"growth": bench_growth, "chain": bench_chain, "runtimes": bench_runtimes}
