import zipfile
from datetime import timedelta

import pandas as pd
import pytest
import xlsxwriter

from simsched.importers import import_table, sources
from simsched.scenario import HOUR, MINUTE, InputError

CLEAN = "task,schedule,duration (min),depends_on\n007,daily at 02:00,1.5,\nNA,every 1h,20,007\n"
TASKS = {
    "007": {"schedule": "daily at 02:00", "duration": "1m30s"},
    "NA": {"schedule": "every 1h", "duration": "20m", "depends_on": ["007"]},
}


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace("1.5", "1,5"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n\n,,,,\n"),
        'sep=,\n"Night" jobs; 2027\nName,Exported today\n\n' + CLEAN,
        CLEAN.replace("task,", "JOB,")
        .replace("depends_on", "Upstream")
        .replace("duration (min)", "Duration [Minutes]"),
        CLEAN.replace("depends_on", "Depends On").replace("daily at 02:00", "2:00"),
        f"```csv\n{CLEAN}```\n",
        CLEAN + "Total,,21.5,\n",
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(write, text):
    assert import_table(write("jobs.csv", text)).data["tasks"] == TASKS


def test_a_dataframe_reads_like_a_file():
    frame = pd.DataFrame(
        {
            "Schedule": ["daily at 02:00", "every 1h"],
            "duration": [timedelta(seconds=90), timedelta(minutes=20)],
            "upstream": [None, ["007"]],
            "retries": [float("nan"), 0.0],
        },
        index=pd.Index(["007", "NA"], name="task"),
    )
    assert import_table(frame).data["tasks"] == TASKS


def test_a_workbook_has_time_cells_and_its_list_on_any_sheet(workbook):
    rows = [
        ["Night jobs"],
        [],
        ["", "Job", "Schedule", "Duration", "Deadline", "Valid from", "Self dependent"],
        ["", 12, (2 / 24, "h:mm"), (1.5 / 24, "h:mm"), (6 / 24, "h:mm"), (46391, "yyyy-mm-dd"), True],
        ["", "long", "hourly", (1.25, "[h]:mm")],
        ["", "longer", "hourly", (1.5, "h:mm")],
    ]
    tasks = import_table(workbook(Cover=[["Read me"]], Jobs=rows), start="2027-01-04").scenario.tasks
    assert [task.duration for task in tasks.values()] == [90 * MINUTE, 30 * HOUR, 36 * HOUR]
    first = tasks["12"]
    assert (first.schedule.phrase, first.deadline.at, str(first.valid_from)) == (
        "daily at 02:00",
        6 * HOUR,
        "2027-01-04",
    )
    assert first.self_dependent


def test_a_cell_merged_over_rows_counts_for_each(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "jobs.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("B2", ["task", "a", "b", "c"])
        sheet.write("C2", "group")
        sheet.merge_range("C3:C4", "finance")
    tasks = import_table(tmp_path / "jobs.xlsx").scenario.tasks
    assert [task.group for task in tasks.values()] == ["finance", "finance", None]


def test_two_sheets_that_could_be_the_list_need_a_choice(workbook):
    path = workbook(Old=[["task"], ["a"]], New=[["task"], ["b"]])
    with pytest.raises(InputError, match="'Old' and 'New' both hold a job list; choose one with --sheet"):
        import_table(path)
    assert list(import_table(path, sheet="new").scenario.tasks) == ["b"]


def test_dependencies_may_be_another_sheet_of_the_same_workbook(workbook):
    path = workbook(Jobs=[["task", "pool", "group"], ["a"], ["b"]], Links=[["task", "upstream"], ["b", "a"]])
    assert import_table(path, dependencies=path).data["tasks"]["b"] == {"depends_on": ["a"]}


def test_a_second_table_gives_dependencies_with_their_rules(write):
    jobs = write("jobs.csv", 'Jobname,schedule,depends_on\na,hourly,\nb,hourly,\nc,daily,"a; B"\n')
    links = write(
        "links.csv", "task,Vorher,cycle,offset,needs\nb,a,same,0s,\nb,c,Previous,,No failure\nc,a,,,success\n"
    )
    imported = import_table(jobs, dependencies=links, columns={"task": "jobname", "dependencies.upstream": "Vorher"})
    assert imported.data["tasks"]["b"]["depends_on"] == [
        {"task": "a", "offset": "0s"},
        {"task": "c", "cycle": "previous", "needs": "no_failure"},
    ]
    assert imported.data["tasks"]["c"]["depends_on"] == ["a", "b"]
    assert (imported.task_count, imported.dependency_count) == (3, 4)


@pytest.mark.parametrize(
    ("heading", "cells", "expected"),
    [
        ("duration (s)", ["1,200", "1.5"], "20m"),
        ("duration (s)", ["1.200", "1,5"], "20m"),
        ("duration (s)", ["1,200", "1,5"], "1.2s"),
        ("duration (s)", ["1.200,5"], "20m0.5s"),
        ("duration (s)", ["1\N{NO-BREAK SPACE}200"], "20m"),
        ("duration (s)", ["1.2E3"], "20m"),
        ("duration (s)", ["1,5h"], "1h30m"),
        ("duration (h:mm)", ["1:30"], "1h30m"),
        ("duration (mm:ss)", ["1:30"], "1m30s"),
        ("duration", ["{p50: 2m, p95: 5m}"], {"p50": "2m", "p95": "5m"}),
        ("failure rate", ["2,5 %"], 0.025),
        ("failure rate (%)", ["5"], 0.05),
        ("max runtime", ["+50%"], "+50%"),
        ("pool", ["etl, db"], {"etl": 1, "db": 1}),
    ],
)
def test_numbers_and_units_are_read_as_people_write_them(write, heading, cells, expected):
    rows = "".join(f"t{number};{cell}\n" for number, cell in enumerate(cells))
    key = heading.partition(" (")[0].replace(" ", "_")
    assert import_table(write("jobs.csv", f"task;{heading}\n{rows}")).data["tasks"]["t0"][key] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("task,duration\na,10\n", "row 2, column 'duration': '10': a bare number has no unit"),
        ("task;duration (s)\na;1.200\n", "row 2, column 'duration (s)': '1.200': '.' could mark decimals or thousands"),
        ("Title\n\nJob,Retries\na,1\n\nb,-1\n", "row 6, column 'Retries'"),
        ("task,retries\na,-1\nb,-1\n", "row 3, column 'retries'"),
        (
            "task,upstream\nload,\nb,laod\n",
            "row 3, column 'upstream': 'laod': no such task in the job list; did you mean",
        ),
        ("task,upstream\na,b\nb,a\n", "column 'upstream': a loop"),
        ("task\na\na\n", "row 3, column 'task': 'a': already named in row 2"),
        ("task,group\n,x\n", "row 2, column 'task': this row names no task"),
        ("task,group\na,#REF!\n", "row 2, column 'group': '#REF!': the spreadsheet shows an error"),
        ("task,valid_from\na,01/02/2027\n", "day-first or month-first"),
        ("task,upstream\na,b,c\n", "row 2: more cells than the 2 headings"),
        ("task,duration (s),priority\na,1,\nb,1,5,\n", "row 3: more cells than the 3 headings"),
        ("task,schedule\na,{at: 5}\n", "row 2, column 'schedule'"),
        ('task,group\na,"open\nb,x\n', "line 3: broken CSV"),
        ("task,pool,Pool\na,b,c\n", "two columns are headed 'pool'"),
        ("Wer,Wann\na,b\n", "--column task=HEADING. The headings found are: Wer, Wann"),
        ("task,duration\n", "no task below the header"),
        ("", "empty"),
        ("task\nM\u00fcller\n".encode("cp1252"), "line 2: not UTF-8"),
        (b"PK\x03\x04 and so on", "not an XLSX workbook"),
    ],
)
def test_a_fault_is_named_with_its_place(write, text, message):
    with pytest.raises(InputError, match=r"jobs\.csv") as error:
        import_table(write("jobs.csv", text))
    assert message in str(error.value)


def test_the_scenarios_own_checks_name_sheet_row_and_column(workbook, write):
    path = workbook(Jobs=[["Title"], ["Task", "Mode"], ["a"], ["b", "asleep"]])
    links = write("links.csv", "task,upstream,match\nb,a,nearest\n")
    with pytest.raises(InputError, match=r"book\.xlsx, sheet 'Jobs', row 4, column 'Mode': 'asleep'") as error:
        import_table(path, dependencies=links)
    assert "links.csv, row 2, column 'match': 'nearest'" in str(error.value)


def test_what_a_list_cannot_say_is_noted(write):
    imported = import_table(write("jobs.csv", "task,pool,calendar,Owner\na,ETL,workdays,x\nb,etl,,y\n"))
    assert imported.data["pools"] == {"ETL": {"slots": "unlimited"}}
    assert imported.data["calendars"] == {"workdays": {}}
    assert "Left out columns that name no key (--column KEY=HEADING maps one): Owner" in imported.notes


def test_a_workbook_that_unpacks_to_far_more_than_its_size_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "jobs.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", " " * 11_000_000)
    with pytest.raises(InputError, match="unpacks to more than the limit of 10 MB"):
        import_table(tmp_path / "jobs.xlsx")


def test_a_sheet_with_a_cell_in_its_far_corner_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "jobs.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "task")
        sheet.write("XFD100000", "stray")
    with pytest.raises(InputError, match="limit"):
        import_table(tmp_path / "jobs.xlsx")


def test_too_many_rows_or_bytes_are_refused(write):
    path = write("jobs.csv", "task\n" + "a\n" * 600_000)
    with pytest.raises(InputError, match="limit of 200,000 rows"):
        import_table(path)
    with pytest.raises(InputError, match="limit of 1 MB"):
        sources.read_bytes(path, sources.MEGABYTE)


@pytest.mark.parametrize("heading", ["Duration in minutes", "duration_mins", "Runtime Minutes"])
def test_a_unit_needs_no_brackets(write, heading):
    assert import_table(write("jobs.csv", CLEAN.replace("duration (min)", heading))).data["tasks"] == TASKS


def test_none_is_no_upstream_unless_it_is_a_task(write):
    assert import_table(write("jobs.csv", "task,upstream\na,None\nb,N/A\n")).dependency_count == 0
    assert import_table(write("jobs.csv", "task,upstream\nnone,\nb,None\n")).dependency_count == 1


def test_schedules_keep_the_zone_in_their_heading(write):
    imported = import_table(write("jobs.csv", "task,Schedule (UTC)\na,02:00\n"), timezone="Europe/Berlin")
    assert imported.data["tasks"]["a"]["timezone"] == "UTC"


def test_a_percentage_cell_is_never_divided_twice(workbook):
    def rate(heading, *cells):
        rows = [["task", heading], *([f"job{row}", cell] for row, cell in enumerate(cells))]
        return import_table(workbook(Jobs=rows)).scenario.tasks["job0"].failure_rate

    assert rate("Failure rate", (0.05, "0%")) == 0.05
    assert rate("Failure rate (%)", 0.5, 2) == 0.005
    with pytest.raises(InputError, match="a share or a percentage"):
        rate("Failure rate (%)", (0.05, "0%"))


def test_only_filled_cells_count_towards_a_sheets_span(tmp_path):
    def with_far_cell(value):
        with xlsxwriter.Workbook(tmp_path / "jobs.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_column("A1", ["task", "a"])
            sheet.write("BI1048576", value, book.add_format({"bold": True}))
        return import_table(tmp_path / "jobs.xlsx")

    assert with_far_cell(None).task_count == 1
    with pytest.raises(InputError, match="a sheet spans more than the limit"):
        with_far_cell("stray")
