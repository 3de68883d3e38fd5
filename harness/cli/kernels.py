"""`regulp kernels` and `regulp include`."""

import sys
from itertools import count

import typer

from regulp.harness.cli.options import takes
from regulp.harness.run.settings import Settings
from regulp.spec import InputError, load_spec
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
    sources = {out / f"{kernel.name}.asc": source_file([kernel]) for kernel in written}
    for path, source in sources.items():
        # The first line says that regulp generated the file.
        if path.exists() and not path.read_bytes().startswith(source.partition("\n")[0].encode()):
            raise InputError("was not written by regulp; move it away, or choose another --out", path)
    out.mkdir(parents=True, exist_ok=True)
    for path, source in sources.items():
        if path.exists() and path.read_bytes() != source.encode():
            # It may have been edited.
            path.rename(next(old for n in count(1) if not (old := path.with_suffix(f".asc.{n}")).exists()))
        path.write_text(source, encoding="utf-8")
    print(f"Wrote kernels for {len(written) - 1} of {len(claims)} claims, and the copy kernel, to {out}")
    if len(written) - 1 < len(claims):
        raise typer.Exit(1)


def include() -> None:
    """Print the folder of regulp_model.h, the header for a model in a shared library."""
    from regulp.targets.c_model import INCLUDE_FOLDER

    print(INCLUDE_FOLDER)
