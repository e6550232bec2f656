"""Calls MPI from many kinds of place. Prints each call's stack and line as Python sees them."""
import asyncio
import sys
import threading

from mpi4py import MPI


def barrier():
    """Returns the function, so that the call is made in the line that asks for it."""
    frame = sys._getframe(1)
    line, names = frame.f_lineno, []
    while frame:
        code = frame.f_code
        if not code.co_filename.startswith("<frozen importlib"):
            names.insert(0, getattr(code, "co_qualname", code.co_name))
        frame = frame.f_back
    print(";".join(names), line, flush=True)
    return MPI.COMM_SELF.Barrier


class Mesh:
    def __init__(self):
        barrier()()

    def __getattr__(self, name):
        barrier()()

    def __del__(self):
        barrier()()


def numbers():
    try:
        for number in range(2):
            barrier()()
            yield number
    finally:
        barrier()()


def delegate():
    yield from numbers()


def fail():
    barrier()()
    raise ValueError


def recover():
    try:
        fail()
    except ValueError:
        barrier()()


async def later():
    await asyncio.sleep(0)
    barrier()()


def größe_λ_𠀀():
    return sorted([1], key=lambda _: barrier()())


def descend(depth):
    return descend(depth - 1) if depth else barrier()()


def main():
    for _ in range(40):  # often enough for the interpreter to specialise the call
        Mesh().missing
    list(delegate())
    next(numbers())
    recover()
    asyncio.run(later())
    größe_λ_𠀀()
    descend(40)
    thread = threading.Thread(target=recover)
    thread.start()
    thread.join()
    for number in range(30):  # each takes the memory of one before
        names = {"barrier": barrier}
        exec("\n" * (number % 2 * 300) + f"def f{number}():\n barrier()()\nf{number}()", names)
        names.clear()


main()
barrier()()
