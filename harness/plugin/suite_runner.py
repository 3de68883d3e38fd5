"""The part of the pytest plugin that gives the suites' tests their claims and measurements."""

import platform
import re
import traceback
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import pytest

from regulp.harness.run.work import Finished, Work, works_of
from regulp.harness.run.worker import Worker
from regulp.reports.examples import describe_case
from regulp.results.evidence import Evidence, Suite, Verdict
from regulp.results.measurements import Measured
from regulp.results.phrases import shortened
from regulp.results.record import Soak
from regulp.results.verdicts import has_error, suites_of
from regulp.spec import InputError
from regulp.spec.terms import NO_BOUND
from regulp.stimuli.profiles import Profile
from regulp.targets import SetupError

CLOSING_PROBLEM = pytest.StashKey[str]()
AFTERWARDS_OVER = "afterwards.over"
"""The note that a test after the parts has killed its worker, and is not to be run again."""
_EXAMPLES = 3


class SuiteRunner:
    """Runs each part on the target once, for all of its tests, and tells the controller what came of it."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._hide = worker.job.caller.guard.secrets.hide
        self._works = {work.label: work for work in works_of(worker.job.plans.values())}
        self._groups = {label: pytest.mark.xdist_group(label) for label in self._works}
        self._latest: tuple[Work, Measured] | None = None
        self._last_tests: set[pytest.Item] = set()
        self._failure_unasserted = self._introduced = False
        self._fatal: str | None = None
        self._outbox: dict[str, Any] = {}
        """For the controller, to which it travels on the next test report."""

    def pytest_configure(self, config: pytest.Config) -> None:
        config.addinivalue_line("markers", "suite(name): the cases that must be run for this test")
        config.addinivalue_line("markers", "claims(where): the claims that this test applies to")
        config.addinivalue_line(
            "markers", "devices: this test applies only to a target with cores and routes"
        )
        config.addinivalue_line("markers", "xdist_group(name): tests that run in one worker")

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        names = [name for name in ("claim", "measured") if name in metafunc.fixturenames]
        if "measured" in names or (names and metafunc.definition.path.parent.name == "suites"):
            conditions = [mark.kwargs["where"] for mark in metafunc.definition.iter_markers("claims")]
            if metafunc.definition.get_closest_marker("devices"):
                conditions.append(lambda _: self._worker.job.caller.has_places)
            cases = [
                pytest.param(*[work.claim] * len(names), id=label, marks=self._groups[label])
                for label, work in self._works.items()
                if all(applies(work.claim) for applies in conditions)
            ]
            metafunc.parametrize(names, cases, indirect=names[names.count("claim") :])

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> Generator[None, Any, None]:
        """Take this shard's share of what -k and --lf left, with the tests of one part side by side."""
        yield
        tests: dict[str, list[pytest.Item]] = {}
        marked: dict[str, set[Suite]] = {}
        others, job = [], self._worker.job
        applies = {
            "measured": False,
            "soak": job.settings.soak,
            "spoiled": job.profile is not Profile.SMOKE or job.can_keep_state,
        }
        idle = {fixture for fixture, has_work in applies.items() if not has_work}
        for item in items:
            if work := self._work_of(item):
                tests.setdefault(work.label, []).append(item)
                marker = item.get_closest_marker("suite")
                marked.setdefault(work.claim.id, set()).update(marker.args if marker else Suite)
            # A test that applies to no selected claim, or not to this run, is dropped rather than skipped.
            elif idle.isdisjoint(getattr(item, "fixturenames", ())):
                others.append(item)
        every = {name: suites_of(self._worker.job.plans[name].claim) for name in marked}
        selection = {
            name: [s for s in suites if s in marked[name]] or suites for name, suites in every.items()
        }
        self._worker.selection = selection
        self._outbox["selection"] = {name: list(map(str, suites)) for name, suites in selection.items()}
        ours = [tests.pop(work.label) for work in self._worker.job.works(selection) if work.label in tests]
        config.hook.pytest_deselected(items=[item for group in tests.values() for item in group])
        self._last_tests = {group[-1] for group in ours}
        items[:] = [item for group in ours for item in group] + others

    @pytest.fixture
    def measured(self, request: pytest.FixtureRequest) -> Measured:
        """Run the test's part of its claim on the target, unless an earlier test has."""
        work = self._work_of(request.node)
        assert work
        if not (self._latest and self._latest[0] is work):
            # The controller must know the selection even if this part kills the worker.
            self._send(request.node)
            self._latest = work, Measured.of(self._evidence(work, request.node))
            self._failure_unasserted = any(self._latest[1].failures.values())
        if work.claim.ulp == NO_BOUND:
            pytest.skip("the claim has no bound, so it is measured and gets no verdict")
        return self._latest[1]

    @pytest.fixture
    def soak(self, request: pytest.FixtureRequest) -> Soak:
        """Repeat the survey for as long as --soak says."""
        with self._ending_the_run_on_error():
            soak = self._worker.soak(partial(self._hand_in, request.node))
        self._outbox["soak"] = soak.model_dump_json()
        return soak

    @pytest.fixture
    def spoiled(self, request: pytest.FixtureRequest) -> dict[str, str]:
        """Probe each claim again after all the others, and give those that now fail, with the cause."""
        with self._ending_the_run_on_error():
            victims = self._worker.probe_order(partial(self._hand_in, request.node))
        self._outbox["order probed"] = True
        return victims

    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if not self._work_of(item) and self._worker.scratch.read(AFTERWARDS_OVER) is not None:
            pytest.skip("a test after the parts has killed its worker")

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        """Show the failing cases under a failed test, and let no failure go without one."""
        if not (self._latest and self._latest[0] is self._work_of(item)):
            return (yield)
        work, measured = self._latest
        try:
            yield
            if self._failure_unasserted and item in self._last_tests:
                raise _ClaimError(f"{sum(measured.failures.values()):,} cases failed, but no test did")
        except (Exception, pytest.fail.Exception) as error:
            self._failure_unasserted = False
            marker = item.get_closest_marker("suite")
            cases = sorted(measured.examples, key=lambda case: not (marker and case.suite in marker.args))
            error.add_note(f"{work.claim.id} promises {work.claim.promise}")
            for case in cases[:_EXAMPLES]:
                error.add_note(describe_case(case))
            raise

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        error = call.excinfo.value if call.excinfo else None
        if report.failed and not isinstance(error, _ClaimError):
            work, name = self._work_of(item), getattr(item, "originalname", item.name)
            self._outbox["failed test"] = (
                work and work.claim.id,
                name,
                shortened(self._hide(_failed_line(error))),
            )
        if self._outbox:
            report.__dict__["regulp"], self._outbox = self._outbox, {}
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        try:
            self._worker.close()
        except Exception as error:
            problem = shortened(f"the target failed as it closed: {error}")
            if hasattr(session.config, "workeroutput"):
                session.config.workeroutput["regulp"] = problem
            else:
                session.config.stash[CLOSING_PROBLEM] = problem

    def _send(self, item: pytest.Item) -> None:
        """Send what is waiting for the controller now, on a report that pytest shows nowhere."""
        if self._outbox:
            report = pytest.TestReport(
                item.nodeid, item.location, {}, "passed", None, "setup", regulp=self._outbox
            )
            self._outbox = {}
            item.ihook.pytest_runtest_logreport(report=report)

    def _work_of(self, item: pytest.Item) -> Work | None:
        group = item.get_closest_marker("xdist_group")
        return self._works.get(group.args[0]) if group and group.args else None

    def _hand_in(self, item: pytest.Item, finished: Finished) -> None:
        """Send evidence to the controller in the middle of a test, so that an interruption loses none."""
        self._outbox["afterwards"] = finished.model_dump_json(exclude_defaults=True)
        self._send(item)

    @contextmanager
    def _ending_the_run_on_error(self) -> Iterator[None]:
        """Run a block that uses the target. Its errors are not about one claim, so no verdict can follow."""
        if self._fatal:
            raise _ClaimError(self._fatal)
        try:
            yield
        except Exception as error:
            from regulp.judge.audit import OracleDisagreementError

            foreseen = isinstance(error, InputError | SetupError | OracleDisagreementError)
            self._fatal = shortened(self._hide(str(error) if foreseen else traceback.format_exc()))
            self._outbox |= {"fatal": self._fatal, "void": isinstance(error, OracleDisagreementError)}
            raise _ClaimError(self._fatal) from None
        if not self._introduced:
            self._introduced = True
            devices = [device.model_dump_json() for device in self._worker.job.caller.devices]
            self._outbox["machine"] = (platform.node(), devices)

    def _evidence(self, work: Work, item: pytest.Item) -> Evidence:
        """Return the evidence of a part that could be judged, and end the test for any other."""
        name = work.claim.id
        if self._worker.scratch.read(f"{name}.over") is not None:
            pytest.skip("an earlier test has decided this claim")
        with self._ending_the_run_on_error():
            finished, replayed = self._worker.finish(work, partial(self._hand_in, item))
        self._outbox |= {"finished": finished.model_dump_json(exclude_defaults=True), "replayed": replayed}
        evidence, job = finished.evidence, self._worker.job
        job.reproducers.complete(name, evidence)
        if evidence.problem or (job.settings.first_failure and any(Measured.of(evidence).failures.values())):
            self._worker.scratch.write(f"{name}.over")
        if problem := evidence.problem:
            if not has_error(evidence) and name in job.unsupported_allowed:
                pytest.skip(f"UNSUPPORTED: {problem.message}")
            raise _ClaimError(
                f"{Verdict.ERROR if has_error(evidence) else problem.verdict}: {problem.message}"
            )
        return evidence


class _ClaimError(pytest.fail.Exception):  # type: ignore[misc,name-defined]
    """Turns a test red for a reason that the record already holds."""

    def __init__(self, message: str) -> None:
        super().__init__(message, pytrace=False)


def _failed_line(error: BaseException | None) -> str:
    """Describe why a test failed, in the same words whether or not pytest rewrote its assertions."""
    if not isinstance(error, AssertionError):
        return f"{type(error).__name__}: {error}" if error else "it was expected to fail"
    line = traceback.extract_tb(error.__traceback__)[-1].line or "assert"
    message = re.split(r"(?m)^assert ", str(error))[0].strip()
    return message or line
