"""`regulp kernels` and `regulp doctor`."""

import sys
import textwrap

import typer

from regulp.harness.cli.options import takes
from regulp.harness.run.settings import Settings
from regulp.spec import load_spec
from regulp.targets import UnsupportedError


@takes("select", "out", "spec", required="out")
def kernels(settings: Settings) -> None:
    """Write the Ascend C sources that the device and simulator targets build."""
    from regulp.targets.ascend.kernels import copy_kernel, kernel_for, source_file

    claims, out = load_spec(settings.spec).select(settings.select), settings.out
    written = [copy_kernel()]
    for claim in claims:
        try:
            written.append(kernel_for(claim))
        except UnsupportedError as reason:
            print(f"regulp: {claim.id} has no kernel: {reason}", file=sys.stderr)
    out.mkdir(parents=True, exist_ok=True)
    for kernel in written:
        (out / f"{kernel.name}.asc").write_text(source_file([kernel]), encoding="utf-8")
    print(f"Wrote kernels for {len(written) - 1} of {len(claims)} claims, and the copy kernel, to {out}")
    if len(written) - 1 < len(claims):
        raise typer.Exit(1)


@takes("target", "options")
def doctor(settings: Settings) -> None:
    """Check each step of a target's set-up, and say what to fix."""
    from regulp.targets.doctor import diagnose
    from regulp.targets.registry import create_target

    healthy = True
    for check in diagnose(create_target(settings.target, settings.options)):
        healthy &= check.ok
        detail = textwrap.indent(check.detail, " " * 6)
        separator = f"\n{detail}" if "\n" in detail else f" {check.detail}"
        print(f"{'ok' if check.ok else 'FAIL':<6}{check.step}:{separator}", flush=True)
    print(f"Target {settings.target} is {'ready' if healthy else 'not ready'}.")
    if not healthy:
        raise typer.Exit(2)
