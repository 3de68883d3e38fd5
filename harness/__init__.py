"""The judge, the sweep loop, the pytest plugin and the command line."""

import atexit
import gc
import os

# These three take a third of a short run. The libraries' own objects are not worth collecting, as they load
# or at exit, and NumPy's BLAS threads need not spin while they wait for work that never comes.
gc.set_threshold(100_000)
atexit.register(gc.freeze)
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
