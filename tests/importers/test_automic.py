import pytest

from simsched.importers import import_automic
from simsched.scenario import InputError


def export(*objects):
    return f'<?xml version="1.0" encoding="ISO-8859-15"?><uc-export>{"".join(objects)}</uc-export>'.encode(
        "iso-8859-15"
    )


def elements(**values):
    return "".join(f"<{name}>{value}</{name}>" for name, value in values.items())


def job(name, inside="", attributes="", **runtime):
    return (
        f'<JOBS_UNIX name="{name}">{inside}<ATTR_JOBS>{attributes}</ATTR_JOBS>'
        f"<RUNTIME>{elements(**runtime)}</RUNTIME></JOBS_UNIX>"
    )


def line(number, name, after=1, when="ENDED_OK", inside=""):
    link = f'<predecessors><pre Lnr="1" PreLnr="{after}" When="{when}"/></predecessors>'
    return f'<task Lnr="{number}" OType="JOBS" Object="{name}">{link}{inside}</task>'


def workflow(name, *lines, attributes=""):
    start = '<task Lnr="1" OType="&lt;START&gt;" Object="START"/>'
    graph = f"<JOBP><JobpStruct>{start}{''.join(lines)}</JobpStruct></JOBP>"
    return f'<JOBP name="{name}"><ATTR_JOBP>{attributes}</ATTR_JOBP>{graph}</JOBP>'


@pytest.fixture
def read(write):
    return lambda *objects: import_automic(write("export.xml", export(*objects)))


def test_a_job_has_its_estimate_queue_priority_and_limits(read):
    attributes = elements(Queue="NIGHT", UC4Priority=1, MaxParallel2=2)
    limits = {"MrtMethodErt": 1, "MrtErt": 20, "MrtCancel": 1}
    queue = '<QUEUE name="NIGHT"><ATTR_QUEUE><MaxSlots>4</MaxSlots></ATTR_QUEUE></QUEUE>'
    data = read(job("ZAHLUNG.€", attributes=attributes, Ert=90, **limits), queue).data
    assert data["pools"] == {"NIGHT": 4}
    assert data["tasks"]["ZAHLUNG.€"] == {
        "schedule": "daily at 00:00",
        "duration": "1m30s",
        "pool": "NIGHT",
        "priority": 199,
        "max_parallel": 2,
        "max_runtime": "+20%",
    }


def test_a_workflow_has_steps_with_their_order_and_retries(read):
    late = '<after ActFlg="1" AtimOn="1" ErlstStDays="1" ErlstStTime="02:00"/>'
    again = (
        '<result RWhen="ENDED_OK" RRepOn="1" RRepMTimes="2" RRepWait="5" ChkRExec="1" RExecute="CALL" RExecFlag="1"/>'
    )
    lines = [
        line(2, "A", inside=late),
        line(3, "B", after=2, inside=again),
        line(4, "A", after=3, when="ANY_ABEND", inside='<after ActFlg="0"/>'),
        line(5, "C", after=3, when=""),
    ]
    imported = read(workflow("FLOW", *lines), job("A", Ert=60), job("B", Ert=120))
    assert list(imported.data["tasks"]) == ["FLOW", "CALL"]
    assert imported.data["tasks"]["FLOW"]["steps"] == {
        "A": {"duration": "1m", "not_before": {"at": "02:00", "day": 1}},
        "B": {
            "duration": "2m",
            "depends_on": ["A"],
            "retries": 2,
            "retry_delay": "5m",
            "result_check": {"expect": ["succeeded"], "run": "CALL"},
        },
        "A_2": {"duration": "1m", "mode": "dry_run", "depends_on": [{"task": "B", "needs": "failure"}]},
        "C": {"depends_on": [{"task": "B", "needs": "end"}]},
    }
    assert "Assumed plain tasks for objects that are used but not in the export: C, CALL" in imported.notes


@pytest.mark.parametrize(
    ("attributes", "pool", "priority"),
    [({"ChildQueue": "*OWN"}, "OWN", 0), ({"ChildQueue": "KIDS", "PassPriority": 1}, "KIDS", None)],
)
def test_a_workflow_passes_on_its_queue_and_priority_only_if_told_to(read, attributes, pool, priority):
    flow = workflow("FLOW", line(2, "A"), attributes=elements(UC4Priority=100, **attributes))
    step = read(flow, job("A", attributes=elements(Queue="OWN"))).scenario.tasks["FLOW"].steps["A"]
    assert (step.pool, step.priority) == ({pool: 1}, priority)


def test_a_schedule_object_has_entries_and_its_calendars_are_listed(read):
    tasks = (
        '<task Object="A"><after ActFlg="1" ErlstStDays="1" ErlstStTime="02:00"/><calendars CaleOn="1"/></task>'
        '<task Object="A"><after ActFlg="0" ErlstStTime="22:00"/></task>'
    )
    attributes = elements(Period=2, StartTime="06:00", TZ="CET")
    schedule = f'<JSCH name="S"><ATTR_JSCH>{attributes}</ATTR_JSCH><JSCH><JschStruct>{tasks}</JschStruct></JSCH></JSCH>'
    imported = read(schedule, job("A"), job("IDLE"))
    entries = [{"task": "A", "at": "02:00", "day": 1}, {"task": "A", "at": "22:00", "active": False}]
    assert imported.data["schedule_objects"] == {"S": {"period_days": 2, "turnaround": "06:00", "entries": entries}}
    assert (imported.data["timezone"], imported.data["tasks"]) == ("CET", {"A": {}, "IDLE": {}})
    assert "Left out calendar conditions, so these run every day: S/A" in imported.notes


def test_a_sync_has_its_rules(read):
    rules = (
        '<row Action="USE" StatusCheck="OPEN" OperatorCheck="&lt; " ValueCheck="3" OperatorSet="+ " ValueSet="1"/>'
        '<row Action="FREE" OperatorCheck="  " StatusSet="OPEN" OperatorSet="- " ValueSet="1"/>'
    )
    sync = f'<SYNC name="DB"><ATTR_SYNC>{elements(CurrState="OPEN", Value=0)}</ATTR_SYNC><Rule>{rules}</Rule></SYNC>'
    use = '<SYNCREF><Syncs><row Name="DB" Start="USE" End="FREE" Abend="" Else="S"/></Syncs></SYNCREF>'
    data = read(sync, job("A", inside=use)).data
    actions = {"USE": [{"if_state": "OPEN", "if_value": "< 3", "add": 1}], "FREE": [{"state": "OPEN", "add": -1}]}
    assert data["syncs"] == {"DB": {"state": "OPEN", "actions": actions}}
    assert data["tasks"]["A"]["syncs"] == [{"sync": "DB", "start": "USE", "end": "FREE", "else": "skip"}]


WIDE = [workflow(f"W{level}", *(line(number, f"W{level + 1}") for number in range(2, 12))) for level in range(9)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"<uc-export><JOBS>", "broken XML"),
        (b"<html/>", "not an Automic export"),
        (b'<!DOCTYPE a [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><uc-export>&b;</uc-export>', "entities"),
        (export('<VARA name="V"/>'), "only objects of the type VARA"),
        (export(job("A", Ert=1), job("A", Ert=2)), "another object of this name"),
        (export(job("A", Ert="soon")), "'A': Ert = 'soon'"),
        (export(workflow("W", line(2, "A", after=9))), "'A' follows line 9"),
        (export(workflow("W", line(2, "V")), workflow("V", line(2, "W"))), "contains itself: W > V > W"),
        (export(*WIDE), "limit of 200,000 tasks"),
    ],
    ids=range(9),
)
def test_a_fault_is_named(write, content, message):
    with pytest.raises(InputError, match=rf"export\.xml.*{message}"):
        import_automic(write("export.xml", content))
