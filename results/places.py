"""Works out which cores ran a claim, and whether its failures gather in one place."""

from collections.abc import Iterable, Mapping
from itertools import groupby

from regulp.results.evidence import Kind, Places
from regulp.results.phrases import counted, listed
from regulp.results.record import ClaimResult, DeviceInfo, Record

MOST_CELLS = 2048
_FEW = 3
"""Failures gather in a place when they are in no more cores, lanes or bits than this."""


def runs_of(numbers: Iterable[int]) -> list[list[int]]:
    """Sort numbers, and split them into runs of consecutive ones."""
    numbered = enumerate(sorted(numbers))
    return [[number for _, number in run] for _, run in groupby(numbered, lambda pair: pair[1] - pair[0])]


def cores_text(cores: Iterable[int]) -> str:
    """Write a set of core numbers as in `0-54,56`."""
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs_of(cores))


def cores_in(text: str) -> set[int]:
    """Read what `cores_text` wrote."""
    ends = (list(map(int, run.split("-"))) for run in text.split(",") if run)
    return {core for run in ends for core in range(run[0], run[-1] + 1)}


def largest_cells(cells: Mapping[str, int]) -> dict[str, int]:
    """Keep the cells with the most failures, so that a chip that fails everywhere has a small record."""
    return dict(sorted(cells.items(), key=lambda cell: (-cell[1], cell[0]))[:MOST_CELLS])


def unreached(record: Record) -> dict[str, int]:
    """Count, by device, the judged claims that did not run on every one of its cores."""
    judged = [claim.evidence.ran_on for claim in record.claims if claim.checked]
    whole = {device.key: cores_text(range(device.cores)) for device in record.devices}
    short = {key: sum(ran_on.get(key) != cores for ran_on in judged) for key, cores in whole.items()}
    return {key: claims for key, claims in short.items() if claims}


def cores_used(record: Record) -> int:
    return sum(device.cores for device in record.devices if device.used)


def describe_device(device: DeviceInfo) -> str:
    facts = "".join(f", {name} {value}" for name, value in device.facts.items())
    return f"{counted(device.cores, 'core')} on {device.host}{facts}{'' if device.used else '; not used'}"


def failing_routes(places: Places | None) -> list[str]:
    """List the routes that fail, if some other route passes the same inputs."""
    by_route = places.by_route if places else {}
    return [route for route, failed in by_route.items() if failed] if 0 in by_route.values() else []


def is_local(result: ClaimResult) -> bool:
    """Return whether some failure depends on the place, the moment or the order, and not just the input."""
    evidence, tally = result.evidence, result.tally
    return bool(
        evidence.failed_after
        or (evidence.places and evidence.places.by_lane)
        or any(case.kind in (Kind.INCONSISTENT, Kind.STRAY_LANE) for case in tally.failures)
        or any(case.repeats == "intermittent" or case.only_in_run_of == [] for case in tally.failures)
    )


def whereabouts(result: ClaimResult) -> str:
    """Say where or when the claim's failures gather, as in `only core 40, lane 0; bit 3`; else nothing."""
    evidence, places = result.evidence, result.evidence.places or Places()
    failures = result.tally.failures
    cores = {core for by_core in places.by_core.values() for core in by_core}
    sizes = [len(cores_in(text)) for text in evidence.ran_on.values()]
    gathered = [
        _few("device", places.by_core) if len(places.by_core) < len(sizes) else "",
        _few("core", cores) if len(cores) < max(sizes, default=0) else "",
        _few("lane", places.by_lane),
    ]
    # A bad core may show on one route by chance, so a route is blamed only where the cores agree.
    if not places.by_core and (routes := failing_routes(places)):
        gathered.append(f"route{'s' * (len(routes) > 1)} {listed(routes, 4)}")
    place = ", ".join(filter(None, gathered))
    spread = sum(map(len, places.by_core.values()))
    findings = [
        f"only {place}" if place else f"in {counted(spread, 'core')}" * bool(spread),
        _few("bit", places.bits),
        "intermittent" * any(case.repeats == "intermittent" for case in failures),
        f"only after {evidence.failed_after} has run" * bool(evidence.failed_after),
        "only late in the run"
        * (not evidence.failed_after and any(c.only_in_run_of == [] for c in failures)),
    ]
    return "; ".join(filter(None, findings)) if failures else ""


def _few(noun: str, names: Iterable[object]) -> str:
    words = [str(name) for name in sorted(names)]  # type: ignore[type-var]
    return f"{noun}{'s' * (len(words) > 1)} {' and '.join(words)}" if 0 < len(words) <= _FEW else ""
