import pytest

from tests.rules.harness import lines, run, story

LOCK = "{state: free, actions: {lock: {if_state: free, state: taken}, free: {state: free}}}"
X, Y = (f"sync: {name}, start: lock, end: free" for name in "xy")
TOP = f"""defaults: {{duration: 1h, schedule: daily}}
    syncs: {{x: {LOCK}, y: {LOCK}}}"""


def test_syncs_are_taken_in_the_pools_order():
    text = f"""
    {TOP}
    tasks: {{a: {{syncs: [{{{X}}}]}}, b: {{syncs: [{{{X}}}], priority: 1}}}}"""
    assert story(text, "task start resource_wait reason") == ["a 01:00 1h waited for sync x", "b 00:00 0s -"]


def test_one_that_waits_for_a_sync_holds_no_slot_but_keeps_the_syncs_it_has():
    text = f"""
    {TOP}
    pools: {{p: 1}}
    tasks:
      holder: {{syncs: [{{{Y}}}], duration: 3h}}
      waiter: {{syncs: [{{{X}}}, {{{Y}}}], pool: p}}
      wants_slot: {{pool: p}}
      wants_x: {{syncs: [{{{X}}}]}}"""
    assert story(text, "start") == ["00:00", "03:00", "00:00", "04:00"]


@pytest.mark.parametrize(
    ("otherwise", "expected"), [("skip", "skipped 1931 ENDED_SKIPPED"), ("abort", "failed 1801 ENDED_NOT_OK")]
)
def test_skip_and_abort_give_back_what_was_taken_and_are_not_retried(otherwise, expected):
    text = f"""
    syncs: {{x: {LOCK}, y: {LOCK}}}
    tasks:
      holder: {{schedule: daily, syncs: [{{{Y}}}]}}
      quitter: {{syncs: [{{{X}}}, {{{Y}, else: {otherwise}}}], retries: 2, repair_after: 1h}}
      next: {{schedule: daily, syncs: [{{{X}}}]}}
    schedule_objects: {{s: {{entries: [{{task: quitter, at: "00:00"}}]}}}}"""
    assert story(text, "start end status automic_status reason")[1:] == [
        *(f"- 00:00 {expected} sync y was not free", "00:00 01:00 succeeded - -")
    ]


def test_a_sync_is_held_between_retries_and_abend_follows_the_last():
    text = f"""
    {TOP}
    tasks:
      a: {{syncs: [{{{X}, abend: free}}], failure_rate: 1, retries: 1, retry_delay: 1h}}
      b: {{syncs: [{{{X}}}]}}"""
    assert story(text) == ["a 00:00 03:00 failed", "b 03:00 04:00 succeeded"]


def test_with_no_abend_a_failure_keeps_the_sync_and_is_named():
    text = f"""
    {TOP}
    tasks: {{a: {{syncs: [{{{X}}}], failure_rate: 1}}, b: {{syncs: [{{{X}}}]}}}}"""
    assert story(text, "status reason", task="b") == ["blocked waited in vain for sync x, held by a (2027-01-04 00:00)"]


@pytest.mark.parametrize(("command", "start"), [("rerun", "06:00"), ("force_ok", "05:00")])
def test_a_sync_with_no_abend_is_given_back_once_its_holder_is_mended(command, start):
    text = f"""
    {TOP}
    tasks: {{a: {{syncs: [{{{X}}}], instances: [{{scheduled: "00:00", fails: 1}}]}}, b: {{syncs: [{{{X}}}]}}}}
    events: [{{at: "05:00", do: {command}, task: a, scheduled: "00:00"}}]"""
    assert story(text, "start", task="b") == [start]


def test_a_deadlock_blocks_both_and_names_the_holders():
    text = f"""
    {TOP}
    tasks:
      first: {{syncs: [{{{X}}}]}}
      a: {{syncs: [{{{X}}}, {{{Y}}}]}}
      b: {{syncs: [{{{Y}}}, {{{X}}}]}}"""
    assert story(text, "status reason")[1:] == [
        "blocked waited in vain for sync y, held by b (2027-01-04 00:00)",
        "blocked waited in vain for sync x, held by a (2027-01-04 00:00)",
    ]


def test_cancelling_a_waiter_gives_back_its_syncs():
    text = f"""
    {TOP}
    tasks:
      holder: {{syncs: [{{{Y}}}], duration: 9h}}
      waiter: {{syncs: [{{{X}}}, {{{Y}}}]}}
      next: {{syncs: [{{{X}}}]}}
    events: [{{at: "02:00", do: cancel, task: waiter, scheduled: "00:00"}}]"""
    assert story(text)[1:] == ["waiter - 02:00 killed", "next 02:00 03:00 succeeded"]


def test_no_sync_is_taken_during_an_outage():
    text = f"""
    {TOP}
    tasks:
      a: {{syncs: [{{{X}}}]}}
      b: {{syncs: [{{{X}}}]}}
      urgent: {{syncs: [{{{X}}}], priority: 1, schedule: daily at 02:00}}
    events: [{{at: "00:30", do: outage, for: 2h}}]"""
    assert story(text, "start") == ["00:00", "03:30", "02:30"]


def test_a_sync_can_count_what_producers_leave_for_a_consumer():
    result = run("""
    syncs: {files: {actions: {put: {add: 1}, take: {if_value: ">= 2", value: 0}}}}
    tasks:
      consumer: {schedule: daily, syncs: [{sync: files, start: take}]}
      producer: {schedule: every 12h, syncs: [{sync: files, end: put}]}""")
    assert lines(result, "start", task="consumer") == ["13:00"]
