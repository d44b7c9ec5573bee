"""`simsched run` and `simsched plan`."""

from pathlib import Path

import click

from simsched.cli.options import Reader, file_argument, format_option, print_table, reads_scenarios, warn

TABLES = ("timing", "attempts", "edges", "tasks", "pools", "usage", "periods", "timetables", "changes")


@click.command()
@file_argument
@click.option("--table", type=click.Choice(TABLES, case_sensitive=False), help="Print this table and write nothing.")
@format_option
@reads_scenarios
def run(file: Path, table: str | None, form: str, reader: Reader) -> None:
    """Simulate a scenario, print a summary and write a report."""
    result = reader.simulate(file)
    print_table(getattr(result, table or "timing"), form)


@click.command()
@file_argument
@click.option("--upcoming", is_flag=True, help="List each timetable's next times, as schedulix would at the start.")
@format_option
@reads_scenarios
def plan(file: Path, upcoming: bool, form: str, reader: Reader) -> None:
    """List the planned executions, without simulating."""
    scenario = reader.load(file)
    from simsched.plan import make_plan
    from simsched.plan.warnings import warnings_of
    from simsched.results.planned import plan_table

    plan = make_plan(scenario, reader.limits)
    warn(warnings_of(plan))
    print_table(plan_table(plan, upcoming=upcoming), form)
