# SPDX-License-Identifier: GPL-2.0
"""The reproducers of the tool's fixes in series 1. Those of the kernel's are kselftests."""
import re
from pathlib import Path

from harness import perf, program


def test_switch_output_switches_after_a_slow_start(tmp_path):
    # The workload lasts until a file has been switched.
    perf("record", "-e", "dummy:u", "-D", "1500", "--switch-output=1s", "-o", tmp_path / "data",
         "sh", "-c", f"until ls {tmp_path}/data.2*; do sleep 0.2; done", timeout=120)
    assert len(list(tmp_path.glob("data.2*"))) >= 2


def test_switch_output_overwrites_no_file(tmp_path):
    said = perf("record", "-e", "page-faults:u", "-c", "1", "-m", "1", "--synth=no",
                "--no-bpf-event", "--switch-output=1K", "-o", tmp_path / "data",
                "sh", "-c", "for i in $(seq 300); do /bin/true; done").stderr
    assert re.findall(r"Dump (\S+)", said) == sorted(map(str, tmp_path.glob("data.2*")))


def test_a_stack_keeps_its_frame_in_jit_code(tmp_path):
    pid = perf("record", "-e", "page-faults/period=1/u", "--call-graph", "dwarf", "-o",
               tmp_path / "data", program("jit_frame")).stdout.strip()
    try:
        stacks = perf("script", "-F", "ip,sym", "--no-inline", "-i", tmp_path / "data").stdout
    finally:
        Path(f"/tmp/perf-{pid}.map").unlink()
    assert re.search(r"touch_a_page\n\s*\w+ compiled_late\n", stacks)
