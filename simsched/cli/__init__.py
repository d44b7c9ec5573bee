"""The command line. Only click is imported until a command runs."""

import io
import os
import sys
from typing import Any

import click

from simsched.cli.charting import gantt
from simsched.cli.checking import check, validate
from simsched.cli.explaining import explain
from simsched.cli.history import backtest, fit
from simsched.cli.importing import import_command
from simsched.cli.running import plan, run
from simsched.cli.starting import init, schema
from simsched.cli.studying import compare, risk, size, stagger, sweep
from simsched.version import __version__

BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 2, 130, 141


class Commands(click.Group):
    """Turns what can go wrong outside the program into a message and an exit status."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except BrokenPipeError:
            _drop_output()
            ctx.exit(PIPE_CLOSED)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)
        except MemoryError:
            message = "out of memory; simulate fewer days"
        except OSError as error:
            _drop_output()
            message = ": ".join(str(part) for part in (error.filename, error.strerror or error) if part)
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except Exception as error:
            from simsched.scenario import InputError

            if not isinstance(error, InputError):
                raise
            message = str(error)
        click.echo("\n".join(f"error: {line}" for line in message.splitlines()), err=True)
        raise click.exceptions.Exit(BAD_INPUT)


def _drop_output() -> None:
    """If standard output is what failed, Python would complain again when it flushes it at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(
    cls=Commands,
    commands=[
        init,
        run,
        explain,
        gantt,
        compare,
        risk,
        sweep,
        size,
        stagger,
        plan,
        validate,
        check,
        import_command,
        fit,
        backtest,
        schema,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(__version__, prog_name="simsched")
def main() -> None:
    """Simulate a batch schedule: when each job really runs, why it waits, and what would change that.

    Exit status: 0; 1 when an expectation, a limit or a search fails; 2 for bad input.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal that lacks a letter still shows the rest
