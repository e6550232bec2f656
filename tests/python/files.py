import os
import time

import instr


def log(file):
    os.write(file, b"step\n")


def echo(file):
    os.write(file, b"again\n")


def work():
    end = time.thread_time() + 0.1
    while time.thread_time() < end:
        pass


def save():
    with open("field.bin", "wb") as file:
        file.write(bytes(1 << 20))
        os.fsync(file.fileno())


with instr.Stage("Run"):
    descriptor = os.open("log.txt", os.O_WRONLY | os.O_CREAT)
    for _ in range(3000):
        log(descriptor)
        echo(descriptor)
    work()
    save()
