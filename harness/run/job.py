"""What a run is to do, worked out from its settings in the same way by every process."""

from collections.abc import Container, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from regulp import __version__
from regulp.formats import Bits
from regulp.harness.run.calls import Caller, secrets_of
from regulp.harness.run.deviations_file import load_deviations
from regulp.harness.run.reproducers import Reproducers
from regulp.harness.run.settings import Settings
from regulp.harness.run.work import Work, works_of
from regulp.results.record import Scope, TargetInfo
from regulp.spec import Claim, load_spec
from regulp.stimuli.plan import Plan, inputs_digest
from regulp.stimuli.profiles import Profile
from regulp.targets import SetupError, Target
from regulp.targets.external import External
from regulp.targets.registry import runs_foreign_code

if TYPE_CHECKING:
    from regulp.harness.run.examination import Examination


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
        self.spec = load_spec(settings.spec)
        claims = self.spec.select(settings.select)
        self.unsupported_allowed = self.spec.ids_matching(settings.allow_unsupported)
        self.deviations = load_deviations(settings.deviations, self.spec)
        try:
            self.caller = Caller.of(settings)
        except SetupError as error:
            self.caller = Caller(_Unstartable(error))
        self.profile = settings.profile or Profile(self.caller.target.default_profile)
        self.plans = {claim.id: Plan(claim, self.profile, settings.seed, settings.ranges) for claim in claims}
        ranges = ", ".join(map(str, settings.ranges)) or None
        self.scope = Scope(
            profile=self.profile.value,
            seed=settings.seed,
            selection=list(settings.select),
            claims_in_spec=len(self.spec.claims),
            range=ranges,
            shard=str(settings.shard) if settings.shard else None,
            first_failure=settings.first_failure,
            soak=settings.soak,
            lacks_order_probe=self.profile is not Profile.SMOKE,
            inputs=inputs_digest(self.profile, settings.seed, ranges),
        )
        hide, caveat = secrets_of(settings.options).hide, self.caller.target.caveat
        options = {name: hide(value) for name, value in settings.options.items()}
        self.target_info = TargetInfo(name=settings.target, options=options, caveat=caveat and hide(caveat))
        self.reproducers = Reproducers(
            self.target_info, self.scope, settings.spec, self.caller.options_to_reach
        )

    @property
    def can_keep_state(self) -> bool:
        """Whether one call of the target may change the results of the next."""
        target = self.caller.target
        return (
            self.caller.has_places or runs_foreign_code(self.settings.target) or isinstance(target, External)
        )

    def plans_of(self, claim_ids: Container[str]) -> list[Plan]:
        return [plan for name, plan in self.plans.items() if name in claim_ids]

    def works(self, claim_ids: Container[str]) -> list[Work]:
        """List this shard's share of the work on these claims."""
        return works_of(self.plans_of(claim_ids), self.settings.shard)

    def examination(self, plan: Plan) -> "Examination":
        """Begin to judge cases of the plan's claim on the job's target. This loads Numba."""
        from regulp.harness.run.examination import Examination

        return Examination(plan.claim, self.caller, self.deviations, plan.seed)

    @cached_property
    def fingerprint(self) -> dict[str, str]:
        """All settings that decide the evidence, except the target's own identity and options."""
        settings = self.settings
        return {
            "regulp version": __version__,
            "target": settings.target,
            "spec": self.spec.digest,
            "deviations file": self.deviations.digest,
            "profile": self.profile.value,
            "seed": str(settings.seed),
            "range": str(self.scope.range),
            "input generators": self.scope.inputs,
        }
