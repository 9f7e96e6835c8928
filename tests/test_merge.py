# SPDX-License-Identifier: GPL-2.0
"""Several recordings on one timeline."""
import re

import pytest

from harness import SECOND, info_of, parse_time, perf
from perf_file import PerfFile
from trace_files import FIRST, sync_points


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


def file_of_boot(path, meta, name=b"worker"):
    file = PerfFile(1, 0)
    file.add(sync_points(f"boot_id={path.name[-1]}\n{meta}"))
    file.add_side_band(3, (1).to_bytes(4, "little") * 2 + name + b"\0", 1, FIRST + 1, 0)
    file.add_sample(FIRST + SECOND)
    return file.write(path)


@pytest.mark.parametrize("meta, bound, message", [
    ("ntp=0,2001250,1\n", 2001252, None),
    # What older recorders made of the maxerror of systemd-timesyncd.
    ("ntp=0,626250,1\n", None, "a time daemon that reports no error bound"),
    ("ntp_vetted=1\nntp=0,626250,1\n", 626252, None),
    ("", None, "no record of its NTP state")])
def test_between_boots_a_bound_needs_one_against_utc(tmp_path, meta, bound, message):
    lines, messages = merged(*(file_of_boot(tmp_path / name, meta) for name in "ab"))
    assert [time.bound for time, _ in lines] == [bound] * 2
    assert message in messages if message else "host" not in messages


def test_names_cannot_control_the_terminal(tmp_path):
    path = file_of_boot(tmp_path / "\x1b[2Ja", "hostname=\x1b[31m\n", b"\x1b]0;x\a\n\xc2\x9b\x9b")
    result = perf("clocks", "merge", path, file_of_boot(tmp_path / "b", ""), text=False)
    assert rb"\x1b]0;x\x07\n\u009b\x9b" in result.stdout

    others = [perf("clocks", *words, "-i", path, text=False, check=False)
              for words in (["info"], ["info", "--json"], ["convert", "\x1b[2J"])]
    for one in (result, *others):
        assert re.fullmatch(rb"[ -~\n]+", one.stdout + one.stderr)
