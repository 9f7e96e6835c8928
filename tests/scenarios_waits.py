# SPDX-License-Identifier: GPL-2.0
"""The recorder's BPF program on Debian's own kernel."""
from harness import PERF, program, vm
from scenarios import scenario


@scenario
def vm_debian(directory):
    """That kernel has no 9p, so the answer comes as text."""
    done = vm(directory, "waits.sh", [PERF, program("slow_server", "-pthread")],
              "-K", "debian", "-i")
    (directory / "output").write_text(done.stdout)
