from pathlib import Path
from xml.etree import ElementTree

import pytest

from simsched.testing import assert_expectations


def alter(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_a_file_that_meets_its_expectations_passes(simsched, night):
    outcome = simsched("check", night)
    assert (outcome.exit_code, outcome.stdout) == (0, "1 passed, 0 failed\n")


def test_an_altered_time_fails_with_line_values_and_reason(simsched, night):
    alter(night, 'start: "02:00"', 'start: "02:05"')
    outcome = simsched("check", ".")
    assert outcome.exit_code == 1
    assert "night.yaml:9" in outcome.stdout
    assert "expected 2027-01-04 02:05, found 2027-01-04 02:00 (waited for load)" in outcome.stdout
    with pytest.raises(AssertionError, match="expected 2027-01-04 02:05"):
        assert_expectations(night)


def test_a_file_with_nothing_to_check_fails_unless_another_was_checked(simsched, night):
    Path("bare.yaml").write_text("extends: night.yaml")
    assert simsched("check", "bare.yaml").exit_code == 1
    both = simsched("check", ".")
    assert both.exit_code == 0
    assert "unchecked: bare.yaml" in both.stdout


def test_a_bad_file_does_not_stop_the_others(simsched, night):
    Path("bad.yaml").write_text("start: soon")
    outcome = simsched("check", ".", "--junit", "junit.xml")
    assert (outcome.exit_code, outcome.stdout) == (2, "1 passed, 0 failed, 1 invalid\n")
    suite = ElementTree.parse("junit.xml").getroot()[0]
    assert (suite.get("tests"), suite.get("errors"), suite[0][0].tag) == ("2", "1", "error")


def test_recorded_expectations_pass_and_then_catch_a_change(simsched, night):
    alter(night, "pools:", "# keep me\npools:")
    alter(night, "task: report", "task: gone")
    assert simsched("check", night, "--record").exit_code == 0
    assert "# keep me" in night.read_text()
    alter(night, "duration: 90s", "duration: 91s")
    assert simsched("check", night).exit_code == 1


def test_recording_tells_the_two_halves_of_a_repeated_hour_apart(simsched):
    tasks = "{a: {schedule: '*/30 * * * *', duration: {mean: 5m, sd: 1m}}}"
    Path("autumn.yaml").write_text(f"timezone: Europe/Berlin\nstart: 2027-10-31\ntasks: {tasks}\n")
    assert simsched("check", "autumn.yaml", "--record").exit_code == 0
    assert "02:30+02:00" in Path("autumn.yaml").read_text()
    assert "02:30+01:00" in Path("autumn.yaml").read_text()
