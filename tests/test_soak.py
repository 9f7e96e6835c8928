# SPDX-License-Identifier: GPL-2.0
"""The soak finds nothing in a short run, and its judge can tell when there is something."""
import re

import pytest

import soak

REPORT = """
[    9.1] ==================================================================
[    9.1] BUG: KCSAN: data-race in {0} / do_timer
[    9.1] read to 0xffffffff81c05000 of 8 bytes by task 70 on cpu 1:
[    9.1]  {0}+0x1c/0x90
[    9.1]  {1}+0x5/0x20
[    9.1] ==================================================================
"""


@pytest.fixture
def output(vm_soak):
    return vm_soak.with_suffix(".out").read_text()


def test_a_short_soak_does_everything_and_finds_nothing(output):
    counts, faults = soak.judge(output)
    assert faults == []
    assert [name for name in ("recordings", "events", "ioctls", "payloads read", "killed workers",
                              "killed recorders", "steps", "leap seconds", "hotplugs", "suspends")
            if not counts[name]] == []


def test_the_judge_sees_a_wrong_time_and_a_missing_sample(output):
    # A busy machine gets through only one recording, and spoiling that would leave no known times.
    output *= 2
    wrong = re.sub(r"(?m)^(sample .* mono=)", r"\g<1>1", output, count=1)
    assert ["is outside" in fault for fault in soak.judge(wrong)[1]] == [True]

    missing = re.sub(r"(?m)^sample .*\n", "", output, count=1)
    assert ["149 samples for 150" in fault for fault in soak.judge(missing)[1]] == [True]
    assert soak.judge("")[1] == ["too few times were known"]


def test_a_race_is_ours_if_our_code_is_anywhere_in_it():
    console = (REPORT.format("task_curr", "sync_now.constprop.0") +
               REPORT.format("tick_sched_timer", "hrtimer_interrupt"))
    ours, others = soak.races(console, {"sync_now"})
    assert list(ours) == ["data-race in task_curr / do_timer"]
    assert list(others) == ["data-race in tick_sched_timer / do_timer"]


def test_a_leader_that_hotplug_detached_takes_no_siblings(vm_unplugged_leader):
    lines = (vm_unplugged_leader / "out").read_text().splitlines()
    assert dict(line.split(": ") for line in lines) == {
        "leader": "opened", "early sibling": "opened", "late sibling": "ENODEV",
        "sibling of the early sibling": "ENODEV", "new leader": "opened", "new sibling": "opened"}
