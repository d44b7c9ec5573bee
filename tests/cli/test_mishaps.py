import os
import subprocess
import sys
from pathlib import Path

import pytest

COMMAND = [sys.executable, "-m", "simsched"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["run", "missing.yaml"], "missing.yaml"),
        (["run", "night.yaml", "--set", "pools.etl=many"], "pools.etl"),
        (["run", "night.yaml", "--set", "nonsense"], "KEY=VALUE"),
        (["run", "night.yaml", "--days", "0"], "days"),
        (["run", "night.yaml", "--out", "night.yaml"], "night.yaml"),
        (["run", "night.yaml", "--max-instances", "3"], "--max-instances"),
        (["validate", "night.yaml", "--max-edges", "2"], "--max-edges"),
        (["explain", "night.yaml", "reprot"], "report"),
    ],
)
def test_bad_input_gets_a_message_and_status_2(simsched, words, message):
    outcome = simsched(*words)
    assert outcome.exit_code == 2
    assert message in outcome.stderr


def test_too_many_instances_are_refused_before_they_are_made(simsched):
    Path("huge.yaml").write_text("start: 2027-01-04\ndays: 3000\ntasks: {a: {schedule: every 1s, duration: 1s}}")
    assert "the limit is 20,000,000" in simsched("run", "huge.yaml").stderr


def test_help_imports_nothing_heavy():
    script = "import sys, simsched.cli; print({'numpy', 'pandas', 'pydantic', 'rich', 'yaml'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


@pytest.mark.skipif(os.name != "posix", reason="how a closed pipe shows differs on Windows")
def test_a_closed_pipe_is_a_quiet_exit(night):
    words = [*COMMAND, "plan", night, "--days", "3000"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_a_message(night):
    with Path("/dev/full").open("w") as full:
        outcome = subprocess.run([*COMMAND, "plan", night], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (outcome.returncode, outcome.stderr) == (2, "error: No space left on device\n")


def test_an_ascii_terminal_shows_what_it_can_and_csv_is_still_utf8(night):
    night.write_text("start: 2027-01-04\ntasks: {订单: {schedule: daily, duration: 1m}}", encoding="utf-8")
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert rb"\u8ba2\u5355" in subprocess.check_output([*COMMAND, "plan", night], env=ascii_only)
    assert "订单".encode() in subprocess.check_output([*COMMAND, "plan", night, "--format", "csv"], env=ascii_only)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a POSIX shell, and a device that is always full")
@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("--help >/dev/full", 2, "error: No space left on device\n"),
        ("validate missing.yaml 2>/dev/full", 2, ""),
        ("plan night.yaml >&-", 0, ""),
    ],
)
def test_streams_that_take_nothing(night, words, status, message):
    words = ["sh", "-c", f'"$@" {words}', "sh", *COMMAND]
    outcome = subprocess.run(words, cwd=night.parent, capture_output=True, text=True)
    assert (outcome.returncode, outcome.stderr) == (status, message)


@pytest.mark.skipif(os.name != "posix", reason="how a closed pipe shows differs on Windows")
def test_a_summary_that_nobody_reads_is_no_failed_expectation(night):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing) as pipe:
        outcome = subprocess.run([*COMMAND, "run", night], cwd=night.parent, stdout=pipe, stderr=subprocess.PIPE)
    assert (outcome.returncode, outcome.stderr) == (141, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_file_whose_name_is_not_text_is_still_reported(night, simsched):
    odd = night.rename(os.fsdecode(b"\xfc.yaml"))
    assert simsched("run", odd, "--out", "out").exit_code == 0
    assert "?.yaml" in (night.parent / "out" / "report.html").read_text(encoding="utf-8")
