import re

import pytest


def refused_in_terminal(kind, pattern):
    """`pytest.raises`, going by the words that a terminal shows."""
    return pytest.raises(kind, check=lambda error: bool(re.search(pattern, error.worded("terminal"))))
