"""Gives the commands their shared options, which are declared in `Settings`."""

import inspect
import os
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from regulp.harness.run.process import supervise
from regulp.harness.run.settings import OPTIONS, Settings
from regulp.targets.registry import runs_foreign_code

Command = Callable[..., None]


def takes(*names: str, required: str = "") -> Callable[[Command], Command]:
    """Give a command the named options. They reach it parsed, as its parameter `settings`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def parsed(**given: Any) -> None:
            settings = Settings.parse(**{name: given.pop(name) for name in names})
            # A terminal stays with the run where ssh may have to ask for a password.
            if runs_foreign_code(settings.target) and not (given.get("remote") and os.isatty(0)):
                supervise()
            command(settings=settings, **given)

        own = [each for each in inspect.signature(command).parameters.values() if each.name != "settings"]
        parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in own]
        parameters[:0] = [_parameter(name, required=name == required) for name in names]
        parsed.__dict__["__signature__"] = inspect.Signature(parameters)
        parsed.__annotations__ = {each.name: each.annotation for each in parameters}
        return parsed

    return decorate


def _parameter(name: str, *, required: bool) -> inspect.Parameter:
    flag, metavar, words, *_ = OPTIONS[name]
    kind: Any = Annotated[list[str] | None, typer.Option(flag, metavar=metavar, help=words)]
    if name == "select":
        kind = Annotated[list[str] | None, typer.Argument(metavar="[SELECT]...", help=words)]
    elif not metavar:
        kind = Annotated[bool, typer.Option(flag, help=words)]
    default = inspect.Parameter.empty if required else None if metavar else False
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind)
