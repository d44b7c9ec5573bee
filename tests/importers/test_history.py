from datetime import datetime

import pandas as pd
import pytest

from simsched.importers import read_history
from simsched.scenario import InputError


def berlin(text):
    return pd.Timestamp(text, tz="Europe/Berlin")


@pytest.fixture
def read(write):
    return lambda text, **options: read_history(write("runs.csv", text), timezone="Europe/Berlin", **options)


def test_runs_have_zone_aware_times_and_our_statuses(read):
    text = (
        "Runs\n\nJob;Scheduled;Start time;End time;State\n"
        "007;2027-01-04 02:00;2027-01-04 02:01;2027-01-04 02:10;SUCCESS\n"
        "NA;;2027-01-04 03:00;2027-01-04 03:05;1850 ENDED_CANCEL\n"
        ";;;;\n"
        "b;;2027-01-04 03:00;2027-01-04 03:05;odd\n"
    )
    history = read(text)
    runs = history.runs
    assert list(runs.iloc[0]) == ["007", *(berlin(f"2027-01-04 02:{each}") for each in ("00", "01", "10")), "succeeded"]
    assert (list(runs.task), list(runs.status)) == (["007", "NA", "b"], ["succeeded", "killed", "other"])
    assert {str(runs[key].dtype) for key in ("scheduled", "start", "end")} == {"datetime64[ms, Europe/Berlin]"}
    assert pd.isna(runs.scheduled[1]) and history.left_out.empty
    assert history.notes[0].endswith("unknown statuses: 'odd'")


@pytest.mark.parametrize(
    "text",
    [
        "2027-01-14 14:05:00",
        "2027-01-14T13:05:00Z",
        "2027-01-14 13:05:00.000000+00",
        "2027-01-14T18:35:00+0530",
        "2027-01-14 08:05 -05:00",
        "2027-01-14 13:05:00 UTC",
        "2027/1/14 14:05",
        "2027-01-14-14.05.00.000",
        "14/01/2027 14:05",
        "1/14/2027 2:05:00 PM",
        "14.01.2027 14:05",
        "14-JAN-2027 14:05",
        "Thu, Jan 14, 2027 14:05",
        "2027-01-14 14:05:00 CET",
        "2027-01-14 15:05:00 CEST",
        "Thu Jan 14 14:05:00 CET 2027",
        "Thu Jan 14 13:05:00 UTC 2027",
        "20270114140500",
        "1799931900",
        "1799931900000",
    ],
)
def test_a_time_may_be_spelled_in_many_ways(read, text):
    assert read(f"task;start;end\na;{text};2027-01-15 00:00\n").runs.start[0] == berlin("2027-01-14 14:05")


def test_an_abbreviation_settles_a_repeated_hour(read):
    runs = read("task,start,end\na,2027-10-31 02:30 CEST,2027-10-31 02:30 CET\n").runs
    assert (runs.end - runs.start)[0] == pd.Timedelta(hours=1)


@pytest.mark.parametrize(
    ("text", "cause"), [("2027-01-14 14:05 CST", "Europe/Berlin has no CST"), ("1/14/27 14:05", "year of two digits")]
)
def test_a_time_with_several_meanings_is_refused_by_its_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(f"task,start,end\na,{text},{text}\n")


def test_fractions_count_to_the_millisecond(read):
    runs = read("task,start,end\na,2027-01-14 14:05:00.5,2027-01-14 14:05:01.2349\n").runs
    assert (runs.end - runs.start)[0] == pd.Timedelta(milliseconds=734)


def test_one_telling_date_decides_the_order_for_all_columns(read):
    runs = read("task,start,end\na,01/02/2027 10:00,01/02/2027 11:00\na,01/12/2027 23:00,01/13/2027 01:00\n").runs
    assert list(runs.start) == [berlin("2027-01-02 10:00"), berlin("2027-01-12 23:00")]


def test_a_date_with_two_readings_needs_a_format(read):
    text = "task,start,end\na,01/02/2027 10:00,01/02/2027 11:00\n"
    with pytest.raises(InputError, match=r"row 2, column 'start'.*day-first or month-first.*--date-format"):
        read(text)
    assert read(text, date_format="%d/%m/%Y %H:%M").runs.end[0] == berlin("2027-02-01 11:00")
    with pytest.raises(InputError, match=r"row 2.*does not fit --date-format"):
        read(text.replace("/02/", "/13/"), date_format="%d/%m/%Y %H:%M")


def test_rows_that_are_no_finished_runs_are_listed(read):
    text = (
        "task,start,end,status\n"
        "a,2027-01-04 02:00,2027-01-04 02:10,failed\n"
        "b,2027-01-04 02:00,NULL,running\n"
        "c,,,upstream_failed\n"
        "d,2027-01-04 02:00,2027-01-04 01:00,ok\n"
        "e,2027-10-31 02:30,2027-10-31 03:10,ok\n"
        ",2027-01-04 02:00,2027-01-04 02:10,ok\n"
        "f,2027-01-04 02:00,9999-12-31 00:00,\n"
    )
    history = read(text)
    assert list(history.runs.task) == ["a"]
    assert dict(zip(history.left_out.row, history.left_out.reason, strict=True)) == {
        3: "still running",
        4: "never started",
        5: "ends before it starts",
        6: "a time that clocks in Europe/Berlin skipped or repeated",
        7: "names no task",
        8: "still running",
    }


def test_airflows_tasks_take_their_dags_name_where_needed(read):
    times = "2027-01-04 02:00:00+00:00,2027-01-04 02:10:00+00:00"
    rows = "".join(f"{task},{dag},{times},up_for_retry,2\n" for dag, task in ("ax", "bx", "by", "bz"))
    text = "task_id,dag_id,start_date,end_date,state,try_number\n" + rows
    runs = read(text).runs
    assert (list(runs.task), set(runs.status), set(runs.attempt)) == (["a.x", "b.x", "y", "z"], {"failed"}, {2})
    assert list(read(text, tasks=["a/x", "x", "b.y", "Z"]).runs.task) == ["a/x", "b.x", "b.y", "Z"]


def test_return_codes_stand_for_statuses(read):
    rows = "".join(f"a,2027-01-04 02:00,2027-01-04 02:10,{code}\n" for code in ("0000", "10"))
    runs = read("Was,start,end,RC\n" + rows, columns={"task": "Was", "exit_code": "RC"}).runs
    assert list(runs.status) == ["succeeded", "failed"]


def test_workbooks_and_dataframes_have_date_cells(workbook):
    start, end = datetime(2027, 1, 4), datetime(2027, 1, 4, 0, 10, 30)
    path = workbook(Runs=[["task", "start", "end"], ["a", (start, "d/m/yy h:mm"), (end, "d/m/yy h:mm")]])
    frame = pd.DataFrame({"task": ["a", "b"], "start": [start, None], "end": [berlin(end).tz_convert("UTC"), None]})
    for source in (path, frame):
        runs = read_history(source, timezone="Europe/Berlin").runs
        assert (list(runs.start), list(runs.end)) == ([berlin(start)], [berlin(end)])


def test_dataworks_pages_may_overlap(write):
    def page(*names):
        times = {"TriggerTime": 1799931600000, "StartedTime": 1799931900000, "FinishedTime": 1799931960500}
        modes = {"a": "Normal", "b": "Skip"}
        rows = [{"TaskName": name, "Status": "Success", "TriggerRecurrence": modes[name], **times} for name in names]
        return {"PagingInfo": {"TaskInstances": rows}}

    history = read_history([write("1.json", page("a")), write("2.json", page("a", "b"))])
    assert list(history.runs.status) == ["succeeded", "other"]
    assert history.runs.scheduled[0] == berlin("2027-01-14 14:00")
    assert history.runs.end[0] == berlin("2027-01-14 14:06:00.5")
    assert list(history.left_out.reason) == ["already in an earlier file"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("task,start\n", "no column for end"),
        ("task,start,end\n", "holds no finished run"),
        ("task,start,end\na,2027-01-04 02:00,\n", "no finished run.*row 2: still running"),
        ("task,start,end\na,2027-02-30 02:00,\n", "row 2, column 'start': '2027-02-30 02:00': no such date"),
        ("task,start,end\na,2027-01-04 25:00,\n", "no such time of day"),
        ("task,start,end\na,2027-01-04,2027-01-05\n", "no time of day"),
        ("task,start,end\na,46391.08,\n", "serial number"),
        ("task,start,end\na,1/4/27 2:00,\n", "--date-format"),
        ("task,start,end\na,13/01/2027 2:00,01/14/2027 2:00\n", "no such date, reading the day first"),
        ("task,start,end,status\na,2027-01-04 02:00,2027-01-04 03:00,1\n", "not a known status"),
        ('{"Task": {}}', "not a reply to ListTaskInstances"),
    ],
)
def test_a_fault_is_named_with_its_place(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("headings", "hour"),
    [("Start (UTC),End (UTC)", 14), ("start_utc,end", 14), ("Start (GMT+8),End", 6), ("Start (EST),End", 12)],
)
def test_a_heading_may_name_the_zone(read, headings, hour):
    runs = read(f"task,{headings}\na,2027-07-01 12:00,2027-07-01 12:30\n").runs
    assert (runs.start[0], runs.end[0]) == (berlin(f"2027-07-01 {hour}:00"), berlin(f"2027-07-01 {hour}:30"))


def test_a_business_day_is_no_due_time_and_a_run_number_no_attempt(read):
    history = read("task,run number,scheduled,start,end\na,4711,2027-01-04,2027-01-04 23:30,2027-01-04 23:50\n")
    assert pd.isna(history.runs.scheduled[0]) and "attempt" not in history.runs
    assert any("only dates" in note for note in history.notes)


def test_joined_exports_are_read_and_their_overlap_is_told(read):
    history = read("task,start,end\na,2027-01-04 23:30,2027-01-04 23:50\n" * 2)
    assert len(history.runs) == 2
    assert any("exports overlap" in note and "row 4" in note for note in history.notes)


def test_a_time_without_its_date_is_named(read):
    with pytest.raises(InputError, match="has no date"):
        read("task,date,start,end\na,2027-01-04,23:30,00:10\n")
