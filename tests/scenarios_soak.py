# SPDX-License-Identifier: GPL-2.0
"""A short run of make soak, and a case that it found, on the kernel of the tests."""
import soak
from harness import program, vm
from scenarios import scenario


@scenario
def vm_soak(directory):
    soak.soak(directory, 30, 1)


@scenario
def vm_unplugged_leader(directory):
    vm(directory, "unplugged_leader.sh >out", [program("unplugged_leader")])
