# SPDX-License-Identifier: GPL-2.0
"""A timeline is no more open than what it was made from."""
import os
import shutil
import struct

import pytest

from harness import perf

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="changing a file's group takes root")


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    directory = tmp_path_factory.mktemp("inputs")
    perf("record", "-N", "--clocks", "--switch-events", "-e", "cpu-clock", "-o", "perf.data", "--",
         "sh", "-c", "sleep 0.02; date '+%s.%N took 1ms' | tee a.log >b.log; sleep 0.02",
         cwd=directory)
    return directory


@pytest.fixture
def here(inputs, tmp_path):
    """A recording and two logs that everyone may read."""
    for name in ("perf.data", "a.log", "b.log"):
        os.chmod(shutil.copy(inputs / name, tmp_path), 0o644)
    return tmp_path


def mode_of_output(directory, second_log="b.log", umask=0o022, **more):
    perf("clocks", "timeline", "-o", "out.json", "--events", "a.log", "--events", second_log,
         cwd=directory, umask=umask, **more)
    return (directory / "out.json").stat().st_mode & 0o777


def acl(*entries):
    """Each entry is a tag, permissions and an id, as in <linux/posix_acl_xattr.h>."""
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def test_public_inputs_leave_the_mode_to_the_umask(here):
    assert mode_of_output(here, umask=0o027) == 0o640
    (here / "out.json").unlink()
    assert mode_of_output(here) == 0o644


@pytest.mark.parametrize("name", ["perf.data", "a.log", "b.log"])
@pytest.mark.parametrize("mode, group, expected", [
    (0o600, None, 0o600), (0o640, None, 0o640), (0o640, 4, 0o600), (0o604, 4, 0o600)])
def test_each_input_counts(here, name, mode, group, expected):
    os.chown(here / name, -1, group or os.getegid())
    os.chmod(here / name, mode)
    assert mode_of_output(here) == expected


def test_an_open_file_that_is_replaced_is_closed(here):
    assert mode_of_output(here) == 0o644
    os.chmod(here / "b.log", 0o600)
    assert mode_of_output(here) == 0o600


def test_a_private_directory_counts_through_a_link(here):
    (here / "private").mkdir(0o700)
    (here / "link").symlink_to((here / "b.log").rename(here / "private/b.log"))
    assert mode_of_output(here, "link") == 0o600


def test_standard_input_counts(here):
    with (here / "b.log").open() as log:
        assert mode_of_output(here, "-", stdin=log) == 0o644
    assert mode_of_output(here, "-", input=(here / "b.log").read_text()) == 0o600


@pytest.mark.parametrize("on_input", [True, False])
def test_access_control_lists_count(here, on_input):
    """The input's list shuts out the group. The directory's would let user 7 read the output."""
    os.chmod(here / "b.log", 0o640)
    entries = acl((1, 7, -1), (2, 4, 7), (4, 0, -1), (0x10, 4, -1), (0x20, 0, -1))
    try:
        os.setxattr(here / "b.log" if on_input else here,
                    f"system.posix_acl_{'access' if on_input else 'default'}", entries)
    except OSError:
        pytest.skip("this file system has no access control lists")
    assert mode_of_output(here) == 0o600
