"""Heat spreads along a rod. Each step updates one point at a time, so the time is the interpreter's.

With the argument `fixed`, one NumPy expression updates the whole rod.
"""
import sys

import numpy as np

POINTS = 20_000
STEPS = 150


def step(old):
    new = old.copy()
    for i in range(1, POINTS - 1):
        new[i] = old[i] + 0.25 * (old[i - 1] - 2 * old[i] + old[i + 1])  # FAULT
    return new


def step_at_once(old):
    new = old.copy()
    new[1:-1] += 0.25 * (old[:-2] - 2 * old[1:-1] + old[2:])
    return new


def main():
    advance = step_at_once if "fixed" in sys.argv else step
    temperature = np.zeros(POINTS)
    temperature[POINTS // 2] = 1.0
    for _ in range(STEPS):
        temperature = advance(temperature)
    print(f"peak {temperature.max():.6f}")


main()
