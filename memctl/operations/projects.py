"""Which project a folder belongs to. Worktrees and clones of one repository are one project."""

import contextlib
import functools
import re
import subprocess
from pathlib import Path, PureWindowsPath

_URL = re.compile(r"(?:[a-z][a-z+]*://[^/]+/|[^/\\]{2,}:(?!//))(.+)")
_LONGEST = 80
_CLONES_OF_CLONES = 4


@functools.lru_cache(256)
def project_of(folder: str) -> str:
    """`owner/name` from its git remote, or else its repository's name, or else its own. None for the home folder."""
    for _ in range(_CLONES_OF_CLONES):
        listed = _git(folder, "config", "--local", "--get-regexp", r"^remote\..*\.url$").splitlines()
        remotes = {name: url for name, _, url in (line.partition(" ") for line in listed)}
        if not (url := remotes.get("remote.origin.url") or next(iter(remotes.values()), "")):
            break
        if name := project_at(url):
            return name
        folder = str(Path(folder, url.removeprefix("file://")))
    top = _git(folder, "rev-parse", "--path-format=absolute", "--git-common-dir").removesuffix("/.git")
    with contextlib.suppress(OSError):  # git refuses a repository of another user's, as in a container
        above = (one for one in (Path(folder), *Path(folder).parents) if one.is_absolute())
        top = top or next((str(one) for one in above if (one / ".git").exists()), "")
    top = top or folder
    return "" if Path(top) == Path.home() else _name(PureWindowsPath(top).name)  # which takes both kinds of slash


def project_at(url: str) -> str:
    """Of a remote; empty for a local path. It has nothing of the host, and so no credentials."""
    found = _URL.fullmatch(url.strip())
    return _name("/".join([part for part in found[1].split("/") if part not in ("", "_git")][-2:])) if found else ""


def _name(text: str) -> str:
    return " ".join(text.removesuffix(".git").lower().encode(errors="replace").decode().split())[-_LONGEST:]


def _git(folder: str, *arguments: str) -> str:
    try:
        done = subprocess.run(["git", "-C", folder, *arguments], capture_output=True, timeout=1, check=False)
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else done.stdout.decode(errors="replace").strip()
