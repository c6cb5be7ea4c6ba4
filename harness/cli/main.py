"""Put the verbs together, and turn a user's mistake into one message."""

import io
import logging
import os
import sys

import typer

from eurovoc import ThesaurusError
from harness.cli import (
    bench,
    compare,
    data,
    evaluate,
    leaderboard,
    listing,
    plugin,
    predict,
    report,
    run,
    thesaurus,
    tune,
)
from harness.cli.app import app as start_app
from harness.errors import HarnessError

app = typer.Typer(
    help="Compare extreme multi-label text classifiers on the same splits and metrics.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(run.run)
app.command()(bench.bench)
app.command()(tune.tune)
app.command()(compare.compare)
app.command()(leaderboard.leaderboard)
app.command()(report.report)
app.command()(evaluate.evaluate)
app.command()(predict.predict)
app.command("list")(listing.list_things)
app.command("app")(start_app)
app.add_typer(plugin.app, name="plugin")
app.add_typer(data.app, name="data")
app.add_typer(thesaurus.app, name="eurovoc")


def main() -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Also when Windows redirects it to a file.
    log = logging.getLogger("harness")
    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.setLevel(logging.INFO)
    try:
        app(prog_name="harness")
    except (HarnessError, ThesaurusError) as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        place = f" ({error.filename})" if error.filename else ""
        sys.exit(f"Error: {error.strerror or error}{place}.")
