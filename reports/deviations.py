"""What each entry of the user's deviations file covered in a run."""

from dataclasses import dataclass, field

from regulp.results.phrases import counted, listed, one_line
from regulp.results.record import ClaimResult, DeviationEntry, Record
from regulp.results.verdicts import is_judged


@dataclass
class EntryUse:
    """Counts, by claim id, the failures that lie inside one entry. A failure may lie inside several."""

    number: int
    entry: DeviationEntry
    covered: dict[str, int] = field(default_factory=dict)

    @property
    def words(self) -> str:
        if not self.covered:
            return "no failure"
        return f"{counted(sum(self.covered.values()), 'failure')} of {counted(len(self.covered), 'claim')}"


def entry_uses(record: Record) -> list[EntryUse]:
    uses = [EntryUse(number, entry) for number, entry in enumerate(record.deviations, 1)]
    for claim in record.claims:
        for position, count in entries_used(claim).items():
            uses[position].covered[claim.id] = count
    return uses


def entries_used(claim: ClaimResult) -> dict[int, int]:
    """Count the claim's failures inside each entry that has any, by the entry's position."""
    return {position: count for position, count in claim.tally.by_deviation.items() if count}


def reasons(claim: ClaimResult, record: Record) -> list[str]:
    """List the reasons of the entries that cover some failure of the claim."""
    return list(dict.fromkeys(one_line(record.deviations[entry].reason) for entry in entries_used(claim)))


def stale_entries(record: Record) -> dict[int, list[str]]:
    """List for each entry, by position, the judged claims that it names and in which it matched nothing."""
    judged = {claim.id: claim.tally.by_deviation for claim in record.claims if is_judged(claim)}
    ids = tuple(judged)
    unmatched = {
        position: [name for name in entry.among(ids) if not judged[name].get(position)]
        for position, entry in enumerate(record.deviations)
    }
    return {position: names for position, names in unmatched.items() if names}


def stale_notes(record: Record, limit: int) -> list[str]:
    stale = stale_entries(record)
    notes = [
        f"entry {position + 1} ({one_line(record.deviations[position].reason, 120)}) "
        f"matched no failure of {listed(names, 4)}"
        for position, names in list(stale.items())[:limit]
    ]
    return notes + ([f"and {len(stale) - limit:,} more"] * (len(stale) > limit))
