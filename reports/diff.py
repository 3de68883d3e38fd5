"""Describes the comparison of runs in words."""

from collections.abc import Iterator, Sequence

from regulp.reports import summary
from regulp.results import phrases
from regulp.results.comparing import Comparison
from regulp.results.evidence import Verdict
from regulp.results.outliers import Standing
from regulp.results.record import Record
from regulp.results.verdicts import scope_limits

NAMES_IN_LIST = 4

_UNREMARKABLE = ("Target", "Profile", "Started", "Time", "Exit status")
"""Facts of a run that the heading gives, or that always differ."""


def describe_comparison(before: Record, after: Record, found: Comparison) -> str:
    return phrases.printable("\n".join(_lines(before, after, found)))


def _lines(before: Record, after: Record, found: Comparison) -> Iterator[str]:
    for label, record in (("A", before), ("B", after)):
        limits = "; ".join(scope_limits(record))
        run = f"{record.target.name}, {record.scope.profile}{limits and f' (partial: {limits})'}"
        yield f"{label}: {phrases.one_line(run)}. {summary.headline(record).counts}"
    was, now = summary.run_facts(before), summary.run_facts(after)
    for name in was | now:
        if was.get(name) != now.get(name) and name not in _UNREMARKABLE:
            yield "  " + phrases.one_line(f"{name}: {was.get(name, 'none')} -> {now.get(name, 'none')}", 600)
    sections = {
        "Outputs that differ bit for bit (the sign and payload of a NaN count too)": found.different_bits,
        "Changes": found.changes,
        "Regressions": found.regressions,
    }
    for title, changed in sections.items():
        if changed:
            yield f"\n{title}"
            by_verdicts = sorted(changed.items(), key=lambda item: item[1].partition(";")[0])
            yield from (f"  {name}: {words}" for name, words in by_verdicts)
    yield ""
    for reason, names in found.not_comparable.items():
        yield f"Bits are not comparable for {phrases.listed(names, NAMES_IN_LIST)}: {reason}."
    if compared := len(found.same_bits) + len(found.different_bits):
        yield f"Bits differ in {len(found.different_bits):,} of {compared:,} comparable claims."
    regressions = (
        phrases.counted(len(found.regressions), "regression") if found.regressions else "No regression"
    )
    yield f"{regressions}, {phrases.counted(len(found.changes), 'other change')}."


def describe_standings(runs: Sequence[Standing]) -> str:
    """Return one table, with a row for each run."""
    rows: list[tuple[str, ...]] = [
        ("Run", "Started", "Host", "Serial numbers", "Cores", "Verdicts", "Odd in", "Regressions")
    ]
    for run in runs:
        used = [device for device in run.devices if device.used]
        serials = [device.facts.get("serial number", "-").partition(":")[0] for device in used]
        odd = [f"{name} ({words})" for name, words in run.oddities.items()]
        regressions = [f"{name} ({words.partition(';')[0]})" for name, words in run.regressions.items()]
        cells = (
            run.name,
            run.started,
            phrases.listed(run.hosts, 1),
            phrases.listed(serials, 1),
            str(sum(device.cores for device in used) or ""),
            ", ".join(f"{run.verdicts[verdict]} {verdict}" for verdict in Verdict if run.verdicts[verdict]),
            phrases.listed(odd, 2),
            phrases.listed(regressions, 1),
        )
        rows.append(tuple(phrases.one_line(cell, 160) or "-" for cell in cells))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    odd_runs, regressed = sum(bool(run.oddities) for run in runs), sum(bool(run.regressions) for run in runs)
    total = f"{len(runs):,} runs: {odd_runs:,} unlike most, {regressed:,} with a regression."
    return phrases.printable(
        "\n".join([*lines, "", f"{total} Give two runs to see their differences in full."])
    )
