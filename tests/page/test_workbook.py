import zipfile
from datetime import datetime, timedelta

import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from simsched.report import workbook


@pytest.fixture
def written(tmp_path):
    def write_and_read(**tables):
        workbook.write_workbook(tables, tmp_path / "book.xlsx")
        with CalamineWorkbook.from_path(tmp_path / "book.xlsx") as book:
            return {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names
            }

    return write_and_read


def test_times_are_local_dates_and_spans_are_durations(three, written):
    header, *rows = written(timing=three.timing)["timing"]
    load = dict(zip(header, rows[1], strict=True))
    assert header == list(three.timing)
    assert (load["task"], load["start"], load["attempts"]) == ("load", datetime(2027, 1, 4, 2, 30), 1)
    assert (load["late_by"], load["run_id"]) == (timedelta(minutes=15), "")


@pytest.mark.parametrize(
    "text", ["=1+1", "{=A1}", "007", "2027-01-04", "mailto:a", "<r>a & b</r>", " 日报 ", "_x0041_"]
)
def test_text_stays_text(written, text):
    assert written(sheet=pd.DataFrame({text: [text]})) == {"sheet": [[text], [text]]}


def test_a_long_table_goes_on_in_further_sheets(written, monkeypatch):
    monkeypatch.setattr(workbook, "ROWS_ON_A_SHEET", 2)
    assert written(rows=pd.DataFrame({"n": range(5)}), empty=pd.DataFrame({"n": []})) == {
        "rows": [["n"], [0], [1]],
        "rows (2)": [["n"], [2], [3]],
        "rows (3)": [["n"], [4]],
        "empty": [["n"]],
    }


def test_sheet_names_are_made_fit_for_excel(written):
    tables = dict.fromkeys(["a/b", "A:B", "x" * 40, "x" * 41], pd.DataFrame({"n": [1]}))
    assert list(written(**tables)) == ["a_b", "A_B (2)", "x" * 31, "x" * 27 + " (2)"]


def test_a_repeated_hour_shows_both_offsets(written, tmp_path):
    times = pd.date_range("2027-10-31 00:30Z", periods=2, freq="h").tz_convert("Europe/Berlin")
    assert written(sheet=pd.DataFrame({"time": times}))["sheet"][1:] == [[datetime(2027, 10, 31, 2, 30)]] * 2
    with zipfile.ZipFile(tmp_path / "book.xlsx") as book:
        styles = book.read("xl/styles.xml").decode()
    assert "+02:00" in styles and "+01:00" in styles


def test_what_excel_cannot_show_is_given_another_way(written):
    table = pd.DataFrame(
        {
            "change": pd.to_timedelta([-90, 30], "s"),
            "ratio": [float("inf"), None],
            "active": [True, False],
            "time": pd.to_datetime(["1899-01-01", None]),
            "text": ["x" * 40_000, "y"],
        }
    )
    assert written(sheet=table)["sheet"][1:] == [
        [-90, "inf", True, "1899-01-01T00:00:00", "x" * 32_766 + "…"],
        [30, "", False, "", "y"],
    ]
