#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Measure the tool on this machine and the kernel in the VM, each figure beside its peer.

  bench.py [script] [memory] [record] [bound] [kernel]    (default: all)
"""
from __future__ import annotations

import os
import random
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

TOP = Path(__file__).resolve().parent.parent
WORK = TOP / "build/bench"
TOOLS = TOP / "build/linux/tools"
PERF = TOP / "build/bin/perf"
BASE_PERF = TOP / "build/base/bin/perf"
RECORD = ["record", "-q", "-B", "-N", "--no-bpf-event", "-o", "perf.data"]

Command = Sequence[object]


def run(command: Command) -> str:
    return subprocess.run([str(word) for word in command], cwd=WORK, check=True, text=True,
                          stdout=subprocess.PIPE, stdin=subprocess.DEVNULL).stdout


def build(name: str, *more: object) -> Path:
    run(["gcc", "-O2", "-o", name, TOP / f"tests/programs/{name}.c", *more])
    return WORK / name


def row(what: str, ours: float, peer: float, unit: str, note: str = "") -> None:
    print(f"{what:<58} {ours:9.3f} {peer:9.3f} {unit:<3} {ours / peer:7.4f}  {note}", flush=True)


def in_turns(rounds: int, measure: Callable[[Command], float],
             commands: list[Command]) -> list[list[float]]:
    """Take the commands in a new order each round, so that drift hits all alike."""
    results: list[list[float]] = [[] for _ in commands]
    for _ in range(rounds):
        for index in random.sample(range(len(commands)), len(commands)):
            results[index].append(measure(commands[index]))
    return results


def wall_seconds(command: Command) -> float:
    start = time.perf_counter()
    subprocess.run([str(word) for word in command], cwd=WORK, check=True,
                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start


def bench_script() -> None:
    workload = build("workload")
    for millions, rounds in ((1, 9), (10, 3)):
        run([PERF, *RECORD, "--clocks", "-e", "page-faults:u", "-c", 1, "--", workload, "faults",
             millions * 10**6])
        moved, plain, base = (min(times) for times in in_turns(rounds, wall_seconds, [
            [PERF, "script", "-i", "perf.data", "--clock", "realtime"],
            [PERF, "script", "-i", "perf.data"], [BASE_PERF, "script", "-i", "perf.data"]]))
        row(f"script --clock realtime / script, {millions} M samples", moved, plain, "s")
        row(f"script --clock realtime / unpatched script, {millions} M samples", moved, base, "s")
    os.remove(WORK / "perf.data")


def bench_memory() -> None:
    engine = "clock track track-lookup model sync payload zone meta format".split()
    day = build("sync_day", "-D_GNU_SOURCE", "-I", TOP / "tools/perf", "-I", TOOLS / "include",
                "-I", TOOLS / "include/uapi", "-I", TOOLS / "arch/x86/include/uapi",
                *(TOP / f"tools/perf/util/clocks/{name}.c" for name in engine))
    plain, merged, steered = (int(run([day, how])) / 1024 for how in ("plain", "merged", "steered"))
    row("a day of sync points / every point kept", merged, plain, "MB", "recorder and reader")
    row("the same, frequency changed each second", steered, plain, "MB", "recorder and reader")


def bench_record() -> None:
    job = ["-e", "cpu-clock:u", "--", build("workload"), "spin", 3 * 10**8]
    ours, base = in_turns(40, lambda command: int(run(command).split()[0]) / 1e9,
                          [[PERF, *RECORD, "--clocks", *job], [BASE_PERF, *RECORD, *job]])
    ratios = [a / b for a, b in zip(ours, base)]
    row("workload under record --clocks / unpatched record", statistics.median(ours),
        statistics.median(base), "s",
        f"standard error {statistics.stdev(ratios) / len(ratios) ** 0.5:.4f}")


def bench_bound() -> None:
    def medians(*options: str) -> dict[str, float]:
        run([PERF, *RECORD, *options, "-e", "cpu-clock:u", "--", build("workload"), "spin", 10**9])
        text = run([PERF, "script", "-i", "perf.data", "-F", "clocks"])
        return {name: statistics.median(map(int, re.findall(rf" {name}=[\d.]+~(\d+)", text))) / 1000
                for name in ("mono_raw", "realtime")}

    asked, silent = medians("--clocks"), medians()
    for name in asked:
        row(f"median bound of {name}: --clocks / by default", asked[name], silent[name], "us")


def bench_kernel() -> None:
    program = build("sample_cost", "-isystem", TOP / "build/kernel/usr/include",
                    "-I", TOP / "tools/testing/selftests/perf_events")
    (WORK / "vm").mkdir(exist_ok=True)

    def costs(kernel: str) -> dict[str, float]:
        text = run([TOP / "scripts/vm.sh", "-i", "-c", 1, "-k", kernel, "-d", "vm", "-r", program,
                    "-a", "lockdep.prove_locking=0", program.name])
        return {name: float(count) for name, count in map(str.split, text.splitlines())}

    ours, base = costs("ours"), costs("base")
    row("a sample with no clocks / unpatched", ours["plain"], base["plain"], "ins")
    row("perf clock and mono_raw / unpatched use_clockid", ours["two"], base["clockid"], "ins")
    row("all seven clocks / unpatched use_clockid", ours["all"], base["clockid"], "ins")


def main() -> None:
    benches = {"script": bench_script, "memory": bench_memory, "record": bench_record,
               "bound": bench_bound, "kernel": bench_kernel}
    if not set(sys.argv[1:]) <= set(benches):
        sys.exit(__doc__)

    WORK.mkdir(parents=True, exist_ok=True)
    print(f"{'':<58} {'ours':>9} {'peer':>9}     {'ratio':>7}")
    for name in sys.argv[1:] or benches:
        benches[name]()


if __name__ == "__main__":
    main()
