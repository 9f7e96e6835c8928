# SPDX-License-Identifier: GPL-2.0
"""The recorder unwinds stacks itself: its chains are libdw's, and its files have no stack bytes."""
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import pytest

from harness import PERF, TOP, base_perf, perf, program, run
from test_log_programs import wait_for

RECORD = ["clocks", "record", "-N"]
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
SECRET = "made-up-token-4711"
TRUNCATED = "c07"
# One ring holds all the faults of a workload, however late the recorder comes to read it.
FAULTS = "-N -B -d -m 128M -e page-faults/period=1/u --call-graph dwarf,16384".split()
# Beyond these, a chain has only what was left over on the stack.
GO_SWITCH = re.compile(r"runtime\.(systemstack|mcall|morestack)").match
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="this takes root")


def cases(name="stack_cases", *flags):
    return program(name, "-fomit-frame-pointer", *flags,
                   source=TOP / "tests/programs/stack_cases.c")


def chains(data, fields="tid", tool=perf):
    """The fields of each sample, with its frames in user space. A frame is a name and a file."""
    found = []
    for row in tool("script", "-f", "-i", data, "--no-inline", "--max-stack=200", "-F",
                    f"{fields},ip,sym,symoff,dso").stdout.splitlines():
        if frame := re.fullmatch(r"\t *(\w+) (.*) \(([/\[].*)\)", row):
            address, name, file = frame.groups()
            if not re.fullmatch("f{4}.{12}", address):
                found[-1][1].append((address if address == TRUNCATED else name, file))
        elif row:
            found.append((row, []))
    return found


def faults(data):
    """The chain of each page fault that is the only one of its thread at its address."""
    found = chains(data, "tid,addr")
    counts = Counter(tuple(head.split()[:2]) for head, _ in found)
    return {key: chain for head, chain in found if counts[key := tuple(head.split()[:2])] == 1}


def callers_of_busy(data, tool=perf):
    """The names in each different chain, from busy() on. Those of libc are left out."""
    found = set()
    for _, chain in chains(data, tool=tool):
        names = " ".join(name.split("+")[0] for name, file in chain if "libc.so" not in file)
        found.update(re.findall(r"\bbusy\b.*", names))
    return found


def go_program(directory):
    (directory / "pages.go").write_text("""package main
        import "sync"
        var kept [][]byte
        func grow(depth int) {
            if depth > 0 { grow(depth - 1) }
            kept = append(kept, append([]byte{}, make([]byte, 50000)...))
        }
        func main() {
            var done sync.WaitGroup
            done.Add(1)
            go func() { grow(20); done.Done() }()
            done.Wait()
        }""")
    run("go", "build", "-o", "pages", "pages.go", cwd=directory)
    return [directory / "pages"]


def java_program(directory):
    return ["java", "-Xshare:auto", "-XX:+UseSerialGC", "-Xmx32m", "-XX:+PreserveFramePointer",
            "-version"]


WORKLOADS = {
    "C": lambda _: ["sh", "-ec", "for mode in plain signal thread realigned jit; do "
                    f"{cases()} $mode; done; "
                    f"{cases()} dlopen {cases('cases.so', '-shared', '-fPIC')}"],
    "Go": go_program,
    "node": lambda _: ["node", "-e", "for (let i = 0, all = []; i < 9; i++) all.push(Array(9999))"],
    "Python": lambda _: ["/usr/bin/python3", "-c", "import decimal, json"],
    "JVM": java_program,
}


@needs_root
@pytest.mark.parametrize("workload", WORKLOADS)
def test_each_chain_has_the_frames_that_libdw_finds_in_the_same_sample(tmp_path, workload):
    """Two recorders see the same page faults. libdw gives up earlier in some places."""
    ours, raw = tmp_path / "ours", tmp_path / "raw"
    perf("record", *FAULTS, "--unwind", "-o", ours, "--", PERF, "record", *FAULTS, "-o", raw, "--",
         *WORKLOADS[workload](tmp_path))
    for data in ours, raw:
        assert "LOST" not in perf("report", "-i", data, "--stats").stdout
    own_chains, tally, odd = faults(ours), Counter(), []
    for key, other in faults(raw).items():
        if not (own := own_chains.get(key)):
            continue
        other = other[:next((i for i, (_, file) in enumerate(other) if file == "[unknown]"), 999)]
        other = other[:next((i + 1 for i, (name, _) in enumerate(other) if GO_SWITCH(name)), 999)]
        tally["all"] += 1
        tally["whole"] += own[-1][0] != TRUNCATED
        if own[:len(other)] != other:
            odd.append((own, other))
    assert not odd and tally["all"] > 100 and tally["whole"] > tally["all"] / 2


CALLERS = {
    "plain": "busy plain main _start",
    "signal": "busy on_signal main _start",
    "thread": "busy plain in_thread",
    "realigned": "busy realigned main _start",
    "jit": "busy [unknown] run_code main _start",
    "trampoline": f"busy [unknown] {TRUNCATED}",
    "huge": f"busy huge_frame {TRUNCATED}",
}


@pytest.mark.parametrize("mode", CALLERS)
def test_a_program_without_frame_pointers_keeps_its_stacks(tmp_path, mode):
    """That holds in the vDSO too, and for the unpatched perf."""
    perf(*RECORD, "--call-graph=dwarf,16384", "-o", tmp_path / "data", "--", cases(), mode)
    assert callers_of_busy(tmp_path / "data", tool=base_perf) == {CALLERS[mode]}
    assert callers_of_busy(tmp_path / "data") == {CALLERS[mode]}


def test_the_trampolines_of_python_need_no_frame_pointer(tmp_path):
    perf(*RECORD, "-o", tmp_path / "data", "--", cases("as_python", "-DAS_PYTHON"), "trampoline")
    assert callers_of_busy(tmp_path / "data") == {"busy [unknown] run_code main _start"}


@needs_root
def test_a_program_that_only_a_container_has(tmp_path):
    """It has ended when its samples are unwound, but the shell that started it is still there."""
    (tmp_path / "inside").mkdir()
    (tmp_path / "script").write_text(f"""
        mount -t tmpfs none inside; cp {cases()} inside/app; cp /bin/true inside/later
        inside/app plain; inside/later
        until grep -qa inside/later data; do sleep 0.05; done""")
    perf(*RECORD, "-o", "data", "--", "unshare", "--mount", "sh", "-e", "script", cwd=tmp_path)
    shutil.copy(cases(), tmp_path / "inside/app")
    assert callers_of_busy(tmp_path / "data") == {CALLERS["plain"]}


def test_a_program_that_was_deleted(tmp_path):
    app, data = shutil.copy(cases(), tmp_path / "app"), tmp_path / "data"
    with subprocess.Popen([PERF, *RECORD, "-q", "-o", data, "--", app, "deleted"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as recorder:
        assert recorder.stdout.readline() and not app.exists()
        wait_for(lambda: b"libc.so" in data.read_bytes())
        recorder.send_signal(signal.SIGINT)
        recorder.wait()
    shutil.copy(cases(), app)
    assert callers_of_busy(data) == {CALLERS["plain"]}


def shown_stacks(directory, mode):
    """What perf clocks slowest shows of a request that is the whole run."""
    perf(*RECORD, "-o", directory / "data", "--", "sh", "-c",
         f"{PERF} clocks mark --begin all; {cases()} {mode}; {PERF} clocks mark --end all")
    found = json.loads(perf("clocks", "slowest", "-i", directory / "data", "--json", "--max-stack",
                            200).stdout)["slowest"][0]
    stacks = [" ".join(one["frames"]) for one in found["running_stacks"]]
    return {stack[stack.index("busy"):] for stack in stacks if "busy" in stack}


def test_the_analysis_shows_inlined_frames_and_says_where_a_stack_is_cut(tmp_path):
    assert shown_stacks(tmp_path, "plain") == {"busy folded_in plain main"}
    assert shown_stacks(tmp_path, "huge") == {"busy huge_frame [truncated]"}
    assert {re.sub("( recurse)+", " ...", one) for one in shown_stacks(tmp_path, "deep")} == {
        "busy ... [truncated]"}


def test_another_machine_needs_only_the_files_with_the_symbols(tmp_path):
    app, data = shutil.copy(cases(), tmp_path / "app"), tmp_path / "data"
    perf("--buildid-dir", tmp_path / "here", "clocks", "record", "-o", data, "--", app, "plain")
    app.unlink()

    def reader(*args):
        return perf("--buildid-dir", tmp_path / "there", *args)

    assert [chain for _, chain in chains(data, tool=reader)
            if [name for name, file in chain if file == str(app)] == ["[unknown]"] * 4]
    # perf archive packs the files of this list.
    assert str(app) in perf("buildid-list", "-i", data, "--with-hits").stdout
    (tmp_path / "here").rename(tmp_path / "there")
    assert callers_of_busy(data, tool=reader) == {CALLERS["plain"]}


def assert_clean(directory, *paths):
    """Each file has chains, and neither registers nor the secret, even when it is inflated."""
    assert paths
    for path in paths:
        perf("inject", "-f", "-i", path, "-o", directory / "plain")
        assert SECRET.encode() not in path.read_bytes() + (directory / "plain").read_bytes()
        dump = perf("report", "-D", "-f", "-i", path).stdout
        assert "user regs" not in dump and "ustack" not in dump
    assert any(callers_of_busy(path) for path in paths)


def test_without_unwinding_the_secret_is_there(tmp_path):
    perf("record", "-N", "-e", "cpu-clock:u", "--call-graph", "dwarf", "-o", tmp_path / "data",
         "--", cases(), "plain", env={"SECRET": SECRET})
    with pytest.raises(AssertionError, match=SECRET):
        assert_clean(tmp_path, tmp_path / "data")


@pytest.mark.parametrize("options", [
    "", "--every-switch", "-z", "--aio", "--threads", "--overwrite", "--switch-output=4K",
    "--call-graph=dwarf,32768", "-e page-faults/period=1,call-graph=dwarf/u"])
def test_no_stack_byte_is_in_the_file(tmp_path, options):
    perf(*RECORD, "-o", tmp_path / "data", *options.split(), "--", cases(), "plain",
         env={"SECRET": SECRET})
    assert_clean(tmp_path, *tmp_path.glob("data*"))


def test_no_stack_byte_goes_into_a_pipe(tmp_path):
    piped = perf(*RECORD, "-o", "-", "--", cases(), "plain", text=False,
                 env={"SECRET": SECRET}).stdout
    assert SECRET.encode() not in piped
    assert re.search(rb" busy\n.* plain\n.* main\n",
                     base_perf("script", "-i", "-", "--no-inline", "-F", "ip,sym", input=piped,
                               text=False).stdout)


def test_no_stack_byte_is_in_the_file_of_a_killed_recorder(tmp_path):
    data, later = tmp_path / "data", shutil.copy("/bin/cat", tmp_path / "later")
    with subprocess.Popen([PERF, *RECORD, "-q", "-o", data, "--", "sh", "-c",
                           f"{cases()} plain; exec ./later"], stdin=subprocess.PIPE, cwd=tmp_path,
                          env={**os.environ, "SECRET": SECRET}) as recorder:
        wait_for(lambda: data.exists() and bytes(later) in data.read_bytes())
        recorder.kill()
    assert_clean(tmp_path, data)


@needs_root
def test_no_stack_byte_is_in_the_file_of_a_user_without_privilege(tmp_path):
    with tempfile.TemporaryDirectory() as name:
        public = Path(name)
        public.chmod(0o777)
        run(*NOBODY, shutil.copy(PERF, public), *RECORD, "-o", public / "data", "--",
            shutil.copy(cases(), public), "plain", env={"SECRET": SECRET})
        assert_clean(tmp_path, public / "data")
        assert callers_of_busy(public / "data") == {CALLERS["plain"]}
