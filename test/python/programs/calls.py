"""Calls MPI from known lines. A comment at a line's end is a mark that the tests look up."""
from array import array
from contextlib import ExitStack

from mpi4py import MPI  # import
from mpi4py.util import pkl5

world = MPI.COMM_WORLD


def exchange(buffer):
    other = 1 - world.rank
    world.Sendrecv_replace(buffer, other, source=other)  # exchange


def main():
    buffer = array("d", [0])
    for _ in range(100):
        exchange(buffer)
        world.Barrier()  # first barrier
    for _ in range(7):
        world.Barrier()  # second barrier
    pkl5.Intracomm(world).bcast("text")  # through mpi4py's Python
    with ExitStack() as library:
        library.callback(world.Dup)
        library.close()  # through a library
    for letter in "abababab":
        exec(compile("world.Ibarrier().Wait()", letter + ".py", "exec"))


main()
