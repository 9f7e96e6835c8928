#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Move the series between this repository and a git tree of the kernel.

  series.py apply TREE    put the series on top of the tag "base" in TREE
  series.py import TREE   bring commits and edits made in TREE back here

patches/series lists the patches in order. patches/NAME.patch holds a commit
message, a line "---", then "Add: PATH" for each file of this repository that
the patch adds and "Copy: FROM TO" for each copy of one, then its hunks to
existing files. A PATH that ends in "/" stands for the files in that folder,
without its subfolders.
"""
from __future__ import annotations

import hashlib
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

TOP = Path(__file__).resolve().parent.parent
PATCHES = TOP / "patches"
APPLIED = "refs/series/applied"
DEFAULT_AUTHOR = ("perf-clocks", "perf-clocks@localhost")


class Failure(Exception):
    """An error to show without a traceback."""


@dataclass
class Patch:
    name: str
    message: str
    # Path in the kernel tree -> path of its content in this repository.
    files: dict[str, str] = field(default_factory=dict)
    hunks: str = ""
    # Those that it adds whole, each with its final "/".
    folders: set[str] = field(default_factory=set)

    @classmethod
    def load(cls, name: str) -> Patch:
        path = PATCHES / f"{name}.patch"
        message, rule, rest = path.read_text().partition("\n---\n")
        if not rule:
            raise Failure(f"{path}: no '---' line after the message")
        head, marker, hunks = rest.partition("diff --git ")
        patch = cls(name, message + "\n", hunks=marker + hunks)
        for line in filter(None, head.splitlines()):
            match line.split():
                case ["Add:", folder] if folder.endswith("/"):
                    patch.folders.add(folder)
                    patch.files.update((source, source) for source in files_in(folder))
                case ["Add:", source]:
                    patch.files[source] = source
                case ["Copy:", source, target]:
                    patch.files[target] = source
                case _:
                    raise Failure(f"{path}: '{line}' is neither Add: nor Copy:")
        return patch

    def text(self) -> str:
        entries = {target: source for target, source in self.files.items()
                   if os.path.dirname(source) + "/" not in self.folders}
        entries.update((folder, folder) for folder in self.folders)
        lines = [f"Add: {target}\n" if source == target else f"Copy: {source} {target}\n"
                 for target, source in sorted(entries.items())]
        return f"{self.message}---\n{''.join(lines)}\n{self.hunks}".rstrip("\n") + "\n"

    def digest(self, parent: str) -> str:
        digest = hashlib.sha256((parent + self.text()).encode())
        for source in self.files.values():
            digest.update(f"{file_mode(source)} {source} ".encode() + (TOP / source).read_bytes())
        return digest.hexdigest()


def files_in(folder: str) -> list[str]:
    """An editor's backups and swap files are left out."""
    return sorted(folder + path.name for path in (TOP / folder).iterdir()
                  if path.is_file() and not re.match(r"[.#]|.*(~|\.orig|\.rej)$", path.name))


def without_positions(hunks: str) -> str:
    return re.sub(r"(?m)^@@ .*", "@@", hunks).rstrip("\n")


def file_mode(source: str) -> str:
    return "100755" if (TOP / source).stat().st_mode & 0o100 else "100644"


def load_series() -> list[Patch]:
    return [Patch.load(name) for name in (PATCHES / "series").read_text().split()]


def identity() -> dict[str, str]:
    """The author of this repository's first commit is the author of the series."""
    log = subprocess.run(["git", "-C", TOP, "log", "--max-parents=0", "--format=%an%n%ae"],
                         capture_output=True, text=True, check=False)
    name, email = log.stdout.splitlines()[:2] or DEFAULT_AUTHOR
    return {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER")
            for key, value in (("NAME", name), ("EMAIL", email))}


class Tree:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.env = {**os.environ, **identity()}
        self.scratch = {"GIT_INDEX_FILE": str(path / ".git/series-index")}

    def raw(self, *args: str, stdin: str = "", env: dict[str, str] | None = None) -> bytes:
        run = subprocess.run(["git", "-C", self.path, *args], input=stdin.encode(),
                             capture_output=True, env={**self.env, **(env or {})}, check=False)
        if run.returncode:
            raise Failure(f"git {args[0]} in {self.path}:\n{run.stderr.decode().strip()}")
        return run.stdout

    def git(self, *args: str, stdin: str = "", env: dict[str, str] | None = None) -> str:
        return self.raw(*args, stdin=stdin, env=env).decode().strip()

    def commit(self, patch: Patch, parent: str) -> str:
        """Make the commit in the scratch index, which holds @parent."""
        if patch.hunks:
            try:
                # Other 6.12.y releases differ near some hunks.
                self.git("apply", "--cached", "-C1", stdin=patch.hunks, env=self.scratch)
            except Failure as error:
                raise Failure(f"patches/{patch.name}.patch does not apply: {error}") from None
        sources = "".join(f"{TOP / source}\n" for source in patch.files.values())
        blobs = self.git("hash-object", "-w", "--stdin-paths", stdin=sources).split()
        entries = "".join(f"{file_mode(source)} {blob}\t{target}\n"
                          for (target, source), blob in zip(patch.files.items(), blobs))
        self.git("update-index", "--index-info", stdin=entries, env=self.scratch)
        tree = self.git("write-tree", env=self.scratch)
        return self.git("commit-tree", "-p", parent, tree, stdin=patch.message)

    def has_own_work(self) -> bool:
        applied = self.git("for-each-ref", "--format=%(objectname)", APPLIED)
        moved = bool(applied) and applied != self.git("rev-parse", "HEAD")
        return moved or bool(self.git("status", "--porcelain", "--untracked-files=no"))


def apply(tree: Tree) -> None:
    """Only files that change are touched, so builds stay incremental."""
    cache_path = tree.path / ".git/series-cache.json"
    old: dict[str, str] = json.loads(cache_path.read_text()) if cache_path.exists() else {}
    new: dict[str, str] = {}
    head = tree.git("rev-parse", "base")
    indexed = ""
    for patch in load_series():
        key = patch.digest(head)
        if key not in old:
            if indexed != head:
                tree.git("read-tree", head, env=tree.scratch)
            old[key] = indexed = tree.commit(patch, head)
        head = new[key] = old[key]
    cache_path.write_text(json.dumps(new))

    if head == tree.git("for-each-ref", "--format=%(objectname)", APPLIED):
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
        tree.git("rebase", "-q", "-i", "--autosquash", "base", env={"GIT_SEQUENCE_EDITOR": ":"})


def import_commit(tree: Tree, commit: str, known: list[Patch], ours: set[str]) -> Patch:
    message = tree.git("log", "-1", "--format=%B", commit) + "\n"
    subject = message.splitlines()[0]
    by_subject = {patch.message.splitlines()[0]: patch for patch in known}
    copies = {target: source for patch in known for target, source in patch.files.items()}
    slug = re.sub(r"[^a-z0-9]+", "-", subject.lower()).strip("-")
    old = by_subject.get(subject, Patch(slug, message))
    patch = Patch(old.name, message, folders=old.folders)

    existing = []
    for line in tree.git("diff-tree", "-r", "--name-status", f"{commit}^", commit).splitlines():
        status, path = line.split("\t")
        if status == "A":
            patch.files[path] = copies.get(path, path)
            ours.add(path)
        elif path in ours:
            raise Failure(f"'{subject}' changes {path}, which an earlier patch adds. A file is "
                          "stored once: make that change a --fixup of the earlier patch")
        else:
            existing.append(path)
    if existing:
        diff = tree.raw("diff-tree", "-p", f"{commit}^", commit, "--", *existing).decode()
        patch.hunks = re.sub(r"(?m)^index \w+\.\.\w+.*\n", "", diff)
    # A patch that only moved with an earlier one's edit stays as it is.
    if without_positions(patch.hunks) == without_positions(old.hunks):
        patch.hunks = old.hunks
    return patch


def import_tree(tree: Tree) -> None:
    fold_edits(tree)
    known = load_series()
    ours: set[str] = set()
    series = [import_commit(tree, commit, known, ours)
              for commit in tree.git("rev-list", "--reverse", "base..").split()]

    # What was not edited in the tree may have been edited here: leave it.
    changed = set(tree.git("diff", "--name-only", APPLIED, "HEAD").splitlines())
    sources = {source for patch in series for source in patch.files.values()} & changed
    for source in sorted(sources):
        if (TOP / source).exists() and source in {s for p in known for s in p.files}:
            sides = [tree.raw("show", f"{rev}:{source}") for rev in (APPLIED, "HEAD")]
            if (TOP / source).read_bytes() not in sides:
                raise Failure(f"{source} was edited both here and in {tree.path}: "
                              "make the two copies equal, then import again")
    for source in sources:
        (TOP / source).parent.mkdir(parents=True, exist_ok=True)
        (TOP / source).write_bytes((tree.path / source).read_bytes())
        (TOP / source).chmod((tree.path / source).stat().st_mode)
    for source in {source for patch in known for source in patch.files} & changed - ours:
        (TOP / source).unlink(missing_ok=True)

    for patch in known:
        (PATCHES / f"{patch.name}.patch").unlink()
    for patch in series:
        (PATCHES / f"{patch.name}.patch").write_text(patch.text())
    (PATCHES / "series").write_text("".join(f"{patch.name}\n" for patch in series))
    tree.git("update-ref", APPLIED, "HEAD")


def main() -> None:
    commands = {"apply": apply, "import": import_tree}
    if len(sys.argv) != 3 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    try:
        commands[sys.argv[1]](Tree(Path(sys.argv[2]).resolve()))
    except (Failure, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
