from pathlib import Path

import pytest
from click.testing import CliRunner

from simsched.cli import main

NIGHT = """\
timezone: Europe/Berlin
start: 2027-01-04
pools: {etl: 1}
defaults: {pool: etl}
tasks:
  load: {schedule: daily at 01:00, duration: 1h}
  report: {depends_on: load, duration: 90s}
expect:
  - {task: report, scheduled: "01:00", start: "02:00"}
"""


@pytest.fixture
def night(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("night.yaml").write_text(NIGHT)
    return Path("night.yaml")


@pytest.fixture
def simsched(night):
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
