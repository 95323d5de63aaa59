"""Healthy: its time is in single calls of NumPy and of Python's own compiled functions."""
import json, random, re

import numpy as np

field = np.random.rand(500_000)
values = [random.random() for _ in range(100_000)]
for step in range(12):
    field = np.sin(field) * field + 0.5
    sorted(values)
    7**200_000
    re.findall(r"\d+7,", json.dumps(list(range(50_000))))
