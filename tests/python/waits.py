"""Rank 0 waits in a send, whose Enter is written late. Then rank 1 waits in a loop of polls."""
import ctypes
import time

from mpi4py import MPI

world = MPI.COMM_WORLD
data = bytearray(8)


def work(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass


def send():
    world.Ssend(data, 1)


def poll():
    request = world.Irecv(data, 0)
    while not request.Test():
        pass


world.Barrier()
if world.rank == 0:
    send()
    work(0.1)
    world.Send(data, 1)
else:
    ctypes.CDLL(None).usleep(300000)
    work(0.02)
    world.Recv(data, 0)
    poll()
