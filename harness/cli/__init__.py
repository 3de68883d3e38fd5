"""The `regulp` command."""

import io
import sys

from regulp.harness.run.process import tune_process


def main() -> None:
    """Run the command line. Exit status 1 means that a promise was broken, so every other trouble exits 2."""
    tune_process()
    from regulp.harness.cli.app import app
    from regulp.spec import InputError
    from regulp.targets import SetupError, TargetError

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except (InputError, SetupError, TargetError, OSError) as error:
        print(f"regulp: {error}", file=sys.stderr)
        sys.exit(2)
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)
        sys.exit(2)
