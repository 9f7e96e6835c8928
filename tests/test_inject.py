# SPDX-License-Identifier: GPL-2.0
"""What perf inject does to its output file."""
import pytest

from harness import SECOND, perf, times_of
from perf_file import PerfFile
from trace_files import FIRST, LAST, sync_points, true_clocks


def recording(path, *times, mode=0o600):
    file = PerfFile(1, 0)
    file.add(sync_points())
    for time in times:
        file.add_sample(time)
    file.write(path).chmod(mode)


@pytest.mark.parametrize("options, message", [
    (["--clock", "bogus"], "Unknown clock 'bogus'"), (["--clock", "tai"], "nothing ties"),
    (["--clock", "counter"], "a counter is not a time"), (["--clock-ref", "bogus"], "bogus"),
    (["--clock", "realtime", "-i", "missing"], "failed to open missing"),
    (["--clock", "realtime"], "is unknown on realtime, so the file cannot be rewritten")])
def test_a_refusal_leaves_every_file_as_it_was(tmp_path, options, message):
    recording(tmp_path / "data", FIRST + SECOND, LAST + SECOND)
    (tmp_path / "out").write_text("the last output")
    (tmp_path / "out.old").write_text("the one before")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}

    for output in ("out", "new"):
        result = perf("inject", "-i", "data", "-o", output, *options, cwd=tmp_path, check=False)
        assert result.returncode and message in result.stderr
        assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_file_can_be_rewritten_under_its_own_name(tmp_path):
    path = tmp_path / "data"
    recording(path, FIRST + SECOND)
    before = path.read_bytes()
    perf("inject", "--clock", "realtime", "-i", path, "-o", path)
    assert times_of(path)[0].value == true_clocks(FIRST + SECOND)["realtime"]
    assert [one.read_bytes() for one in tmp_path.iterdir() if one != path] == [before]


@pytest.mark.parametrize("options", [[], ["--clock", "realtime"]])
@pytest.mark.parametrize("how", ["new", "empty", "redirected"])
def test_the_output_is_no_more_open_than_the_input(tmp_path, options, how):
    recording(tmp_path / "data", FIRST + SECOND)
    out = tmp_path / "out"
    if how != "new":
        out.touch()
        out.chmod(0o644)

    with open(out if how == "redirected" else "/dev/null", "w") as stdout:
        perf("inject", *options, "-i", tmp_path / "data", "-o", "-" if how == "redirected" else out,
             stdout=stdout, umask=0o022)
    assert out.stat().st_size and out.stat().st_mode & 0o777 == 0o600
