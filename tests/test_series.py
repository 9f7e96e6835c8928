# SPDX-License-Identifier: GPL-2.0
"""The exported series, and the scripts that move patches between here and a kernel tree."""
import re
import shutil
import sys

import pytest

from harness import BASE, BUILD, TOP, TREE, run

sys.path.insert(0, str(TOP / "scripts"))
from growth import Text  # noqa: E402

EXPORTED = sorted((BUILD / "series").glob("*"))
# A patch has about 800 lines of code at most. Its tests and its documentation do not count.
MOST_LINES = 900
NOT_CODE = r"Documentation/|/tests?/|/selftests/|_test\.c"
AUTHOR = {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER")
          for key, value in (("NAME", "test"), ("EMAIL", "test@localhost"))}


def git(directory, *args):
    return run("git", "-C", directory, *args, env=AUTHOR).stdout.strip()


@pytest.fixture
def bare_base(tmp_path):
    """The base, with only the files that the series touches checked out."""
    tree = tmp_path / "linux"
    touched = git(TREE, "diff", "--name-only", "--diff-filter=M", "base", "HEAD").split()
    git(tmp_path, "init", "-q", tree)
    run("tar", "-C", tree, "-x", text=False,
        input=run("git", "-C", TREE, "archive", "base", *touched, text=False).stdout)
    git(tree, "add", "-f", ".")
    git(tree, "commit", "-qm", "base")
    git(tree, "tag", "base")
    return tree


def test_the_series_apply_one_by_one_with_git_am(bare_base):
    assert [series.name for series in EXPORTED] == [
        "1-fixes", "2-kernel", "3-clocks", *["4-latency"] * (BASE == "6.12")]
    for series in EXPORTED:
        git(bare_base, "am", *sorted(series.glob("*.patch")))
        assert git(bare_base, "diff", "--raw", "--no-abbrev", "base") == git(
            TREE, "diff", "--raw", "--no-abbrev", "base", f"refs/series/end/{series.name}")
        letter = (series / "0000-cover-letter.txt").read_text()
        assert (TOP / "patches" / series.name / "cover-letter").read_text()[-200:] in letter


def test_a_patch_is_read_in_a_sitting():
    sizes = {}
    for line in git(TREE, "log", "--numstat", "--format=%s", "base..").splitlines():
        if match := re.fullmatch(r"(\d+)\t\d+\t(.*)", line):
            sizes[list(sizes)[-1]] += 0 if re.search(NOT_CODE, match[2]) else int(match[1])
        elif line:
            sizes[line] = 0
    assert len(sizes) > 30 and {name: size for name, size in sizes.items()
                                if size > MOST_LINES} == {}


@pytest.mark.one_base
def test_each_of_our_files_is_in_a_patch():
    ours = git(TOP, "ls-files", "Documentation", "arch", "include", "kernel", "tools").split()
    named = re.findall(r"(?m)^(?:Add|Copy): (\S+)",
                       "".join(path.read_text() for path in TOP.glob("patches/*/*.patch")))
    assert set(ours) == set(named)


def test_the_clocks_do_not_mention_the_latency_half_or_a_version():
    added = re.findall(r"(?m)^\+.*", git(TREE, "diff", "base", "refs/series/end/3-clocks"))
    assert len(added) > 10000
    assert [line for line in added
            if re.search("HAVE_LATENCY|util/latency|LINUX_VERSION_CODE", line)] == []


class Checkout:
    """A copy of this repository, with its series applied to a small tree."""

    def __init__(self, path, tree):
        self.path, self.tree = path, tree
        shutil.copytree(TOP, path, ignore=lambda parent, _: {"build", ".git"} if parent == str(TOP)
                        else ())
        git(path, "init", "-q")
        git(path, "add", ".")
        git(path, "commit", "-qm", "start")
        self.series("apply")

    def series(self, command, **more):
        return run(sys.executable, self.path / "scripts/series.py", command, BASE, self.tree,
                   **more)

    def trees(self):
        return git(self.tree, "log", "--format=%T %s", "base..")


@pytest.fixture
def checkout(bare_base, tmp_path):
    return Checkout(tmp_path / "repo", bare_base)


def append(path, line):
    path.write_text(path.read_text() + line)


def test_edits_in_the_tree_come_back_and_none_is_lost(checkout):
    append(checkout.tree / "kernel/events/clocks.c", "/* own */\n")
    append(checkout.tree / "kernel/events/Makefile", "/* hook */\n")
    append(checkout.path / "kernel/time/clock_snapshot.c", "/* meanwhile */\n")
    assert "Run 'make import'" in checkout.series("apply", check=False).stderr

    checkout.series("import")
    checkout.series("apply")
    git(checkout.path, "add", ".")
    added = re.findall(r"(?m)^\+\+?(/\* \w+ \*/)$", git(checkout.path, "diff", "--cached"))
    assert sorted(added) == ["/* hook */", "/* meanwhile */", "/* own */"]
    assert (checkout.tree / "kernel/time/clock_snapshot.c").read_text().endswith("meanwhile */\n")
    # The other base keeps the hunks that it had.
    assert git(checkout.path, "grep", "-l", "/. hook", "--", "patches").endswith(f".{BASE}.diff")


def test_a_new_commit_can_grow_one_of_our_files(checkout):
    append(checkout.tree / "kernel/events/clocks.c",
           "\n/* Why. */\nint later(void)\n{\n\tint n = 0;\n\n\treturn n;\n}\n")
    git(checkout.tree, "commit", "-qam", "perf: Grow")
    before = checkout.trees()
    checkout.series("import")
    checkout.series("apply")
    assert checkout.trees() == before
    patch, = checkout.path.glob("patches/*/perf-grow.patch")
    assert patch.read_text().endswith("---\nGrow: kernel/events/clocks.c /^int later\\(void\\)$/\n")


def test_a_new_commit_that_rewrites_one_of_our_files_is_refused(checkout):
    path = checkout.tree / "kernel/events/clocks.c"
    path.write_text(path.read_text().replace("#include", "# include", 1))
    git(checkout.tree, "commit", "-qam", "perf: Rewrite")
    assert "--fixup" in checkout.series("import", check=False).stderr
    assert git(checkout.path, "status", "--porcelain") == ""


def test_a_selector_that_finds_nothing_names_its_patch(checkout):
    patch = next(checkout.path.glob("patches/3-clocks/perf-clocks-*.patch"))
    line = "Grow: kernel/events/clocks.c /gone/x/"
    patch.write_text(patch.read_text().replace("\n---\n", f"\n---\n{line}\n"))
    message = checkout.series("apply", check=False).stderr
    assert patch.name in message and "no line matches /gone/x/" in message


SOURCE = """int a;

/*
 * About f.
 */
static int f(int x,
\t     int y)
{
\tif (x)
\t\tg("}");
\telse
\t\tgoto out;

\th();
out:
\treturn 0;
}

#ifdef B
int b;
#endif
int c;
"""


@pytest.mark.parametrize("selector, first, last", [
    ("/int a/", 1, 1), ("/int f/", 3, 17), (r"/if \(x/", 9, 12), ("/ifdef/", 19, 21),
    (r"/if \(x/,/h\(/", 9, 14), ("/int f/,/int c/", 3, 22)])
def test_a_selector_takes_whole_statements(selector, first, last):
    assert Text("x.c", SOURCE).select(selector) == set(range(first - 1, last))


def test_a_conditional_block_ends_at_its_endif():
    assert Text("x.c", "#ifdef A\n\ta,\n#endif\n\tb,\n").select("/ifdef/") == {0, 1, 2}


def test_a_file_that_has_yet_to_grow_has_no_stray_blank_lines():
    text = Text("x.c", SOURCE)
    assert text.without(text.select("/int f|ifdef/")) == "int a;\n\nint c;\n"
    assert "{\n\th();" in text.without(text.select(r"/if \(x/"))
