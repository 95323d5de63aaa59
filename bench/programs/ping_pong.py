"""Usage: ping_pong.py WARM_UP_TRIPS ROUNDS TRIPS_A_ROUND. Prints each round's time for one 8-byte message."""
import sys

import numpy
from mpi4py import MPI

world = MPI.COMM_WORLD
ball = numpy.zeros(1)


def bounce(trips):
    if world.rank == 0:
        for _ in range(trips):
            world.Send(ball, 1)
            world.Recv(ball, 1)
    else:
        for _ in range(trips):
            world.Recv(ball, 0)
            world.Send(ball, 0)


warm_up, rounds, trips = map(int, sys.argv[1:])
bounce(warm_up)
times = []
for _ in range(rounds):
    start = MPI.Wtime()
    bounce(trips)
    times.append((MPI.Wtime() - start) * 1e9 / (2 * trips))
if world.rank == 0:
    for ns in times:
        print("message-ns", ns)
