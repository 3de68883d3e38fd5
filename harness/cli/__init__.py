"""The `regulp` command."""

import sys
from contextlib import redirect_stderr, redirect_stdout

from regulp.harness.cli.output import Output
from regulp.harness.run.process import exit_with, tune_process
from regulp.harness.run.secrets import Secrets


def main() -> None:
    """Run the command line, and exit with its status."""
    tune_process()
    secrets = Secrets(sys.argv[1:])
    with redirect_stdout(Output(sys.stdout, secrets)), redirect_stderr(Output(sys.stderr, secrets)):
        status = _run_command()
        sys.stdout.flush()
    exit_with(status)


def _run_command() -> int:
    """Return the exit status. 1 means that a promise was broken, so every other trouble gives 2."""
    from regulp.harness.cli.app import app
    from regulp.results.phrases import printable
    from regulp.spec import InputError
    from regulp.targets import SetupError, TargetError

    try:
        app()
    except SystemExit as ending:
        return ending.code if isinstance(ending.code, int) else 2
    except (InputError, SetupError, TargetError, OSError) as error:
        print(printable(f"regulp: {error}"), file=sys.stderr)
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)
    return 2
