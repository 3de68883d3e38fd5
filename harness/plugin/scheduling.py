"""Hands parts to xdist's workers: the tests of one part go together, and the next to whoever is free."""

from collections.abc import Callable
from typing import Any

from xdist.scheduler.loadscope import LoadScopeScheduling


def label_of(nodeid: str) -> str:
    return nodeid.rpartition("[")[2].removesuffix("]")


class PartScheduling(LoadScopeScheduling):  # type: ignore[misc]
    def __init__(self, config: Any, log: Any, is_work: Callable[[str], bool]) -> None:
        super().__init__(config, log)
        self._is_work = is_work
        config.option.loadscopereorder = False

    def drop(self, labels: list[str]) -> None:
        for label in labels:
            self.workqueue.pop(label, None)

    def remove_node(self, node: Any) -> str | None:
        """The part that killed a worker is not tried on the next one."""
        workload = self.assigned_work[node]
        tests = (
            (scope, nodeid) for scope, unit in workload.items() for nodeid, done in unit.items() if not done
        )
        scope, crashed = next(tests, (None, None))
        if crashed is None:
            del self.assigned_work[node]
            return None
        del workload[scope]
        super().remove_node(node)
        return str(crashed)

    def _split_scope(self, nodeid: str) -> str:
        return label if self._is_work(label := label_of(nodeid)) else nodeid
