# SPDX-License-Identifier: GPL-2.0
"""Several recordings on one timeline."""
import re

import pytest

from harness import SECOND, info_of, parse_time, perf


def merged(*args):
    result = perf("clocks", "merge", "-f", *args)
    lines = [(parse_time(line.split()[0]), line) for line in result.stdout.splitlines()]
    assert [time.value for time, _ in lines] == sorted(time.value for time, _ in lines)
    return lines, result.stderr


def exchanges(directory, name):
    """The times of each request: sent, seen by the server, and answered."""
    lines, messages = merged(directory / f"client/{name}.data", directory / f"server/{name}.data")
    steps = {int(re.search(r"pid: (\w+)", line)[1], 16): time for time, line in lines}
    whole = [[steps[step - 2], steps[step - 1], steps[step]] for step in steps if step % 4 == 2]
    assert len(whole) == 40
    return whole, messages


def test_hosts_that_are_not_synchronised_get_a_warning_and_no_bound(vm_pair):
    whole, messages = exchanges(vm_pair, "apart")
    assert "host server was not synchronised" in messages
    assert "host client was not synchronised" in messages
    assert {time.bound for times in whole for time in times} == {None}
    # Each VM sets its clock from an RTC that has only whole seconds.
    assert all(SECOND < seen.value - answered.value < 5 * SECOND for _, seen, answered in whole)


def test_after_chrony_no_reply_comes_before_its_request(vm_pair):
    whole, messages = exchanges(vm_pair, "synced")
    assert "not synchronised" not in messages
    for sent, seen, answered in whole:
        assert sent.value - seen.value <= sent.bound + seen.bound < SECOND // 2
        assert seen.value - answered.value <= seen.bound + answered.bound

    client, server = (info_of(vm_pair / f"{role}/synced.data") for role in ("client", "server"))
    assert (client["hostname"], server["hostname"]) == ("client", "server")
    assert client["boot_id"] != server["boot_id"]
    assert client["ntp"]["synchronised"] and whole[0][0].bound > 500_000


def test_other_boots_share_no_monotonic_clock(vm_pair):
    result = perf("clocks", "merge", "-f", "--clock", "mono", vm_pair / "client/synced.data",
                  vm_pair / "server/synced.data", check=False)
    assert result.returncode and "not known to share mono" in result.stderr


def test_recordings_of_one_boot_need_no_ntp(vm_features):
    lines, messages = merged(vm_features / "guest.data", vm_features / "host.data")
    calls = [("enter" in line, time.bound) for time, line in lines if "witness" in line]
    assert "synchronised" not in messages
    assert [is_enter for is_enter, _ in calls] == [True, False] * 50
    assert max(bound for _, bound in calls) < 100


@pytest.mark.parametrize("offset_ms", [0, 20, -20])
def test_a_guest_is_placed_by_its_counter(vm_features, offset_ms):
    host, guest = vm_features / "host.data", vm_features / "guest.data"
    hz = next(clock["hz"] for clock in info_of(host)["clocks"] if "hz" in clock)

    def guest_times(*args):
        return [time for time, line in merged(*args)[0] if "guest.data" in line]

    placed = guest_times("--counter-offset", hz * offset_ms // 1000, host, guest)
    for time, truth in zip(placed, guest_times(host, guest), strict=True):
        assert time.bound < 100
        # The rate of realtime is not quite that of the perf clock.
        assert abs(truth.value - time.value - offset_ms * 10**6) <= 50 + abs(offset_ms) * 500
