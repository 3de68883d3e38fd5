"""Describes a claim's instruction as plain fields, so that a model need not take the claim's id apart."""

from regulp.spec import Claim


def call_fields(claim: Claim) -> dict[str, str | int]:
    """Return the fields that `exec` requests and `regulp_model.h` share."""
    dtypes = claim.dtype.split("-")
    return {
        "instruction": claim.interface,
        "operation": str(claim.operation),
        "source": dtypes[0],
        "destination": dtypes[-1],
        "rounding": str(claim.rounding or "none"),
        "algorithm": claim.algorithm or "none",
        "saturating": int(claim.saturating),
        "keeps_nan": int(claim.keeps_nan),
        "flushes": int(claim.flushes),
        "masked": int(claim.masked),
        "span": claim.span,
        "per_register": claim.cases_per_register,
    }
