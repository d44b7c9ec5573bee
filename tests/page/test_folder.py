import errno
from pathlib import Path

import pytest
from python_calamine import CalamineWorkbook

from simsched.report import folder

NAMES = ["timing.csv", "gantt.png", "report.html"]
EARLIER = {"timing.csv": b"earlier", "report.html": b"earlier"}


@pytest.fixture
def earlier(tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "_write_chart", lambda result, path: path.write_bytes(b"chart"))
    for name, content in EARLIER.items():
        (tmp_path / name).write_bytes(content)
    return tmp_path


def contents(path):
    return {file.name: file.read_bytes() for file in path.iterdir()}


def test_a_run_leaves_its_files_in_a_new_folder(three, tmp_path):
    paths = folder.write_run(three, tmp_path / "reports" / "three", xlsx=True)
    assert paths == [tmp_path / "reports" / "three" / name for name in [*NAMES, "tables.xlsx"]]
    assert [path.read_bytes()[:4] for path in paths] == [b"task", b"\x89PNG", b"<!DO", b"PK\x03\x04"]
    with CalamineWorkbook.from_path(paths[-1]) as book:
        assert book.sheet_names == ["timing", "attempts", "edges", "tasks", "pools", "usage", "changes", "about"]
        assert ["input hash", three.scenario.digest] in book.get_sheet_by_name(
            "about", load_merged_cells=False
        ).to_python()


def test_earlier_files_are_replaced_with_their_permissions_and_others_are_left(three, earlier):
    (earlier / "notes.txt").write_bytes(b"mine")
    (earlier / "report.html").chmod(0o600)
    mode = (earlier / "report.html").stat().st_mode
    folder.write_run(three, earlier)
    assert set(contents(earlier)) == {*NAMES, "notes.txt"}
    assert b"earlier" not in contents(earlier).values()
    assert (earlier / "report.html").stat().st_mode == mode


@pytest.mark.parametrize("trouble", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_the_earlier_report_outlives_a_failed_write(three, earlier, monkeypatch, trouble):
    def write_half(result, path):
        path.write_text("half")
        raise trouble

    monkeypatch.setattr(folder, "write_report", write_half)
    with pytest.raises(type(trouble)):
        folder.write_run(three, earlier)
    assert contents(earlier) == EARLIER


@pytest.mark.parametrize("failing", range(5))
def test_the_earlier_report_outlives_a_failure_of_any_renaming(three, earlier, monkeypatch, failing):
    replace, calls = Path.replace, iter(range(100))

    def refusing(path, target):
        if next(calls) == failing:
            raise PermissionError(errno.EACCES, "open in another program")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", refusing)
    with pytest.raises(PermissionError):
        folder.write_run(three, earlier)
    assert contents(earlier) == EARLIER
