"""Loads the vendor's tables and a user's spec file, and selects claims from them."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cache, cached_property
from pathlib import Path

from regulp.spec.claims import Claim
from regulp.spec.errors import InputError, suggestion
from regulp.spec.expansion import EntryError, expand
from regulp.spec.schema import FORMAT_VERSION, SpecFile
from regulp.spec.terms import TABLES
from regulp.spec.yamlfile import UserFile, YamlFile

MAX_CLAIMS = 10_000


@dataclass(frozen=True)
class Spec:
    claims: Mapping[str, Claim]
    """The claims by id, in the order of the tables."""

    @cached_property
    def digest(self) -> str:
        """A digest that changes when any promise does."""
        promises = [(claim.id, *_promise(claim)) for claim in self.claims.values()]
        return hashlib.sha256(repr(promises).encode()).hexdigest()[:16]

    def claim(self, name: str) -> Claim:
        """Return the claim with this id, in any letter case."""
        if found := self._by_lower_case.get(name.strip().lower()):
            return found
        raise InputError(f"no claim is named {name[:200]!r}{suggestion(name, self.claims)}")

    def select(self, patterns: Iterable[str]) -> list[Claim]:
        """Return the claims that match any id, leading part of an id, or glob. No patterns select all."""
        chosen = self.ids_matching(patterns)
        return [claim for claim in self.claims.values() if not chosen or claim.id in chosen]

    def ids_matching(self, patterns: Iterable[str]) -> set[str]:
        return {claim.id for pattern in patterns for claim in self._matching(pattern)}

    @cached_property
    def _by_lower_case(self) -> dict[str, Claim]:
        return {name.lower(): claim for name, claim in self.claims.items()}

    def _matching(self, pattern: str) -> list[Claim]:
        lowered = pattern.strip().lower()
        if lowered in self._by_lower_case:
            return [self._by_lower_case[lowered]]
        found = [
            claim
            for name, claim in self._by_lower_case.items()
            if fnmatchcase(name, lowered) or name.startswith(lowered + ".")
        ]
        if not found:
            leading_parts = {".".join(name.split(".")[: pattern.count(".") + 1]) for name in self.claims}
            raise InputError(
                f"no claim matches {pattern[:200]!r}{suggestion(pattern, sorted(leading_parts))}"
            )
        return found


def load_spec(user_file: Path | UserFile | None = None) -> Spec:
    """Load the vendor's claims, with those of `user_file` added or put in their place."""
    if user_file is None:
        return _vendor_spec()
    claims = dict(_vendor_spec().claims)
    for claim in _read(user_file, 0, {}):
        vendors = claims.get(claim.id)
        if vendors is None:
            claims[claim.id] = replace(claim, custom=True)
            continue
        # What an override leaves unsaid still names the same instruction and the same place in the table.
        merged = replace(
            claim,
            algorithm=claim.algorithm or vendors.algorithm,
            readings=vendors.readings if claim.readings == ((),) else claim.readings,
            table=vendors.table,
            column=vendors.column,
            cell=vendors.cell,
            custom=True,
        )
        if _promise(merged) != _promise(vendors):
            claims[claim.id] = merged
    return Spec(claims)


@cache
def _vendor_spec() -> Spec:
    folder = Path(__file__).parent / "tables"
    seen: dict[str, Path] = {}
    claims = (claim for name, table in TABLES["files"].items() for claim in _read(folder / name, table, seen))
    return Spec({claim.id: claim for claim in claims})


def _read(source: Path | UserFile, table: int, seen: dict[str, Path]) -> Iterator[Claim]:
    """Yield a file's claims. `seen` holds the file of each id that may not be defined again."""
    file = YamlFile(source)
    path = file.path
    for index, entry in enumerate(file.parse(SpecFile, FORMAT_VERSION).claims):
        try:
            for claim in expand(entry, table, path.parent):
                if claim.id in seen:
                    first = "" if seen[claim.id] == path else f", first in {seen[claim.id].name}"
                    raise file.error(f"{claim.id} is defined twice{first}", "claims", index)
                seen[claim.id] = path
                if len(seen) > MAX_CLAIMS:
                    raise file.error(f"more than the limit of {MAX_CLAIMS:,} claims", "claims", index)
                yield claim
        except EntryError as error:
            raise file.error(str(error), "claims", index, error.key) from None


def _promise(claim: Claim) -> tuple[object, ...]:
    readings = ["+".join(reading) for reading in claim.readings]
    kernel = [claim.kernel.digest] if claim.kernel else []
    return claim.ulp, claim.real_ulp, claim.flushes, claim.saturating, claim.algorithm, readings, *kernel
