# SPDX-License-Identifier: GPL-2.0
"""Run the kernel amid disorder, under KASAN and under KCSAN at once, and judge the outcome.

  soak.py [SECONDS [SEED]]    (default: an hour, and a random seed)
"""
import os
import random
import re
import shutil
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import harness
from harness import (BUILD, PERF, POSIX_CLOCKS, SELFTESTS, TOP, TREE, is_inside, parse_brackets,
                     parse_clocks, program, run, vm)

# soak_clocks pauses for longer than this between two steps.
ONE_STEP_NS = 300_000_000
KCSAN_REPORT = "BUG: KCSAN"
# An emulated CPU is too slow for KCSAN's default of one watchpoint in 4000 accesses.
VM_OPTIONS = {"kasan": [], "kcsan": ["-a", "kcsan.skip_watch=400"]}


def has_new_qemu():
    """QEMU 7.2 crashes when many breakpoints come and go. QEMU= names another one."""
    version = run(os.environ.get("QEMU", "qemu-system-x86_64"), "--version").stdout
    return int(re.search(r"version (\d+)", version)[1]) >= 10


def soak(directory, seconds, seed, *options):
    """Returns what the guest printed, with a line for a kernel that failed."""
    programs = [PERF, program("witness"), program("clockctl"), program("soak_clocks"),
                program("soak_events", "-isystem", TREE / "tools/include/uapi", "-I", SELFTESTS)]
    command = f"soak.sh {seed} {seconds}" + " breakpoints" * has_new_qemu()
    limit = seconds + 600
    directory.mkdir(parents=True, exist_ok=True)
    # Not in the directory, which the guest may write back.
    path = directory.with_suffix(".out")
    with path.open("w") as out:
        result = vm(directory, command, programs, "-c", 3, "-t", limit, "-w", "-x", KCSAN_REPORT,
                    *options, check=False, timeout=limit + 60, stdout=out)
    if result.returncode:
        cause = result.stderr.strip().rpartition("\n")[2]
        with path.open("a") as out:
            print(f"fault the VM gave {result.returncode}: {cause}", file=out)
    return path.read_text()


def judge_round(samples, brackets, counts):
    if len(samples) != len(brackets):
        yield f"{len(samples)} samples for {len(brackets)} calls"
        return

    for sample, row in zip(samples, brackets):
        short = row["boottime"][1] - row["boottime"][0] < ONE_STEP_NS
        for name in POSIX_CLOCKS:
            time = sample.get(name)
            if not time or time.bound is None:
                counts["times that perf calls unknown"] += 1
            elif not short and name in ("realtime", "tai"):
                counts["times that the witness cannot judge"] += 1
            elif is_inside(time, row[name], use_bound=True):
                counts["times inside their bound"] += 1
            else:
                yield f"{name} {time} is outside {row[name]}"


def judge(output):
    """Returns the counts of what was done, and the faults."""
    counts, faults = Counter(), []
    lines = {"sample": [], "bracket": []}
    for line in output.splitlines():
        kind, _, rest = line.partition(" ")
        if kind in lines:
            lines[kind].append(rest)
        elif kind == "round":
            faults += [f"{rest}: {fault}" for fault in judge_round(
                parse_clocks("\n".join(lines["sample"])),
                parse_brackets("\n".join(lines["bracket"])), counts)]
            counts["recordings"] += 1
            lines = {"sample": [], "bracket": []}
        elif kind == "failed":
            # perf record gives up if a CPU goes away while it opens its events.
            counts["recordings that perf gave up"] += 1
        elif kind == "count":
            name, number = rest.rsplit(" ", 1)
            counts[name] += int(number)
        else:
            faults.append(line)

    if counts["recordings that perf gave up"] * 3 > counts["recordings"] + 3:
        faults.append("perf gave up too often")
    if counts["times inside their bound"] <= counts["times that perf calls unknown"]:
        faults.append("too few times were known")
    return counts, faults


def our_functions(kernel):
    sources = run("git", "ls-files", "kernel/*.c", "arch/x86/*.c", cwd=TOP).stdout.split()
    objects = [path for source in sources if (path := (kernel / source).with_suffix(".o")).exists()]
    return set(re.findall(r"(?m)^\w+ [tTW] ([a-z]\w+|__\w+)", run("nm", *objects).stdout))


def races(console, functions):
    """KCSAN's reports: those with one of functions in either stack, and the others."""
    ours, others = Counter(), Counter()
    for title, body in re.findall(rf"(?s){KCSAN_REPORT}: ([^\r\n]*)(.*?)(?:={{20}}|\Z)", console):
        (ours if functions & set(re.findall(r"(\w+)[.\w]*\+0x", body)) else others)[title] += 1
    return ours, others


def soak_and_report(kernel, seconds, seed):
    directory = BUILD / "soak" / kernel
    # The vCPUs of the other VM share one thread, which needs a whole core. This is per thread.
    os.nice(10 if kernel == "kcsan" else 0)
    counts, faults = judge(soak(directory, seconds, seed, "-K", kernel, *VM_OPTIONS[kernel]))
    ours, others = races((directory / "console").read_text(errors="replace"),
                         our_functions(BUILD / f"kernel-{kernel}"))
    faults += list(ours)
    counts.update({f"in the base: {title}": count for title, count in others.items()})

    print(f"{kernel}: {seconds} s, seed {seed}, {len(faults)} faults; logs: {directory}*",
          *(f"{count:10} {name}" for name, count in sorted(counts.items())),
          *(f"FAULT {fault}" for fault in faults[:20]), sep="\n")
    return not faults


def main():
    if len(sys.argv) > 3 or not all(map(str.isdigit, sys.argv[1:])):
        sys.exit(__doc__)
    given = [int(word) for word in sys.argv[1:]]
    seconds, seed = given + [3600, random.randrange(10**9)][len(given):]

    harness.PROGRAMS = BUILD / "soak/programs"
    shutil.rmtree(BUILD / "soak", ignore_errors=True)
    print(f"Two VMs run for {seconds} s.", flush=True)
    with ThreadPoolExecutor() as pool:
        passed = list(pool.map(lambda kernel: soak_and_report(kernel, seconds, seed), VM_OPTIONS))
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
