import subprocess
import sys

import pytest

CHECK = """
import sys
import numpy as np
from lastro.core.imports import load_suites
load_suites()
from data_contracts.suites import Bound, broken_bounds
before = "scipy.stats" in sys.modules
bounds = [Bound(np.array(values * 50), None, 0.1, {0: 0.5, 1: 0.5}) for values in ([0, 1], [0, 0, 0, 0, 1])]
print(before, broken_bounds(bounds), "scipy.stats" in sys.modules)
"""


@pytest.mark.slow
def test_the_suites_import_their_statistics_only_to_compare_distributions():
    ran = subprocess.run([sys.executable, "-c", CHECK], capture_output=True, text=True, check=True)
    assert ran.stdout == "False [1] True\n"
