"""The part of the pytest plugin that keeps the record, steers the workers and writes the reports."""

import itertools
import os
import signal
import tempfile
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from regulp.harness.plugin.suite_runner import CLOSING_PROBLEM
from regulp.harness.run.job import Job
from regulp.harness.run.progress import Progress
from regulp.harness.run.recorder import Recorder
from regulp.harness.run.work import Finished, Work, shortened, works_of
from regulp.results.record import Evidence, Problem, Record, Suite, Verdict
from regulp.results.verdicts import closest_reading
from regulp.spec import InputError
from regulp.targets import SetupError

if TYPE_CHECKING:
    from regulp.harness.plugin.scheduling import PartScheduling

_WORTH_A_WORKER = 200
"""Sampled claims that take about as long to run as a worker does to start."""


class Controller:
    def __init__(self, job: Job, recorder: Recorder | None, progress: Progress | None = None) -> None:
        """There is no recorder where tests are only collected, and progress only under `regulp run`."""
        self.job, self.recorder, self._progress = job, recorder, progress
        self.record: Record | None = None
        self._labels = {work.label for work in works_of(job.plans.values())}
        self._session: pytest.Session | None = None
        self._scheduler: PartScheduling | None = None
        self._narrowed = self._finished = False
        self._slots: dict[Any, int] = {}
        self._last_log = self._closing_problem = ""
        self._unexplained_deaths = 0
        self._held = ExitStack()
        self._logs = Path(self._held.enter_context(tempfile.TemporaryDirectory(prefix="regulp-")))

    def choose_workers(self, config: pytest.Config) -> None:
        option, target = config.option, self.job.target
        if not hasattr(option, "numprocesses") or option.usepdb or option.tx or self.recorder is None:
            return
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        try:
            most = target.max_workers()
        except SetupError:
            # The worker meets it again as it starts the target, and then it gets into the reports.
            most = 1
        if option.numprocesses is None:
            works = self.recorder.works.values()
            effort = sum(_WORTH_A_WORKER // 8 if work.long_cases else 1 for work in works)
            wanted = (
                min(most or cores, len(works), most or 1 + effort // _WORTH_A_WORKER) if self._progress else 1
            )
            # Only in a worker can a target crash or hang without taking the record with it.
            option.numprocesses = 0 if wanted == 1 and target.guards_itself else wanted
        elif most is not None:
            option.numprocesses = (
                min(most, option.numprocesses) if isinstance(option.numprocesses, int) else most
            )
        if option.maxworkerrestart is None:
            option.maxworkerrestart = str(len(self.recorder.works))

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._begin(session)

    def pytest_collection(self, session: pytest.Session) -> None:
        self._begin(session)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        assert self.recorder
        self._slots[node] = slot = next(i for i in itertools.count() if i not in self._slots.values())
        node.workerinput["regulp"] = self.job.packed() | {
            "fingerprint": self.job.fingerprint,
            "stored": [finished.model_dump_json(exclude_defaults=True) for finished in self.recorder.stored],
            "slot": slot,
            "crash_log": str(self._logs / f"{slot}.log"),
        }

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_xdist_make_scheduler(self, config: pytest.Config, log: Any) -> Any:
        from regulp.harness.plugin.scheduling import PartScheduling

        self._scheduler = PartScheduling(config, log, self._labels.__contains__)
        return self._scheduler

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any, error: object) -> None:
        # A worker that dies in a test costs that claim, and `pytest_handlecrashitem` comes next.
        self._unexplained_deaths += error is not None
        self._closing_problem = getattr(node, "workeroutput", {}).get("regulp") or self._closing_problem
        self._last_log = ""
        with suppress(OSError, KeyError):
            self._last_log = (self._logs / f"{self._slots.pop(node)}.log").read_text(errors="replace")

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str, report: pytest.TestReport) -> None:
        from regulp.harness.plugin.scheduling import label_of

        self._unexplained_deaths -= 1
        if not (self.recorder and (work := self.recorder.works.get(label_of(crashitem)))):
            return
        hung = self._last_log.startswith("Timeout")
        cause = (
            f"the target gave no answer in {self.job.settings.call_timeout:g} s"
            if hung
            else "the worker died"
        )
        # The frames below the target's are pytest's.
        stack = self._last_log.partition("harness/run/calls.py")[0].rpartition("\n")[0]
        report.longrepr = message = shortened(f"{cause}\n{stack}".strip())
        evidence = Evidence(problem=Problem(verdict=Verdict.ERROR, message=message))
        self._add(
            Finished(claim=work.claim.id, part=work.part, suites=[], identity=None, evidence=evidence), report
        )

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        message = report.__dict__.pop("regulp", None)
        if not (message and self.recorder):
            return
        if "selection" in message and not self._narrowed:
            self._narrowed = True
            self.recorder.narrow(
                {name: list(map(Suite, suites)) for name, suites in message["selection"].items()}
            )
            if self._progress:
                self._progress.start(list(self.recorder.works.values()))
        if "fatal" in message:
            self._stop(message["fatal"])
            self.recorder.void |= message["void"]
        if "finished" in message:
            self._add(Finished.model_validate_json(message["finished"]), report, replayed=message["replayed"])

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._stop(f"the suites could not be collected:\n{report.longreprtext}")

    def pytest_internalerror(self, excrepr: object, excinfo: pytest.ExceptionInfo[BaseException]) -> bool:
        if self._session and self._scheduler is None and self._session.config.getoption("tx", None):
            self._stop(f"a worker could not be started: {excinfo.exconly()}")
        else:
            self._stop(f"pytest failed:\n{excrepr}")
        return self._session is not None

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        interrupted = exitstatus == pytest.ExitCode.INTERRUPTED
        if problem := session.config.stash.get(CLOSING_PROBLEM, self._closing_problem):
            self._stop(problem)
        elif self._unexplained_deaths > 0 and not interrupted:
            self._stop(f"a worker died while it had no claim to run\n{self._last_log}".strip())
        self._finish(interrupted=interrupted)
        if self.record:
            session.exitstatus = self.record.exit_status or exitstatus

    def pytest_unconfigure(self) -> None:
        # A session that fails while it starts is never finished.
        if self._session and not self._finished:
            self._finish(interrupted=True)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.record:
            from regulp.reports.terminal import print_summary

            terminalreporter.section("regulp")
            terminalreporter.flush()
            print_summary(self.record, self.job.settings.out)

    def _begin(self, session: pytest.Session) -> None:
        """At the first chance: a plugin that a conftest brings in late has missed the session's start."""
        if self._session or self.recorder is None:
            return
        self._session = session
        self.recorder.begin()
        if threading.current_thread() is threading.main_thread():
            # CI cancels a job with SIGTERM, and the reports should still be written.
            before = signal.signal(signal.SIGTERM, signal.default_int_handler)
            self._held.callback(signal.signal, signal.SIGTERM, before)

    def _finish(self, *, interrupted: bool) -> None:
        self._finished = True
        self._held.close()
        if self._progress:
            self._progress.stop()
        if self.recorder:
            self.record = self.recorder.finish(interrupted=interrupted)

    def _add(self, finished: Finished, report: pytest.TestReport, *, replayed: bool = False) -> None:
        assert self.recorder
        plan = self.job.plans[finished.claim]
        before = self.recorder.results[finished.claim]
        try:
            result = self.recorder.add(finished, replayed=replayed)
        except InputError as error:
            self._stop(str(error))
            return
        own = finished.evidence.tallies.get(closest_reading(finished.evidence))
        if result.verdict is Verdict.FAIL is not before.verdict and own and own.failed == own.known:
            report.outcome = "failed"
            report.longrepr = f"{result.id}: each part fits some reading, but no one reading fits them all"
        over = self.recorder.is_over(result)
        if over and self._scheduler:
            self._scheduler.drop([Work(plan, part).label for part in result.planned_parts])
        if self._progress:
            self._progress.advance(
                Work(plan, finished.part), finished, result if over else None, replayed=replayed
            )

    def _stop(self, problem: str) -> None:
        if self.recorder and self._session:
            self.recorder.problem = self.recorder.problem or shortened(problem)
            stopper = self._session.config.pluginmanager.get_plugin("dsession") or self._session
            stopper.shouldstop = problem.partition("\n")[0]
