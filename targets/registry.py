"""Finds a target by name, by entry point or as `module:attribute`."""

import inspect
import pkgutil
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path

from regulp.formats import Bits
from regulp.spec import Claim, InputError, suggestion
from regulp.targets.protocol import SetupError, Target, source_identity

ENTRY_POINT_GROUP = "regulp.targets"

_BUILT_IN = {
    "emulator": "regulp.targets.emulator:Emulator",
    "ascend": "regulp.targets.ascend.device:AscendDevice",
    "simulator": "regulp.targets.ascend.simulator:Simulator",
    "exec": "regulp.targets.external:External",
    "cmodel": "regulp.targets.c_model:CModel",
    "numpy": "regulp.targets.numpy_target:NumpyTarget",
    "torch": "regulp.targets.torch_target:TorchTarget",
}


class _FunctionTarget(Target):
    """Makes a target of a plain function: of a claim and bit patterns, or else of arrays of values."""

    def __init__(self, function: Callable[..., Sequence[Bits]], module: str, *, takes_values: bool) -> None:
        self._function, self._module, self._takes_values = function, module, takes_values

    def run(self, claim: Claim, operands: Sequence[Bits]) -> Sequence[Bits]:
        if self._takes_values:
            from regulp.targets.values import on_values

            return on_values(self._function, claim, operands)
        return self._function(claim, operands)

    def identity(self) -> Mapping[str, str]:
        """Digest the module that names the function, and the one that defines it behind any wrapper."""
        defined: object = self._function
        while isinstance(defined, partial):
            defined = defined.func
        places = sys.modules.get(self._module), inspect.unwrap(defined) if callable(defined) else defined
        digests = dict.fromkeys(source_identity(place).get("source") for place in places)
        return {"source": " ".join(filter(None, digests))}


def runs_foreign_code(name: str) -> bool:
    """Return whether the target brings code into regulp's process that could end it or keep state in it."""
    return name.lower().partition("fault:")[0] not in ("", "emulator", "numpy", "exec", "ascend", "simulator")


def create_target(name: str, options: Mapping[str, str] | None = None) -> Target:
    """Return the target, not yet started. `fault:NAME` is a fault model."""
    options, takes_values = dict(options or {}), name.startswith("values:") and name.count(":") == 2
    if name.lower().startswith("fault:"):
        options["model"] = name.partition(":")[2]
        reference = "regulp.targets.faults:FaultTarget"
    else:
        reference = _reference(name.removeprefix("values:") if takes_values else name)
    found = _load(reference)
    if isinstance(found, type) and issubclass(found, Target):
        _check_options(name, found, options)
        try:
            return found(**options)
        except (InputError, SetupError):
            raise
        except Exception as error:
            raise SetupError(f"target {name} could not be created: {error!r}") from error
    if options:
        raise InputError(f"target {name} takes no options")
    if isinstance(found, Target):
        return found
    if callable(found) and not isinstance(found, type):
        return _FunctionTarget(found, reference.partition(":")[0], takes_values=takes_values)
    raise InputError(f"{name} is neither a regulp.targets.Target nor a function of (claim, operands)")


def _reference(name: str) -> str:
    if ":" in name:
        # A console script, unlike `python -m`, does not look in the working folder by itself.
        if str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))
        return name
    if name.lower() in _BUILT_IN:
        return _BUILT_IN[name.lower()]
    installed = {entry.name.lower(): entry.value for entry in entry_points(group=ENTRY_POINT_GROUP)}
    if name.lower() in installed:
        return installed[name.lower()]
    names = [*_BUILT_IN, *installed]
    hint = suggestion(name, names) or f"; choose from {', '.join(names)}, fault:NAME or module:attribute"
    raise InputError(f"no target is named {name!r}{hint}")


def _load(reference: str) -> object:
    try:
        return pkgutil.resolve_name(reference)
    except Exception as error:
        # Such as Python's own `test` or `code`, which comes before a file of that name in the folder.
        found = getattr(sys.modules.get(reference.partition(":")[0]), "__file__", None)
        source = f" from {found}" if found else ""
        raise SetupError(f"target {reference} could not be loaded{source}: {error!r}") from error


def _check_options(name: str, target_class: type[Target], options: Mapping[str, str]) -> None:
    parameters = inspect.signature(target_class).parameters
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return
    for option in options:
        if option not in parameters:
            hint = suggestion(option, parameters) or f"; it takes {', '.join(parameters) or 'none'}"
            raise InputError(f"target {name} has no option {option!r}{hint}")
    for parameter in parameters.values():
        if parameter.default is parameter.empty and parameter.name not in options:
            raise InputError(f"target {name} needs --option {parameter.name}=VALUE")
