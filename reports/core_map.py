"""Lays out the map of cores by lanes, for a claim whose failures belong to places on a chip."""

from collections import defaultdict
from dataclasses import dataclass

from regulp.formats import FORMATS
from regulp.results.evidence import Places
from regulp.results.phrases import counted
from regulp.results.places import cores_in, cores_text, runs_of
from regulp.results.record import ClaimResult, Record
from regulp.spec import REGISTER_BITS

MOST_MAPS = 8
_BYTES_PER_MAP, _BYTES_PER_RUN = 900, 14


@dataclass(frozen=True)
class CoreMap:
    """Holds one device's map. Its shapes are SVG path data, in which a lane is 1 wide and a core 1 high."""

    device: str
    cores: int
    lanes: int
    summary: str
    rows: str
    """The whole row of each core that has a failure, since the record may not name every lane."""
    cells: str
    is_complete: bool


def core_maps(result: ClaimResult, record: Record, most_bytes: int) -> list[CoreMap]:
    """Map the devices that have failures of a place, the worst first, in about this much markup."""
    places = result.evidence.places or Places()
    lanes_by_core: defaultdict[str, defaultdict[int, dict[int, int]]] = defaultdict(lambda: defaultdict(dict))
    for cell, count in places.by_cell.items():
        device, core, lane = cell.rsplit("/", 2)
        lanes_by_core[device][int(core)][int(lane)] = count
    failing = [device for device, by_core in places.by_core.items() if by_core]
    failing.sort(key=lambda device: -sum(places.by_core[device].values()))
    del failing[min(max(most_bytes // (2 * _BYTES_PER_MAP), 1), MOST_MAPS) :]
    maps, core_counts = [], {each.name: each.cores for each in record.devices}
    for device in failing:
        by_core, cells = places.by_core[device], lanes_by_core[device]
        runs = [(core, run) for core, lanes in cells.items() for run in runs_of(lanes)]
        drawn = runs[: max(most_bytes // len(failing) - _BYTES_PER_MAP, 0) // _BYTES_PER_RUN + 16]
        lanes = {lane for by_lane in cells.values() for lane in by_lane}
        width = max(_lanes_in_register(result), max(lanes, default=0) + 1)
        failures, located = sum(by_core.values()), sum(sum(by_lane.values()) for by_lane in cells.values())
        is_complete = located == failures and len(drawn) == len(runs)
        where = [_named("core", set(by_core)), *[_named("lane", lanes)] * is_complete]
        maps.append(
            CoreMap(
                device=device,
                cores=max(max(by_core) + 1, core_counts.get(device, 0)),
                lanes=width,
                summary=f"{counted(failures, 'failure')} in {' and '.join(where)}",
                rows="".join(f"M0 {run[0]}h{width}v{len(run)}H0z" for run in runs_of(by_core)),
                cells="".join(f"M{run[0]} {core}.5h{len(run)}" for core, run in drawn),
                is_complete=is_complete,
            )
        )
    return maps


def ran_on(result: ClaimResult) -> list[str]:
    """Say which cores of which devices ran the claim, with the devices that agree named together."""
    devices: defaultdict[str, list[str]] = defaultdict(list)
    for device, cores in result.evidence.ran_on.items():
        devices[cores].append(device)
    return [
        f"core{'s' * (len(cores_in(cores)) > 1)} {cores} of {', '.join(names)}"
        for cores, names in devices.items()
    ]


def _named(noun: str, numbers: set[int]) -> str:
    """Name some cores or lanes, or count them where that would take long."""
    text = cores_text(numbers)
    return f"{noun}{'s' * (len(numbers) > 1)} {text}" if len(text) < 30 else counted(len(numbers), noun)


def _lanes_in_register(result: ClaimResult) -> int:
    # A complex dtype is no format: its lane holds two values of the lead format.
    pair = 2 * FORMATS[result.promise.lead_format].bits
    widths = [FORMATS[name].bits if name in FORMATS else pair for name in result.promise.dtype.split("-")]
    return REGISTER_BITS // max(8, *widths)
