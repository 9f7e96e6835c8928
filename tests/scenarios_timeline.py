# SPDX-License-Identifier: GPL-2.0
"""The recording of one minute for the timeline."""
import os

from harness import perf, program
from scenarios import scenario


@scenario
def one_minute(directory):
    """The server runs at either end. In between, a shell wakes a few times a second."""
    directory.mkdir(parents=True)
    if os.geteuid():
        return
    workload = '"$0"; for i in $(seq 114); do sleep 0.5; done; "$0"; sleep 1'
    log = perf("clocks", "record", "-N", "--every-switch", "-o", directory / "perf.data", "--",
               "sh", "-c", workload, program("slow_server", "-pthread")).stdout
    (directory / "server.log").write_text(log)
