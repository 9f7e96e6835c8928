# SPDX-License-Identifier: GPL-2.0
"""The .deb, unpacked outside the checkout."""
import json
import os
import re
import shlex
import shutil
import tempfile
from pathlib import Path

import pytest

from harness import BUILD, TOP, program, run
from watcher import Server, append, findings, watching

UNIT = "usr/lib/systemd/system/perf-clocks-watch.service"


@pytest.fixture(scope="module")
def package():
    run(TOP / "scripts/deb.sh")
    [path] = BUILD.glob("perf-clocks_*.deb")
    return path


@pytest.fixture(scope="module")
def root(package):
    with tempfile.TemporaryDirectory() as directory:
        run("dpkg-deb", "-x", package, directory)
        yield Path(directory)


@pytest.fixture
def work(root):
    return Path(tempfile.mkdtemp(dir=root, prefix="perf-clocks-"))


def installed(root, work, *args, **more):
    """Run the package's command with nothing of ours in its environment."""
    return run("env", "-i", f"HOME={work}", "PATH=/usr/bin:/bin", root / "usr/bin/perf-clocks",
               *args, cwd=work, **more)


def test_it_sits_beside_the_perf_of_the_distribution(package):
    files = re.findall(r"(?m)^[^d].* \./(\S+)$", run("dpkg-deb", "-c", package).stdout)
    assert [path for path in files if "perf-clocks" not in path] == [
        "usr/include/perf/perf_marker.h"]


def test_it_depends_on_the_libraries_that_it_links_and_on_no_others(package, root):
    binary = root / "usr/lib/perf-clocks/bin/perf"
    dynamic = run("readelf", "-d", binary).stdout
    assert "RUNPATH" not in dynamic and "RPATH" not in dynamic
    architecture = run("dpkg", "--print-architecture").stdout.strip()
    owners = {owner for library in re.findall(r"NEEDED.*\[(.*)\]", dynamic)
              for owner in re.findall(rf"(?m)^(\S+):{architecture}: ",
                                      run("dpkg", "-S", f"*-linux-gnu/{library}").stdout)}
    depends = run("dpkg-deb", "-f", package, "Depends").stdout
    assert {one.split()[0] for one in depends.split(",")} == owners >= {"libc6", "libelf1"}


def test_a_recording_is_made_explained_and_drawn(root, work):
    server = shutil.copy(program("stall_server", "-pthread", f"-I{TOP}/tools/perf/include"), work)
    log = installed(root, work, "clocks", "record", "-o", "perf.data", "--", server,
                    input="nap 0\nwork 300\nnap 0\n").stdout
    (work / "app.log").write_text(log)
    answer = installed(root, work, "clocks", "slowest", "--events", "app.log", "--json").stdout
    assert "/work " in json.loads(answer)["slowest"][0]["text"]
    for command, name, word in (("timeline", "timeline.html", "<script"),
                                ("profile", "flame.html", "<script"),
                                ("profile", "flame.folded", "serve")):
        installed(root, work, "clocks", command, "--events", "app.log", "-o", name)
        assert word in (work / name).read_text()


def test_a_slow_request_is_watched_for(root, work):
    command, server = root / "usr/bin/perf-clocks", Server()
    with watching(work, "-p", server.pid, "--events", "app.log", "--slower-than", "100ms",
                  perf=command) as watcher:
        append(work / "app.log", server.ask("nap 200"))
        dump = watcher.explained()
    server.end()
    assert findings(dump)[0]["thread"]["tid"] == server.pid
    assert f"{root}/usr/lib/perf-clocks/bin/perf" in (dump / "trigger.txt").read_text()


@pytest.mark.parametrize("typed, offered", [
    ("clocks con", ["convert"]),
    ("clocks wa", ["watch"]),
    ("clocks record --freq", ["--freq"]),
    ("clocks watch --events app.log --slo", ["--slower-than"]),
    ("clocks slowest -n 3 --ea", ["--each"]),
    ("clocks timeline --outp", ["--output"]),
    ("clocks profile --against", ["--against-ordinary"]),
])
def test_the_shell_completes(root, work, typed, offered):
    completion = root / "usr/share/bash-completion/completions/perf-clocks"
    words = run("bash", "-c", f". {completion}; COMP_WORDS=(perf-clocks {typed});"
                f"COMP_CWORD={len(typed.split())}; _perf_clocks; echo ${{COMPREPLY[*]}}",
                env={"PATH": f"{root}/usr/bin:/usr/bin:/bin"}, cwd=work)
    assert words.stdout.split() == offered
    assert not list(work.iterdir())


def test_the_man_pages_are_found(root):
    env = {"MANPATH": f"{root}/usr/share/man", "MANWIDTH": "100"}
    page = run("man", "perf-clocks", env=env).stdout
    for word in "RECORD", "WATCH", "SLOWEST", "TIMELINE", "PROFILE", "PERF_WATCH_DUMP":
        assert word in page
    env["MANPATH"] = f"{root}/usr/lib/perf-clocks/share/man"
    assert "--unwind" in run("man", "perf-record", env=env).stdout


def test_the_service_is_valid_and_not_enabled(package, root, work):
    assert ".wants" not in run("dpkg-deb", "-c", package).stdout
    run("dpkg-deb", "-e", package, work / "control")
    assert sorted(os.listdir(work / "control")) == ["control", "prerm"]

    text = (root / UNIT).read_text()
    unit = work / Path(UNIT).name
    unit.write_text(text.replace("ExecStart=", f"ExecStart={root}"))
    result = run("systemd-analyze", "verify", "--man=no", unit)
    assert unit.name not in result.stderr

    # Its own command line starts a watch.
    options = re.search(r'(?m)^Environment="OPTIONS=(.*)"', text)[1]
    start = re.search(r"(?m)^ExecStart=/usr/bin/perf-clocks clocks watch (.*)", text)[1]
    words = shlex.split(start.replace("$OPTIONS", options).replace("/var/lib", str(work)))
    with watching(work, *words, *(["-p", os.getpid()] if os.geteuid() else []),
                  perf=root / "usr/bin/perf-clocks"):
        assert (work / "perf-clocks-watch").is_dir()
