# SPDX-License-Identifier: GPL-2.0
"""The cost of the tool, on this machine."""
from __future__ import annotations

import os
import re
import shutil
import statistics
from pathlib import Path

from benchlib import (BASE_PERF, PERF, RECORD, TOOLS, TOP, WORK, Command, build, cost_of, in_turns,
                      row, run, wall_seconds)

LIBRARY = TOP / "tools/lib/clocks"
# Those of perf's own flags that bear on speed.
PERF_CFLAGS = ["-O3", "-fno-omit-frame-pointer", "-fstack-protector-all", "-D_GNU_SOURCE"]
INCLUDES = [TOP / "tools/perf", LIBRARY / "include", LIBRARY / "tests",
            *(TOOLS / name for name in ("include", "include/uapi", "arch/x86/include/uapi",
                                        "perf", "perf/util/include", "lib", "lib/perf/include"))]


def build_with_engine(name: str, *more: object) -> Path:
    return build(name, *PERF_CFLAGS, *(f"-I{path}" for path in INCLUDES), *more,
                 TOP / "build/perf/libclocks/libclocks.a", "-lz")


def record_faults(millions: int, *options: str) -> None:
    run([PERF, *RECORD, "--clocks", *options, "-e", "page-faults:u", "-c", 1, "--",
         build("workload"), "faults", millions * 10**6])


def script_seconds(rounds: int, *commands: Command) -> list[float]:
    """Each command is a perf, and the options of its script."""
    return [min(times) for times in in_turns(rounds, wall_seconds, [
        [tool, "script", "-i", "perf.data", *options] for tool, *options in commands])]


def bench_script() -> None:
    record_faults(1)
    moved, plain, base = script_seconds(5, [PERF, "--clock", "realtime"], [PERF], [BASE_PERF])
    row("script --clock realtime / script, 1 M samples", moved, plain, "s")
    row("script --clock realtime / unpatched script, 1 M samples", moved, base, "s")

    # The unpatched tod needs -k. That is our worst case: most clocks are two tracks away.
    record_faults(10, "-k", "mono")
    clocks, tod = script_seconds(2, [PERF, "-F", "time,clocks"], [BASE_PERF, "-F", "time,tod"])
    row("script -F time,clocks / unpatched -F time,tod, 10 M", clocks, tod, "s", "all clocks")
    moved, base = script_seconds(2, [PERF, "--clock", "realtime"], [BASE_PERF])
    row("script --clock realtime / unpatched script, 10 M samples", moved, base, "s")
    os.remove(WORK / "perf.data")


def bench_convert() -> None:
    program = build_with_engine("convert_cost", "-ffunction-sections", "-Wl,--gc-sections",
                                TOP / "build/base/linux/tools/perf/util/tsc.c")

    def measure(what: str, *arguments: object) -> None:
        ours, peer, knots = run([program, *arguments]).split()
        row(what, float(ours), float(peer), "ns", f"{knots} knots")

    measure("conversion in time order / tsc_to_perf_time()", "kernel", "perf", "realtime", 60,
            "ordered")
    measure("the same, a stock kernel's points", "stock", "perf", "realtime", 60, "ordered")
    measure("the same, from mono: two tracks", "stock", "mono", "realtime", 60, "ordered")
    for seconds in (16, 512, 16384):
        measure("conversion in random order / bsearch()", "stock", "perf", "realtime", seconds,
                "random")


def bench_size() -> None:
    """The workload's call graphs are a frame or two deep, which is our worst case."""
    here = WORK / "size"
    here.mkdir(exist_ok=True)
    programs = [PERF, Path(shutil.copy(BASE_PERF, WORK / "stock-perf")), build("workload")]

    def compare(where: str, shell: Command, rounds: int) -> None:
        job = f"-g -F 4000 -e cpu-clock:u -- workload spin {rounds}"
        run([*shell, f"perf {' '.join(RECORD)} -o ours.data --clocks {job} && "
                     f"stock-perf {' '.join(RECORD)} -o base.data {job}"])
        ours, base = (path.stat().st_size /
                      run([BASE_PERF, "script", "-f", "-i", path, "-F", "time"]).count("\n")
                      for path in (here / "ours.data", here / "base.data"))
        row(f"file size at 4 kHz with -g / unpatched, {where}", ours, base, "B", "for each sample")

    compare("this kernel", ["env", "-C", here, f"PATH={PERF.parent}:{WORK}", "/bin/sh", "-c"],
            3 * 10**9)
    # By counted instructions, the VM keeps up the rate however slow it is.
    compare("our kernel", [TOP / "scripts/vm.sh", "-i", "-d", here,
                           *(word for path in programs for word in ("-r", path))], 5 * 10**8)


def bench_memory() -> None:
    day = build_with_engine("sync_day")
    plain, merged, steered = (cost_of([day, how]).peak_mb for how in ("plain", "merged", "steered"))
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


BENCHES = {"size": bench_size, "convert": bench_convert, "script": bench_script,
           "memory": bench_memory, "record": bench_record, "bound": bench_bound}
