# SPDX-License-Identifier: GPL-2.0
"""Runs of the VM for traces, and for perf clocks diff."""
import shutil

from harness import PERF, TOP, program, vm
from scenarios import scenario


@scenario
def vm_ftrace(directory):
    assert shutil.which("trace-cmd"), "trace-cmd is missing: run 'make setup'"
    vm(directory, "ftrace.sh",
       [PERF, program("clockctl"), program("ftrace_witness"), shutil.which("trace-cmd")],
       "-c", "1")


def marked_server():
    return program("marked_server", "-DWITH_MARKERS", "-DWORK=150",
                   "-I", TOP / "tools/perf/include", source=TOP / "tests/programs/span_server.c")


@scenario
def vm_diff(directory):
    """Time is counted in instructions, so the load of this machine does not matter."""
    vm(directory, "diff.sh", [PERF, marked_server()], "-i")
