"""Writes, for each case that a report shows, a command that shows it again."""

import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from regulp.harness.run.settings import DEFAULTS
from regulp.results.evidence import Case, Evidence, Kind
from regulp.results.record import Scope, TargetInfo
from regulp.spec.yamlfile import UserFile


@dataclass(frozen=True)
class Reproducers:
    """Completes the judge's bare `regulp explain` lines, which would run the emulator."""

    target: TargetInfo | None
    """None where the results came from a file."""
    scope: Scope
    spec: UserFile | None = None
    options_at: Callable[[Mapping[str, str]], Mapping[str, str]] = lambda place: {}

    def complete(self, claim: str, evidence: Evidence) -> None:
        """Replace the reproducer of every case in the evidence."""
        for case in {id(case): case for case in evidence.cases()}.values():
            if case.kind and evidence.failed_after:
                case.only_in_run_of = [evidence.failed_after, claim]
            case.reproducer = self._line(case)

    def _line(self, case: Case) -> str:
        words = ["--spec", str(self.spec.path)] if self.spec else []
        if self.target is None:
            words += ["--got", ",".join(bits for result in case.got for bits in result.bits)]
            return f"{case.reproducer} {shlex.join(words)}"
        words[:0] = ["--target", self.target.name] * (self.target.name != DEFAULTS.target)
        # An inconsistent result shows only beside those of the other places.
        by_itself = case.only_in_run_of is None and case.kind is not Kind.INCONSISTENT
        place = self.options_at(case.place) if by_itself else {}
        for option in {**self.target.options, **place}.items():
            words += ["--option", "=".join(option)]
        if case.only_in_run_of is None:
            return f"{case.reproducer} {shlex.join(words)}".rstrip()
        scope = self.scope
        words += ["--profile", scope.profile, "--seed", str(scope.seed)]
        for each in scope.range.split(", ") if scope.range else ():
            words += ["--range", each]
        words += ["--soak", f"{scope.soak:.0f}s"] if scope.soak and scope.soak >= 1 else []
        selection = case.only_in_run_of or scope.selection
        return shlex.join(["regulp", "run", *selection, *words, "--out", "regulp-report/again"])
