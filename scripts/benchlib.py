# SPDX-License-Identifier: GPL-2.0
"""What the benchmarks share: running things in turns, and the rows of the table."""
from __future__ import annotations

import random
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

TOP = Path(__file__).resolve().parent.parent
WORK = TOP / "build/bench"
TOOLS = TOP / "build/linux/tools"
PERF = TOP / "build/bin/perf"
BASE_PERF = TOP / "build/base/bin/perf"
RECORD = ["record", "-q", "-B", "-N", "--no-bpf-event", "-o", "perf.data"]

Command = Sequence[object]


@dataclass
class Cost:
    cpu_s: float
    peak_mb: float
    stderr: str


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


def cost_of(command: Command) -> Cost:
    """A child's peak memory starts at its parent's, so the parent has to be a small program."""
    result = subprocess.run(["time", "-o", "cost", "-f", "%U %S %M", *map(str, command)], cwd=WORK,
                            stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if result.returncode:
        sys.exit(f"error: {command} failed:\n{result.stderr}")
    user_s, system_s, peak_kib = map(float, (WORK / "cost").read_text().split())
    return Cost(user_s + system_s, peak_kib * 1024 / 1e6, result.stderr)
