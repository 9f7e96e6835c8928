# SPDX-License-Identifier: GPL-2.0
"""Before Linux 6.16 the recorder takes stacks at a kprobe, and the verifier is stricter."""
import re


def test_the_program_runs_on_debian_s_kernel(vm_debian):
    text = (vm_debian / "output").read_text()
    assert "kernel-wakes" in text and "every switch is kept" not in text
    assert re.search(r"ms: blocked in wait_for_table .*\n +because maintainer \d+ was waiting in "
                     r"rebuild_table until a timer expired", text)
    assert "its thread was waiting in sleep_for_backend until a timer expired" in text
