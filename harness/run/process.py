"""Sets up a process that regulp owns."""

import atexit
import gc
import os


def tune_process() -> None:
    """Change the process-wide settings that would otherwise take a third of a short run."""
    # The libraries' own objects are not worth collecting, as they load or at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # NumPy's BLAS threads need not spin while they wait for work that never comes.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # Freeing one large block makes glibc keep smaller ones, instead of faulting in new pages for each array.
    bytes(30 << 20)
