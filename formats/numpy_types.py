"""The NumPy types that hold the values of the formats in which functions are measured."""

import ml_dtypes
import numpy as np

from regulp.formats.catalog import BFLOAT16, FLOAT, HALF
from regulp.formats.records import Format

NUMPY_TYPES: dict[Format, type] = {HALF: np.float16, BFLOAT16: ml_dtypes.bfloat16, FLOAT: np.float32}
