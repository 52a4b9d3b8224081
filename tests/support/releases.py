"""The source of each release, from this repository's history."""

import io
import subprocess
import tarfile

from sandbox.project import STOCK
from tests.support.processes import required

RELEASES = ("a5c1f47", "6e8f90c")


def check_out(commit, folder):
    done = subprocess.run(["git", "archive", commit], cwd=STOCK, capture_output=True, check=False)
    with tarfile.open(fileobj=io.BytesIO(required(done.stdout, f"the history with {commit}"))) as archive:
        archive.extractall(folder, filter="data")
    return folder
