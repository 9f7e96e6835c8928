#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Move the patches between this repository and a git tree of the kernel.

  series.py apply BASE TREE    put those of BASE on top of the tag "base" in TREE
  series.py import BASE TREE   bring commits and edits made in TREE back here

The last commit of each series is refs/series/end/NAME in TREE.
"""
from __future__ import annotations

import os
import re
import subprocess
import sys
from pathlib import Path

from growth import Text
from patchset import (BASES, SERIES, TOP, Contents, Failure, Patch, is_same_diff, join_diff,
                      load_all, save_all, split_diff)

APPLIED = "refs/series/applied"
NEW = "refs/series/new"
DEFAULT_AUTHOR = ("perf-clocks", "perf-clocks@localhost")


def author() -> list[str]:
    """The author of this repository's first commit is the author of the series."""
    log = subprocess.run(["git", "-C", TOP, "log", "--max-parents=0", "--format=%an%n%ae"],
                         capture_output=True, text=True, check=False)
    return log.stdout.splitlines()[:2] or list(DEFAULT_AUTHOR)


class Tree:
    def __init__(self, base: str, path: Path) -> None:
        self.base, self.path = base, path
        self.name, self.email = author()
        self.env = os.environ | {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER")
                                 for key, value in (("NAME", self.name), ("EMAIL", self.email))}

    def raw(self, *args: str, stdin: str = "", **env: str) -> str:
        run = subprocess.run(["git", "-C", self.path, *args], input=stdin.encode(),
                             capture_output=True, env=self.env | env, check=False)
        if run.returncode:
            raise Failure(f"git {args[0]} in {self.path}:\n{run.stderr.decode().strip()}")
        return run.stdout.decode()

    def git(self, *args: str, stdin: str = "", **env: str) -> str:
        return self.raw(*args, stdin=stdin, **env).strip()

    def ref(self, name: str) -> str:
        return self.git("for-each-ref", "--format=%(objectname)", name)

    def has_own_work(self) -> bool:
        moved = self.ref(APPLIED) not in ("", self.git("rev-parse", "HEAD"))
        return moved or bool(self.git("status", "--porcelain", "--untracked-files=no"))


def data(text: str) -> str:
    return f"data {len(text.encode())}\n{text}\n"


def make_commits(tree: Tree, contents: Contents) -> None:
    """Leaves them at NEW. They all have the date of the base, so equal input gives equal ids."""
    date = tree.git("log", "-1", "--format=%ct +0000", "base")
    # An index with only the files that have hunks is many times quicker than the whole.
    index = tree.path / ".git/series-index"
    index.unlink(missing_ok=True)
    scratch = {"GIT_INDEX_FILE": str(index)}
    paths = {path for patch in contents.patches for path in patch.hunks[tree.base]}
    if paths:
        tree.git("update-index", "--index-info", stdin=tree.raw("ls-tree", "base", "--", *paths),
                 **scratch)

    stream = [f"reset {NEW}\nfrom refs/tags/base^0\n"]
    stream += [f"reset refs/series/end/{name}\nfrom refs/tags/base^0\n" for name in SERIES]
    for number, patch in enumerate(contents.patches):
        stream.append(f"commit {NEW}\nmark :{number + 1}\n"
                      f"committer {tree.name} <{tree.email}> {date}\n{data(patch.message)}")
        if hunks := patch.hunks[tree.base]:
            try:
                # Other releases of the base differ near some hunks.
                tree.git("apply", "--cached", "-C1", stdin=join_diff(hunks), **scratch)
            except Failure as error:
                raise patch.fail(f"it does not apply to {tree.base}: {error}") from None
            stream.append(tree.raw("ls-files", "--format=M %(objectmode) %(objectname) %(path)",
                                   "--", *hunks, **scratch))
        for target, source in contents.changes(number).items():
            mode = "755" if (TOP / source).stat().st_mode & 0o100 else "644"
            stream.append(f"M {mode} inline {target}\n{data(contents.after(number, source))}")
        stream += [f"reset refs/series/end/{name}\nfrom :{number + 1}\n"
                   for name in SERIES if name >= patch.series]
    tree.git("fast-import", "--quiet", "--force", stdin="".join(stream))


def apply(tree: Tree) -> None:
    """Only files that change are touched, so builds stay incremental."""
    make_commits(tree, Contents(load_all(), tree.base))
    head = tree.ref(NEW)
    if head == tree.ref(APPLIED):
        return
    if tree.has_own_work():
        raise Failure(f"both {tree.path} and this repository have changed. Run 'make import' "
                      f"to keep the edits in the tree, or drop them with "
                      f"'git -C {tree.path} reset --hard {APPLIED}'")
    tree.git("checkout", "-q", "-B", "series", head)
    tree.git("update-ref", APPLIED, head)


def fold_edits(tree: Tree) -> None:
    """Fold each uncommitted edit into the last commit that touches its file."""
    edited = tree.git("diff", "--name-only", "HEAD").splitlines()
    owners = {path: tree.git("log", "-1", "--format=%H", "base..", "--", path) for path in edited}
    for path, owner in owners.items():
        if not owner:
            raise Failure(f"no patch touches {path} yet: commit that edit in {tree.path}, "
                          "as a new patch or with --fixup")
    for path, owner in owners.items():
        tree.git("commit", "-q", f"--fixup={owner}", "--", path)
    if "fixup!" in tree.git("log", "--format=%s", "base.."):
        tree.git("rebase", "-q", "-i", "--autosquash", "base", GIT_SEQUENCE_EDITOR=":")


def selectors_of(tree: Tree, commit: str, path: str) -> list[str]:
    """Describe what a new commit adds to one of our files."""
    blame = tree.git("blame", "-sl", "HEAD", "--", path).split("\n")
    wanted = {index for index, line in enumerate(blame) if line.startswith(commit)}
    try:
        if tree.git("diff", "--numstat", f"{commit}^", commit, "--", path).split()[1] != "0":
            raise ValueError("it removes or changes lines")
        return Text(path, tree.raw("show", f"HEAD:{path}")).selectors_for(wanted)
    except ValueError as error:
        raise Failure(f"'{tree.git('log', '-1', '--format=%s', commit)}' changes {path}, and "
                      f"{error}. Our files only grow: make that change a --fixup of the patch "
                      "that has those lines") from None


def import_commit(tree: Tree, commit: str, patch: Patch, known: Contents, ours: set[str]) -> None:
    is_new = not patch.hunks
    changes = tree.git("diff-tree", "-r", "--name-status", f"{commit}^", commit).splitlines()
    files, existing = {}, []
    for status, path in (line.split("\t") for line in changes):
        if status == "A":
            ours.add(path)
            files[path] = known.sources.get(path, path)
        elif path not in ours:
            existing.append(path)
        elif is_new:
            patch.grows += [(path, selector) for selector in selectors_of(tree, commit, path)]
    patch.files = files

    diff = tree.raw("diff-tree", "-p", f"{commit}^", commit, "--", *existing) if existing else ""
    old = patch.hunks.get(tree.base, {})
    # Hunks that only moved with an earlier patch's edit stay as they are.
    patch.hunks[tree.base] = {
        path: old[path] if is_same_diff(part, old.get(path, "")) else part
        for path, part in split_diff(re.sub(r"(?m)^index \w+\.\.\w+.*\n", "", diff)).items()}


def import_commits(tree: Tree, known: list[Patch], contents: Contents,
                   ours: set[str]) -> list[Patch]:
    """A commit is known by its subject. A new one joins the series of the commit before it."""
    by_subject = {patch.subject: patch for patch in known + contents.patches}
    patches: list[Patch] = []
    for commit in tree.git("rev-list", "--reverse", "base..").split():
        message = tree.git("log", "-1", "--format=%B", commit) + "\n"
        subject = message.partition("\n")[0]
        series = patches[-1].series if patches else min(SERIES)
        name = re.sub(r"[^a-z0-9]+", "-", subject.lower()).strip("-")
        patch = by_subject.pop(subject, Patch(series, name, (tree.base,), message))
        if patch.series < series:
            raise patch.fail(f"it now follows a patch of {series}. To move a patch to another "
                             "series, move its files and its line in 'series' here")
        patch.message = message
        patch.bases = tuple(base for base in BASES if base in (*patch.bases, tree.base))
        import_commit(tree, commit, patch, contents, ours)
        patches.append(patch)

    # Those of the other base keep their places.
    place = 0
    for patch in known:
        if patch in patches:
            place = patches.index(patch) + 1
        elif others := tuple(base for base in patch.bases if base != tree.base):
            patch.bases = others
            patches.insert(place, patch)
            place += 1
    return patches


def import_tree(tree: Tree) -> None:
    fold_edits(tree)
    known = load_all()
    contents = Contents(known, tree.base)
    ours: set[str] = set()
    patches = import_commits(tree, known, contents, ours)

    # What was not edited in the tree may have been edited here: leave it.
    changed = set(tree.git("diff", "--name-only", "--no-renames", "--diff-filter=MD", APPLIED,
                           "HEAD").splitlines())
    edited = ours & changed & set(contents.texts) | ours - set(contents.sources)
    for path in sorted(edited & set(contents.texts)):
        if contents.never in contents.late[path].values():
            raise Failure(f"{tree.base} has only a part of {path}: edit it in this repository")
        if (TOP / path).read_text() not in (tree.raw("show", f"{rev}:{path}")
                                            for rev in (APPLIED, "HEAD")):
            raise Failure(f"{path} was edited both here and in {tree.path}: "
                          "make the two copies equal, then import again")
    for path in edited:
        (TOP / path).parent.mkdir(parents=True, exist_ok=True)
        (TOP / path).write_bytes((tree.path / path).read_bytes())
        (TOP / path).chmod((tree.path / path).stat().st_mode)
    still_named = {source for patch in patches for source in patch.files.values()}
    for path in set(contents.texts) & changed - ours - still_named:
        (TOP / path).unlink()

    save_all(patches)
    tree.git("update-ref", APPLIED, "HEAD")


def main() -> None:
    commands = {"apply": apply, "import": import_tree}
    if len(sys.argv) != 4 or sys.argv[1] not in commands or sys.argv[2] not in BASES:
        sys.exit(__doc__)
    try:
        commands[sys.argv[1]](Tree(sys.argv[2], Path(sys.argv[3]).resolve()))
    except (Failure, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
