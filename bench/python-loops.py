"""Times one kind of loop by the thread's processor time."""
import ctypes
import platform
import signal
import statistics
import sys
import time

from mpi4py import MPI


def tiny(number):
    return number + 1


def calls(turns=600000):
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


def nanoseconds(loop):
    start = time.thread_time_ns()
    turns = loop()
    return (time.thread_time_ns() - start) / turns


def with_timer(how, loop):
    """instr keeps its signal out of the C library's masks, so this asks the kernel."""
    sigprocmask = {"x86_64": 14, "aarch64": 135}[platform.machine()]
    mask = ctypes.c_uint64(1 << signal.SIGURG - 1)
    ctypes.CDLL(None).syscall(sigprocmask, int(how), ctypes.byref(mask), None, ctypes.c_long(8))
    return nanoseconds(loop)


if sys.argv[1] == "barriers":
    print(min(nanoseconds(barriers) for _ in range(9)))
else:
    # Two processes differ by more than the samples cost, so one takes turns with itself.
    loop = globals()[sys.argv[1]]
    print(statistics.median(
        with_timer(signal.SIG_UNBLOCK, loop) / with_timer(signal.SIG_BLOCK, loop) for _ in range(41)
    ))
