"""Lists the commands of `regulp`."""

from collections import Counter
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from regulp import __version__
from regulp.harness.cli import claims, doctor, files, kernels, measuring, records, running
from regulp.harness.run.settings import OPTIONS, Settings
from regulp.spec import InputError

_COMMANDS: dict[str, Callable[..., None]] = {
    "run": running.run,
    "measure": measuring.measure,
    "list": claims.list_claims,
    "explain": claims.explain,
    "export": files.export,
    "check": files.check,
    "kernels": kernels.kernels,
    "include": kernels.include,
    "doctor": doctor.doctor,
    "report": records.report,
    "merge": records.merge,
    "diff": records.diff,
    "draft": records.draft,
    "schema": records.schema,
    "selftest": running.selftest,
}
_WRITE_REPORTS = {"run", "measure", "check", "merge"}


class _Command(TyperCommand):
    """Checks a whole command line before its command starts."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        typed = list(args)
        try:
            # The parser itself would keep only the last of a repeated option.
            for option, count in Counter(self.make_parser(ctx).parse_args(list(args))[2]).items():
                if count > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                    raise InputError(f"{option.opts[0]} is given {count} times, but takes one value")
            rest = super().parse_args(ctx, args)
            Settings.parse(**{name: ctx.params.get(name) for name in OPTIONS})
        except typer.Exit:
            raise
        except Exception:
            if self.name in _WRITE_REPORTS:
                _withdraw_reports(typed)
            raise
        return rest


class _Commands(TyperGroup):
    """Withdraws the reports of an earlier run where a command line fails before its command is known."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        first, names_a_folder = next(iter(args), ""), any(word.startswith("--out") for word in args)
        is_known = first in (*_COMMANDS, "--help", "--version")
        if not is_known and (names_a_folder or not _WRITE_REPORTS.isdisjoint(args)):
            _withdraw_reports(args)
        return super().parse_args(ctx, args)


def _withdraw_reports(args: list[str]) -> None:
    from regulp.harness.run.folder import withdraw_reports

    withdraw_reports(args)


app = typer.Typer(cls=_Commands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for _name, _function in _COMMANDS.items():
    # An operand of `explain` may start with a minus sign.
    app.command(_name, cls=_Command, context_settings={"ignore_unknown_options": _name == "explain"})(
        _function
    )


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"regulp {__version__}")
        raise typer.Exit


@app.callback()
def _regulp(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Judge a target against the precision table of the Ascend 950's Reg vector instructions."""
