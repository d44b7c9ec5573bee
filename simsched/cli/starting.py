"""`simsched init` and `simsched schema`."""

from pathlib import Path

import click


@click.command()
@click.argument("file", type=Path, default="scenario.yaml")
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
def init(file: Path, force: bool) -> None:
    """Write a commented starter scenario."""
    import shlex

    from simsched.scenario import InputError, starter_text, write_text

    if file.exists() and not force:
        raise InputError(f"{file} exists; choose another name, or replace it with --force")
    write_text(file, starter_text())
    click.echo(f"Wrote {file}. Try: simsched run {shlex.quote(file.as_posix())}")


@click.command()
def schema() -> None:
    """Print the JSON Schema of scenario files, for editors."""
    import json

    from simsched.scenario import json_schema

    click.echo(json.dumps(json_schema(), indent=2))
