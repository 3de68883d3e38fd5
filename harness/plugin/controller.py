"""The part of the pytest plugin that keeps the record, steers the workers and writes the reports."""

import itertools
import pickle
import re
import signal
import sys
import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

from regulp.harness.plugin.suite_runner import AFTERWARDS_OVER, CLOSING_PROBLEM
from regulp.harness.run.calls import targets_frames
from regulp.harness.run.job import Job
from regulp.harness.run.process import announce
from regulp.harness.run.progress import Progress
from regulp.harness.run.recorder import Recorder
from regulp.harness.run.scratch import Scratch
from regulp.harness.run.work import Finished, Work, now
from regulp.results.evidence import Evidence, Problem, Suite, Verdict
from regulp.results.phrases import shortened
from regulp.results.record import DeviceInfo, Record, Soak
from regulp.results.verdicts import not_known
from regulp.spec import InputError
from regulp.targets import SetupError
from regulp.targets.processes import usable_cores

_WORTH_A_WORKER = 200
"""Sampled claims that take about as long to run as a worker does to start."""


class Controller:
    """Receives the workers' evidence on their test reports, and sets the session's exit status from it."""

    def __init__(self, job: Job, progress: Progress | None = None) -> None:
        """Prepare the record of a job. There is progress to show only under `regulp run`."""
        self.job, self.recorder, self._progress = job, Recorder(job), progress
        self.record: Record | None = None
        self._session: pytest.Session | None = None
        self._narrowed = self._finished = self._worker_started = False
        self._slots: dict[Any, int] = {}
        self._last_death = self._closing_problem = ""
        self._unexplained_deaths = 0
        self._held = ExitStack()
        self.scratch = Scratch(Path(self._held.enter_context(tempfile.TemporaryDirectory(prefix="regulp-"))))

    def choose_workers(self, config: pytest.Config) -> None:
        option, target = config.option, self.job.caller.target
        if not hasattr(option, "numprocesses") or option.usepdb:
            return
        # The tests of one part share an xdist_group, and go together to whichever worker is free.
        option.dist, option.loadscopereorder = "loadgroup", False
        if option.tx:
            return
        try:
            most = self.job.caller.max_workers()
        except SetupError:
            # The worker meets it again as it starts the target, and then it gets into the reports.
            most = 1
        if re.search("[\udc80-\udcff]", " ".join([str(Path.cwd()), *config.invocation_params.args])):
            # xdist cannot tell a worker of a name that is not UTF-8.
            option.numprocesses = 0
        elif option.numprocesses is None:
            works = self.recorder.works.values()
            effort = sum(_WORTH_A_WORKER // 8 if work.long_cases else 1 for work in works)
            # A worker costs a second to start, which a slow target of the user's is sure to earn.
            is_quick = most is None or self.job.caller.has_places
            worth = 1 + effort // _WORTH_A_WORKER if is_quick else len(works)
            wanted = min(most or usable_cores(), len(works), worth) if self._progress else 1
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

    def pytest_collection_modifyitems(self, session: pytest.Session) -> None:
        self._begin(session)

    def pytest_collection(self, session: pytest.Session) -> None:
        self._begin(session)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        self._slots[node] = slot = next(i for i in itertools.count() if i not in self._slots.values())
        # xdist cannot send text that is not UTF-8, as a folder's name may be.
        node.workerinput["mainargv"] = [shortened(sys.argv[0])]
        sent = self.job.settings, self.recorder.stored, self.scratch, slot, self.job.fingerprint
        node.workerinput["regulp"] = pickle.dumps(sent)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodeready(self) -> None:
        self._worker_started = True

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any, error: object) -> None:
        # A worker that dies in a test costs that claim, and `pytest_handlecrashitem` comes next.
        self._unexplained_deaths += error is not None
        self._closing_problem = getattr(node, "workeroutput", {}).get("regulp") or self._closing_problem
        slot = self._slots.pop(node, None)
        hang, crash = (self.scratch.read(f"{slot}.{kind}") or b"" for kind in ("hang", "crash"))
        timeout = self.job.settings.call_timeout
        cause = f"the target gave no answer in {timeout:g} s" if hang else "the worker died"
        stack = targets_frames((hang or crash).decode(errors="replace"))
        self._last_death = shortened(self.job.caller.guard.secrets.hide(f"{cause}\n{stack}"))

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str, report: pytest.TestReport) -> None:
        self._unexplained_deaths -= 1
        report.longrepr = self._last_death
        if work := self.recorder.works.get(crashitem.rpartition("@")[2]):
            evidence = Evidence(problem=Problem(verdict=Verdict.ERROR, message=self._last_death))
            self._add(
                Finished(
                    claim=work.claim.id,
                    part=work.part,
                    suites=[],
                    identity=None,
                    evidence=evidence,
                    ended=now(),
                )
            )
        elif self.scratch.read(AFTERWARDS_OVER) is None:
            # Parts that an earlier death put back in the queue are still to come.
            self.scratch.write(AFTERWARDS_OVER)
            self.recorder.problem = self.recorder.problem or f"{crashitem}: {self._last_death}"
        else:
            self._stop(f"{crashitem}: {self._last_death}")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        message = report.__dict__.pop("regulp", None)
        if not message:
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
            finished = Finished.model_validate_json(message["finished"])
            before = self.recorder.results[finished.claim].tally.not_known
            self._add(finished, replayed=message["replayed"])
            own = not_known(finished.evidence)
            if self.recorder.results[finished.claim].tally.not_known and not (before or own):
                report.outcome = "failed"
                report.longrepr = (
                    f"{finished.claim}: each part fits some reading, but no one reading fits them all"
                )
        if "machine" in message:
            host, devices = message["machine"]
            self.recorder.add_machine(host, list(map(DeviceInfo.model_validate_json, devices)))
        if "afterwards" in message:
            self.recorder.add_afterwards(Finished.model_validate_json(message["afterwards"]))
        if "soak" in message:
            self.recorder.record.soaks.append(Soak.model_validate_json(message["soak"]))
        if "order probed" in message:
            self.recorder.record.scope.lacks_order_probe = False
        if "failed test" in message:
            self.recorder.add_failed_test(*message["failed test"])

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._stop(f"the suites could not be collected:\n{report.longreprtext}")

    def pytest_internalerror(self, excrepr: object, excinfo: pytest.ExceptionInfo[BaseException]) -> bool:
        if self._session and not self._worker_started and self._session.config.getoption("tx", None):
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
            self._stop(f"while it had no claim to run, {self._last_death}")
        self._finish(interrupted=interrupted)
        if self.record:
            session.exitstatus = self.record.exit_status or exitstatus

    def pytest_unconfigure(self) -> None:
        # A session that fails while it starts is never finished.
        if self._session and not self._finished:
            self._finish(interrupted=True)
        if self._session and self.record:
            announce(int(self.record.exit_status or self._session.exitstatus))

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.record:
            from regulp.reports.terminal import print_summary

            terminalreporter.section("regulp")
            terminalreporter.flush()
            print_summary(self.record, self.job.settings.out)

    def _begin(self, session: pytest.Session) -> None:
        """Start the record, once. A plugin that a conftest brings in late has missed the session's start."""
        if self._session:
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
        self.record = self.recorder.finish(interrupted=interrupted)

    def _add(self, finished: Finished, *, replayed: bool = False) -> None:
        try:
            result = self.recorder.add(finished, replayed=replayed)
        except InputError as error:
            self._stop(str(error))
            return
        over = self.recorder.is_over(result)
        if over and (result.evidence.problem or len(result.evidence.parts) < len(result.planned_parts)):
            self.scratch.write(f"{result.id}.over")
        if self._progress:
            work = Work(self.job.plans[finished.claim], finished.part)
            self._progress.advance(work, finished, result if over else None, replayed=replayed)

    def _stop(self, problem: str) -> None:
        if self._session:
            self.recorder.problem = self.recorder.problem or shortened(problem)
            stopper = self._session.config.pluginmanager.get_plugin("dsession") or self._session
            stopper.shouldstop = problem.partition("\n")[0]
