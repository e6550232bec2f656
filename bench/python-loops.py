"""Prints the processor time of one kind of loop, in nanoseconds a turn."""
import sys
import time

from mpi4py import MPI


def tiny(number):
    return number + 1


def calls(turns=2000000):
    total = 0
    for _ in range(turns):
        total = tiny(total)
    return turns


def deep(depth=900):
    return deep(depth - 1) if depth else calls()


def barriers(depth=8, turns=100000):
    if depth:
        return barriers(depth - 1)
    barrier = MPI.COMM_SELF.Barrier
    for _ in range(turns):
        barrier()
    return turns


def measure(loop):
    start = time.thread_time_ns()
    turns = loop()
    return (time.thread_time_ns() - start) / turns


print(min(measure(globals()[sys.argv[1]]) for _ in range(5)))
