# SPDX-License-Identifier: GPL-2.0
"""The cost of the kernel, in instructions that the VM counts."""
from __future__ import annotations

import os
import re

from benchlib import TOP, WORK, build, row, run

BUILD = TOP / ("build/7.3" if os.environ.get("BASE") == "7.3" else "build")
KERNELS = {"ours": BUILD / "kernel-bench", "base": BUILD / "base/kernel-bench"}
# As in sample_cost.c.
PHASES = ["counting", "plain", "clockid", "two", "all"]
SAMPLES = 200 * 20
PHASE_MARK = "__x64_sys_getpgid"
# Each of these reads the TSC once. The unpatched kernel lacks the last.
TSC_READERS = ["read_tsc", "native_sched_clock", "perf_clocks_prepare"]


def measure(kernel: str) -> tuple[dict[str, float], dict[str, float]]:
    """The instructions of each kind of sample, and how often it reads the TSC."""
    program = build("sample_cost", "-isystem", KERNELS["ours"] / "usr/include",
                    "-I", TOP / "tools/testing/selftests/perf_events")
    symbols = {name: address for address, _, name in
               map(str.split, (KERNELS[kernel] / "System.map").read_text().splitlines())}
    traced = ",".join(f"0x{symbols[name]}+1" for name in [PHASE_MARK, *TSC_READERS]
                      if name in symbols)
    qemu = ["-d", "exec,nochain", "-dfilter", traced, "-D", "trace"]
    (WORK / "vm").mkdir(exist_ok=True)
    text = run([TOP / "scripts/vm.sh", "-i", "-k", kernel, "-K", "bench", "-d", "vm",
                "-r", program, *(f"-q{word}" for word in qemu), program.name])

    phases = re.split(rf".*{symbols[PHASE_MARK]}.*\n", (WORK / "trace").read_text())[1::2]
    (WORK / "trace").unlink()
    return ({name: float(count) for name, count in map(str.split, text.splitlines())},
            {name: lines.count("Trace") / SAMPLES for name, lines in zip(PHASES, phases)})


def bench_kernel() -> None:
    (ours, reads), (base, base_reads) = measure("ours"), measure("base")

    def compare(what: str, count: float, peer: float, note: str = "") -> None:
        row(what, count, peer, "ins", f"{count - peer:+.0f}{note}")

    # The faster perf_output_copy() serves every sample, so both sides of these rows have it.
    for what, name in (("perf clock and mono_raw", "two"), ("all seven clocks", "all")):
        compare(f"{what} / use_clockid, both on our kernel", ours[name], ours["clockid"],
                f"; counter reads {reads[name]:.2f} / {reads['clockid']:.2f}")
    compare("faster perf_output_copy(): no clocks / unpatched", ours["plain"], base["plain"],
            f"; counter reads {reads['plain']:.2f} / {base_reads['plain']:.2f}")
    compare("a tick, nobody listening / unpatched", ours["tick"], base["tick"])
    compare("a tick, with a listener / unpatched", ours["tick-in-use"], base["tick"])


BENCHES = {"kernel": bench_kernel}
