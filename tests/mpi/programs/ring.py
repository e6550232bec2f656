"""Passes an object and a buffer round a ring, with mpi4py."""

from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
following = (world.rank + 1) % world.size
request = world.isend({"from": world.rank}, following, tag=1)
greeting = world.recv(tag=1)
request.wait()

numbers = array("d", [world.rank] * 100)
world.Sendrecv_replace(numbers, following, sendtag=2)
total = world.allreduce(greeting["from"] + int(numbers[0]))
if world.rank == 0:
    print("total", total)
