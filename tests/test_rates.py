# SPDX-License-Identifier: GPL-2.0
"""The rates of perf clocks info and their bounds, on sync points whose truth is known."""
import pytest

from harness import SECOND, clocks_of, info_of, perf
from perf_file import GAP, LINE, STEP, PerfFile, meta_record, track_record
from trace_files import CAUSE_STEP

UNKNOWN = 2**32 - 1


def file_with(tmp_path, x, y, *knots):
    """Each knot is (x, y, error_ns, link)."""
    file = PerfFile(1, 0)
    file.add(meta_record("source=kernel\n") + track_record(x, y, [
        (*knot, 0, 0, link, CAUSE_STEP if link == STEP else 0) for *knot, link in knots]))
    file.add_sample(10 * SECOND)
    return file.write(tmp_path / "data")


def clock_of(path, name):
    return next(one for one in info_of(path)["clocks"] if one["name"] == name)


def fast(second, error_ns, link, off_ns=0):
    """A reading, off by off_ns, of a clock that is 100 ppm fast."""
    return second * SECOND, second * (SECOND + 100_000) + off_ns, error_ns, link


@pytest.mark.parametrize("error_ns, off_ns, drift, bound, line", [
    (10, 0, 100, 0.011, None), (99_990, 80_000, 60, 50.001, "50.001"),
    (UNKNOWN, 0, 100, None, "?")])
def test_only_the_readings_at_the_ends_bound_a_rate(tmp_path, error_ns, off_ns, drift, bound, line):
    path = file_with(tmp_path, "perf", "realtime", fast(10, error_ns, GAP, off_ns),
                     fast(11, 500_000, LINE, 400_000), fast(12, 10, LINE))
    clock = clock_of(path, "realtime")
    assert (clock["drift_ppm"], clock["drift_bound_ppm"]) == (drift, bound)

    notes = [one for one in perf("clocks", "info", path).stdout.splitlines() if "off by" in one]
    assert notes == ([f"The rate of realtime may be off by {line} ppm."] if line else [])


def test_the_readings_beside_a_break_count_too(tmp_path):
    path = file_with(tmp_path, "perf", "realtime", fast(10, 1000, GAP), fast(11, 2000, LINE),
                     fast(12, 4000, STEP, 3 * SECOND), fast(15, 8000, LINE, 3 * SECOND))
    clock, (step,) = clock_of(path, "realtime"), info_of(path)["breaks"]
    # 15 us in 4 s; and 3 us in 1 s before the step, 12 us in 3 s after it.
    assert (clock["drift_ppm"], clock["drift_bound_ppm"]) == (100, 3.751)
    assert (step["rate_change_ppm"], step["rate_change_bound_ppm"]) == (0, 7.002)


@pytest.mark.parametrize("error_ns, bound", [(1, 2), (SECOND // 10, 5_000_001), (SECOND, None)])
def test_the_frequency_of_the_counter_has_a_bound(tmp_path, error_ns, bound):
    """With 0.1 s at each end, the second may have been 0.8 s long."""
    path = file_with(tmp_path, "counter", "perf", (0, 10 * SECOND, error_ns, GAP),
                     (20_000_000, 11 * SECOND, error_ns, LINE))
    clock = clock_of(path, "counter")
    assert (clock["hz"], clock["bound_hz"]) == (20_000_000, bound)
    assert ("counter may be off by" in perf("clocks", "info", path).stdout) == (error_ns > 1)


def file_with_slip(tmp_path, slip_ns, pause_ns):
    """As older recorders left it: in the sixth span, the clocks gain slip_ns with no break."""
    def at(index):
        return 10 * SECOND + index * SECOND // 100 + (pause_ns if index > 5 else 0)

    def track(name, wander_ppb):
        return track_record("perf", name, [
            (at(i), at(i) + (slip_ns if i > 5 else 0), 600, 280, wander_ppb, LINE if i else GAP, 0)
            for i in range(12)])

    file = PerfFile(1, 0)
    file.add(meta_record("source=stock\n"), track("realtime", 2_050_000), track("mono_raw", 50_000))
    for time in (at(2), at(5) + 3_000_000, at(6) - 3_000_000, at(9)):
        file.add_sample(time)
    return file.write(tmp_path / "data")


@pytest.mark.parametrize("slip_ns, pause_ns", [(-4_686_968_875, 5_500_000_000), (15_000, 0),
                                               (-400_000, 0)],
                         ids=["a counter wrapped", "less than realtime's band", "a host adjusts"])
def test_counters_that_part_with_no_break_get_one_and_a_true_bound(tmp_path, slip_ns, pause_ns):
    path = file_with_slip(tmp_path, slip_ns, pause_ns)
    samples = clocks_of(path)
    for sample, truth in zip(samples, (0, 0, slip_ns, slip_ns), strict=True):
        for name in ("realtime", "mono_raw"):
            assert abs(sample[name].value - sample["perf"].value - truth) <= sample[name].bound
    assert samples[0]["mono_raw"].bound == samples[-1]["mono_raw"].bound == 880

    assert [(one["cause"], one["step_ns"]) for one in info_of(path)["breaks"]] == [
        ("slip", slip_ns)]
    assert clock_of(path, "mono_raw")["drift_ppm"] == 0


def test_a_difference_that_the_errors_explain_is_no_break(tmp_path):
    assert info_of(file_with_slip(tmp_path, 2000, 0))["breaks"] == []
