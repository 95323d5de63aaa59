"""Two ranks swap their fields in every step. mpi4py's lower-case sendrecv pickles the array each time.

With the argument `fixed`, the upper-case Sendrecv moves it straight between two arrays.
"""
import sys

import numpy as np
from mpi4py import MPI

POINTS = 400
STEPS = 50_000

comm = MPI.COMM_WORLD
other = 1 - comm.rank


def swap(field, _):
    return comm.sendrecv(field, dest=other, source=other)  # FAULT


def swap_in_place(field, received):
    comm.Sendrecv(field, dest=other, recvbuf=received, source=other)
    return received


def main():
    exchange = swap_in_place if "fixed" in sys.argv else swap
    field = np.full(POINTS, 1.0 + comm.rank)
    received = np.empty_like(field)
    for _ in range(STEPS):
        np.hypot(field, exchange(field, received), out=field)
        field = np.exp(np.sin(field) * np.cos(field)) ** 1.7
    if comm.rank == 0:
        print(f"sum {field.sum():.6f}")


main()
