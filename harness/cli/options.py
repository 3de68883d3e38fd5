"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from regulp.harness.run.settings import HELP
from regulp.stimuli.profiles import Profile

Select = Annotated[list[str] | None, Argument(metavar="[SELECT]...", help=HELP["select"], show_default=False)]
TargetName = Annotated[str, Option("--target", metavar="T", help=HELP["target"])]
TargetOptions = Annotated[list[str] | None, Option("--option", metavar="NAME=VALUE", help=HELP["option"])]
ProfileName = Annotated[Profile | None, Option("--profile", case_sensitive=False, help=HELP["profile"])]
Seed = Annotated[int, Option("--seed", min=0, help=HELP["seed"])]
Out = Annotated[Path, Option("--out", metavar="DIR", help=HELP["out"])]
SpecPath = Annotated[Path | None, Option("--spec", metavar="FILE", help=HELP["spec"])]
DeviationsPath = Annotated[Path | None, Option("--deviations", metavar="FILE", help=HELP["deviations"])]
AllowUnsupported = Annotated[
    list[str] | None, Option("--allow-unsupported", metavar="SELECT", help=HELP["allow-unsupported"])
]
