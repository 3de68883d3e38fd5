"""Lists the commands of `regulp`."""

from typing import Annotated

import typer

from regulp import __version__
from regulp.harness.cli import claims, files, records, running, toolchain

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

app.command("run")(running.run)
app.command("list")(claims.list_claims)
app.command("explain", context_settings={"ignore_unknown_options": True})(claims.explain)
app.command("export")(files.export)
app.command("check")(files.check)
app.command("kernels")(toolchain.kernels)
app.command("doctor")(toolchain.doctor)
app.command("report")(records.report)
app.command("merge")(records.merge)
app.command("diff")(records.diff)
app.command("draft")(records.draft)
app.command("schema")(records.schema)
app.command("selftest")(running.selftest)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"regulp {__version__}")
        raise typer.Exit


@app.callback()
def _regulp(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Judge a target against the precision table of the Ascend 950's Reg vector instructions."""
