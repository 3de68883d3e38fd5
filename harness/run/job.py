"""What a run is to do, worked out from its settings in the same way by every process."""

import pickle
import tempfile
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

from regulp import __version__
from regulp.formats import Bits
from regulp.harness.run.deviations_file import load_deviations
from regulp.harness.run.settings import Settings
from regulp.harness.run.work import Work, works_of
from regulp.judge.deviations import Deviations
from regulp.spec import Claim, Spec, load_spec
from regulp.stimuli.plan import Plan, inputs_digest
from regulp.stimuli.profiles import Profile
from regulp.targets import SetupError, Target
from regulp.targets.registry import create_target


class _Unstartable(Target):
    """Stands for a target that could not be created, so that the reports say why."""

    guards_itself = True

    def __init__(self, error: SetupError) -> None:
        self._error = error

    def start(self, claims: Sequence[Claim], worker: int) -> None:
        raise self._error

    def run(self, claim: Claim, operands: Sequence[Bits]) -> Sequence[Bits]:
        raise self._error


class Job:
    """Holds a run's claims, plans and target. Creating it checks every setting and file."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.spec: Spec = load_spec(settings.spec)
        claims = self.spec.select(settings.select)
        allowed = self.spec.select(settings.allow_unsupported) if settings.allow_unsupported else []
        self.unsupported_allowed = {claim.id for claim in allowed}
        self.deviations: Deviations = load_deviations(settings.deviations, self.spec)
        try:
            self.target: Target = create_target(settings.target, settings.options)
        except SetupError as error:
            self.target = _Unstartable(error)
        self.profile = settings.profile or Profile(self.target.default_profile)
        self.plans = {claim.id: Plan(claim, self.profile, settings.seed, settings.range) for claim in claims}

    def works(self, claim_ids: Iterable[str] | None = None) -> list[Work]:
        """List this shard's share of the work on these claims, or on all that are selected."""
        chosen = self.plans.keys() if claim_ids is None else set(claim_ids)
        return works_of((plan for name, plan in self.plans.items() if name in chosen), self.settings.shard)

    @cached_property
    def fingerprint(self) -> dict[str, str]:
        """All that decides the evidence, but for the target's own identity."""
        settings = self.settings
        return {
            "regulp version": __version__,
            "target": settings.target,
            "spec": self.spec.digest,
            "deviations file": self.deviations.digest,
            "profile": self.profile.value,
            "seed": str(settings.seed),
            "range": str(settings.range),
            "input generators": inputs_digest(self.profile, settings.seed, settings.range),
        }

    def packed(self) -> dict[str, object]:
        """For a worker, which may be on another machine and lack the user's files."""
        files = {name: getattr(self.settings, name) for name in ("spec", "deviations")}
        contents = {name: path.read_bytes() for name, path in files.items() if path}
        return {"settings": pickle.dumps(self.settings), "files": contents}

    @classmethod
    def unpacked(cls, settings: bytes, files: dict[str, bytes]) -> Self:
        with tempfile.TemporaryDirectory(prefix="regulp-") as folder:
            copies = {name: Path(folder, f"{name}.yaml") for name in files}
            for name, path in copies.items():
                path.write_bytes(files[name])
            return cls(pickle.loads(settings)._replace(**copies))
