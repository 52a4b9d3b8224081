"""The cost estimator, as its page tells a reader to run it."""

import sys

from sandbox.project import STOCK
from tests.support.processes import run


def estimate(*options):
    return run(sys.executable, "-m", "benchmarks.cost", *options, cwd=STOCK).stdout


def test_the_page_shows_the_estimators_tables():
    page = (STOCK / "docs/cost.md").read_text(encoding="utf-8")
    assert [table in page for table in estimate().split("\n\n")] == [True, True]


def test_a_users_volume_gives_what_it_does_on_paper():
    """30 turns are two views of the person's two sources and 30 searches: 4 lists and 30 retrievals."""
    printed = estimate("--conversations=20000", "--turns=30", "--groups=0", "--peak=5")
    assert "| Recall | $340 |" in printed  # 20,000 x 34 x $0.0005
    assert "| Retrieve, 30 a second | **520,000** |" in printed  # 30 x 2,592,000 s / 30 / 5
