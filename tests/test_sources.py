# SPDX-License-Identifier: GPL-2.0
"""Sources of time that mislead or fail: NTP daemons, PTP drivers and refused requests."""
import pytest

from harness import SECOND, clocks_of, info_of, perf, program
from scenarios import mock_sources

MS = SECOND // 1000


def record(tmp_path, *options, **mocks):
    result = perf("record", "-B", "-N", "--no-bpf-event", "-e", "page-faults:u", "-c", "1",
                  *options, "-o", tmp_path / "data", "--", "sh", "-c",
                  f"sleep 0.1; {program('witness')} 100 1000; sleep 0.1; /bin/true",
                  env={"LD_PRELOAD": str(mock_sources()), **mocks})
    return tmp_path / "data", result.stderr


@pytest.mark.parametrize("ntp, least_ms", [
    ("2345 100 0 0", 2.345), ("2500 100 0 0", 2.5), (f"2345 100 {-300 * MS} 0", 402),
    ("2345 100 0 -70000", 72.345)])
def test_the_bound_against_utc_has_what_is_still_to_be_slewed(tmp_path, ntp, least_ms):
    path, _ = record(tmp_path, "--clocks", MOCK_NTP=ntp)
    assert least_ms * MS < info_of(path)["ntp"]["max_error_ns"] < (least_ms + 1.1) * 1.25 * MS


@pytest.mark.parametrize("ntp", [f"0 0 {300 * MS} 0", "16000 0 0 0", "500 16000000 0 0",
                                 "500 30 0 0"],
                         ids=["timesyncd", "timesyncd, later", "phc2sys", "phc2sys after chrony"])
def test_a_daemon_that_only_zeroes_maxerror_gives_no_bound(tmp_path, ntp):
    path, _ = record(tmp_path, "--clocks", MOCK_NTP=ntp)
    assert info_of(path)["ntp"] == {"synchronised": True, "max_error_ns": None}
    assert "its daemon reports no error bound" in perf("clocks", "info", path).stdout


def assert_ptp_is_true(samples):
    assert samples
    for sample in samples:
        ptp, raw = sample["ptp9"], sample["mono_raw"]
        assert abs(ptp.value - raw.value - 1000 * SECOND) <= ptp.bound + raw.bound


@pytest.mark.parametrize("driver", ["unfilled", "half"])
def test_stamps_that_a_ptp_driver_leaves_unfilled_are_not_used(tmp_path, driver):
    path, messages = record(tmp_path, "--clocks=/dev/ptp9", MOCK_PTP=driver)
    assert "ptp9 is read with PTP_SYS_OFFSET ]" in messages
    assert_ptp_is_true(clocks_of(path))


def test_a_ptp_clock_that_fails_for_a_while_comes_back(tmp_path):
    path, messages = record(tmp_path, "--clocks=/dev/ptp9", "--clocks-period=1ms",
                            MOCK_PTP="resets")
    samples, info = clocks_of(path), info_of(path)
    assert "10 sync points were lost or refused" in messages
    assert (info["lost"]["sync_points"], info["clocks"][-1]["gaps"]) == (10, 1)
    assert samples[-1]["ptp9"]
    assert_ptp_is_true([sample for sample in samples if sample["ptp9"]])


def test_a_pipe_holds_its_rounds_open_for_a_collector_that_is_late(tmp_path):
    with open(tmp_path / "data", "wb") as stream:
        perf("record", "--no-bpf-event", "-e", "page-faults:u", "-c", "1", "-m", "2", "-o", "-",
             "sh", "-c", "for i in $(seq 50); do sleep 0.02; done", stdout=stream,
             env={"LD_PRELOAD": str(mock_sources()), "MOCK_LATE": "1"})
    samples = clocks_of(tmp_path / "data")
    assert samples and all(sample["realtime"] for sample in samples)


@pytest.mark.x86
def test_a_refused_request_for_a_sync_point_is_reported(vm_features):
    assert "lost or refused" in (vm_features / "refused.err").read_text()
    assert info_of(vm_features / "refused.data")["lost"]["sync_points"] > 0
    # A workload that has exited refuses too, and that is no loss.
    assert "lost or refused" not in (vm_features / "z.err").read_text()
