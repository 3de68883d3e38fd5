"""The part of the pytest plugin that collects and runs the suites' tests."""

import traceback
from collections.abc import Callable, Generator
from typing import Any

import pytest

from regulp.harness.run.work import Finished, Work, shortened, works_of
from regulp.harness.run.worker import Outcome, Worker
from regulp.results.record import Suite, Verdict
from regulp.results.verdicts import closest_reading, suites_of
from regulp.spec import InputError
from regulp.targets import SetupError

CLOSING_PROBLEM = pytest.StashKey[str]()

Run = Callable[[], Outcome]
"""Runs the test's part of its claim on the target, once for all the suites."""


class SuiteRunner:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._latest: Finished | None = None
        self._stopped_claims: set[str] = set()
        self._fatal: str | None = None
        self._outbox: dict[str, Any] = {}
        """For the controller, to which it travels on the next test report."""

    def pytest_configure(self, config: pytest.Config) -> None:
        config.addinivalue_line("markers", "suite(name): the cases of a claim that this test answers for")

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if marker := metafunc.definition.get_closest_marker("suite"):
            plans = (
                plan for plan in self._worker.job.plans.values() if marker.args[0] in suites_of(plan.claim)
            )
            works = works_of(plans)
            metafunc.parametrize("run", works, ids=[work.label for work in works], indirect=True)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> Generator[None, Any, None]:
        """After -k and --lf: takes this shard's share, with the tests of one part side by side."""
        yield
        tests = {item: found for item in items if (found := _work_and_suite(item))}
        suites: dict[str, set[Suite]] = {}
        for work, suite in tests.values():
            suites.setdefault(work.claim.id, set()).add(suite)
        selection = {name: [suite for suite in Suite if suite in chosen] for name, chosen in suites.items()}
        self._worker.selection = selection
        self._outbox["selection"] = {name: list(map(str, chosen)) for name, chosen in selection.items()}
        order = {work.label: place for place, work in enumerate(self._worker.job.works(selection))}
        ours = sorted(
            (item for item in tests if tests[item][0].label in order),
            key=lambda item: order[tests[item][0].label],
        )
        if self._worker.job.settings.shard:
            config.hook.pytest_deselected(items=[item for item in tests if tests[item][0].label not in order])
        # A suite with no claim to answer for leaves a skipped placeholder, which is dropped here too.
        items[:] = ours + [item for item in items if not item.get_closest_marker("suite")]

    @pytest.fixture
    def run(self, request: pytest.FixtureRequest) -> Run:
        return lambda: self._outcome(request.param)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if self._outbox:
            report.__dict__["regulp"], self._outbox = self._outbox, {}
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        try:
            self._worker.close()
        except Exception as error:
            problem = f"the target failed as it closed: {error!r}"
            if hasattr(session.config, "workeroutput"):
                session.config.workeroutput["regulp"] = problem
            else:
                session.config.stash[CLOSING_PROBLEM] = problem

    def _outcome(self, work: Work) -> Outcome:
        name, job = work.claim.id, self._worker.job
        if not (self._latest and (self._latest.claim, self._latest.part) == (name, work.part)):
            if name in self._stopped_claims:
                pytest.skip("an earlier part has decided this claim")
            self._latest = self._finish(work)
        evidence = self._latest.evidence
        tally = evidence.tallies[closest_reading(evidence)]
        if evidence.problem or (job.settings.first_failure and tally.failed > tally.known):
            self._stopped_claims.add(name)
        if problem := evidence.problem:
            if problem.verdict is Verdict.UNSUPPORTED and name in job.unsupported_allowed:
                pytest.skip(f"UNSUPPORTED: {problem.message}")
            pytest.fail(f"{problem.verdict}: {problem.message}", pytrace=False)
        return Outcome(work, evidence)

    def _finish(self, work: Work) -> Finished:
        if self._fatal is None:
            try:
                finished, replayed = self._worker.finish(work)
            except Exception as error:
                # Whatever is not the target's failure on one claim leaves no verdict to be trusted.
                from regulp.judge.audit import OracleDisagreementError

                foreseen = isinstance(error, InputError | SetupError | OracleDisagreementError)
                self._fatal = self._outbox["fatal"] = shortened(
                    str(error) if foreseen else traceback.format_exc()
                )
                self._outbox["void"] = isinstance(error, OracleDisagreementError)
            else:
                self._outbox |= {
                    "finished": finished.model_dump_json(exclude_defaults=True),
                    "replayed": replayed,
                }
                return finished
        pytest.fail(self._fatal, pytrace=False)


def _work_and_suite(item: pytest.Item) -> tuple[Work, Suite] | None:
    work = item.callspec.params.get("run") if hasattr(item, "callspec") else None
    marker = item.get_closest_marker("suite")
    return (work, marker.args[0]) if marker and isinstance(work, Work) else None
