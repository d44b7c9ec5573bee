import pytest

from tests.rules.harness import lines, run, story

RANDOM = "schedule: every 6h, duration: {mean: 20m, sd: 10m}, failure_rate: 0.3, retries: 2"


def minutes(result, task="a"):
    timing = result.timing
    return timing.run_time[timing.task == task].dt.total_seconds().to_numpy() / 60


@pytest.mark.parametrize(
    ("duration", "mean", "median", "p95"),
    [
        ("{mean: 60m, sd: 30m}", 60, 53.67, 116.7),
        ("{p50: 40m, p95: 70m}", 42.38, 40, 70),
        ("{min: 10m, mode: 20m, max: 60m}", 30, 28.38, 50),
        ("{min: 10m, max: 30m}", 20, 20, 29),
        ("{exponential: 20m}", 20, 13.86, 59.91),
        ("{samples: [10m, 20m, 60m]}", 30, 20, 60),
    ],
)
def test_durations_have_the_mean_and_percentiles_of_their_distribution(duration, mean, median, p95):
    drawn = run(f"days: 8\ntasks: {{a: {{schedule: every 1m, duration: {duration}}}}}").timing.run_time
    drawn = drawn.dt.total_seconds() / 60
    assert (drawn.mean(), drawn.median(), drawn.quantile(0.95)) == pytest.approx((mean, median, p95), rel=0.04)


def test_each_attempt_fails_by_its_own_chance():
    timing = run("days: 4\ntasks: {a: {schedule: every 1m, failure_rate: 30%, retries: 1}}").timing
    assert ((timing.attempts == 2).mean(), (timing.status == "failed").mean()) == pytest.approx((0.3, 0.09), abs=0.02)


@pytest.mark.parametrize(
    "other",
    [
        f"tasks: {{new: {{{RANDOM}}}, a: {{{RANDOM}}}}}",
        f"tasks: {{a: {{{RANDOM}, shift: -7h}}}}",
        f"tasks: {{a: {{{RANDOM.replace('6h', '6h from 01:00')}}}}}",
        f"pools: {{p: 1}}\ntasks: {{a: {{{RANDOM}, pool: p}}, hog: {{schedule: daily, duration: 20h, pool: p}}}}",
        f"padding_days: 2\ntasks: {{a: {{{RANDOM}}}}}",
    ],
)
def test_other_tasks_times_pools_and_padding_change_no_draw(other):
    drawn = "run_time attempts status"
    assert story(other, drawn, task="a") == story(f"tasks: {{a: {{{RANDOM}}}}}", drawn)


def test_a_day_draws_the_same_wherever_the_horizon_starts():
    text = f"tasks: {{a: {{{RANDOM}}}}}"
    assert story(f"days: 2\n{text}", "run_time")[4:] == story(f"start: 2027-01-05\n{text}", "run_time")


def test_the_seed_and_the_replication_each_give_other_draws():
    text = f"tasks: {{a: {{{RANDOM}}}}}"
    results = run(text), run(text), run(f"seed: 1\n{text}"), run(text, replication=1)
    assert len({tuple(minutes(result)) for result in results}) == 3


def test_dated_scalings_multiply_on_their_own_days_only():
    text = """
    days: 4
    calendars: {wed: {weekdays: [wed]}}
    tasks: {a: {schedule: daily at 23:00, shift: 2h, group: g}}
    changes:
      - {tasks: a, scale_duration: 2, from: 2027-01-05, until: 2027-01-06}
      - {group: g, scale_duration: 1.5, calendar: wed}"""
    assert story(text, "run_time") == ["1h", "2h", "3h", "1h"]


def test_a_random_scaling_is_one_draw_a_day_for_all_its_tasks():
    result = run("""
    days: 1000
    tasks: {a: {schedule: daily}, b: {schedule: every 12h, duration: 2h}}
    changes: [{tasks: "*", scale_duration: {p50: 1, p95: 1.3}}]""")
    factors = minutes(result) / 60
    assert minutes(result, "b") / 120 == pytest.approx(factors.repeat(2), rel=1e-5)
    assert (sorted(factors)[500], sorted(factors)[950]) == pytest.approx((1, 1.3), rel=0.04)


def test_an_external_task_takes_no_defaults_and_no_glob():
    result = run("""
    pools: {p: 1}
    defaults: {pool: p, duration: 1h}
    tasks: {file: {schedule: daily, external: true, duration: 2h}, a: {schedule: daily}}
    changes: [{tasks: "*", scale_duration: 3}, {tasks: file, scale_duration: 2}]""")
    assert lines(result, "start end") == ["00:00 04:00", "00:00 03:00"]


def test_changes_shift_link_and_move_tasks_in_order():
    text = """
    pools: {old: 1, new: 2}
    defaults: {schedule: daily at 02:00, duration: 1h}
    tasks: {a: {pool: old}, b: {pool: old}, c: {}}
    changes:
      - {pool: old, set: {pool: new}}
      - {pool: new, shift: 1h}
      - {tasks: c, add_depends_on: [a]}"""
    assert story(text, "task scheduled start") == ["c 02:00 04:00", "a 03:00 03:00", "b 03:00 03:00"]
