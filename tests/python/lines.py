"""Holds the library's reader of line tables against Python's own. Prints how many places agree."""
import argparse
import ctypes
import dis
import sys
import typing


class Table(ctypes.Structure):
    _fields_ = [
        ("format", ctypes.c_int),
        ("bytes", ctypes.c_char_p),
        ("size", ctypes.c_size_t),
        ("first_line", ctypes.c_uint32),
    ]


lines_at = ctypes.CDLL(sys.argv[1]).python_lines_at
lines_at.argtypes = [ctypes.c_char_p, ctypes.POINTER(Table), ctypes.c_uint64]
lines_at.restype = ctypes.c_uint32  # the first field
TRUSTED = bytes(64)
FORMAT = min(sys.version_info.minor, 11) - 9


def check(code):
    data = code.co_linetable if FORMAT else code.co_lnotab
    table = Table(FORMAT, data, len(data), code.co_firstlineno)
    if FORMAT:
        spans = list(code.co_lines())
    else:
        starts = list(dis.findlinestarts(code))
        ends = [start for start, _ in starts[1:]] + [len(code.co_code)]
        spans = [(start, end, line) for (start, line), end in zip(starts, ends)]
    places = [(at, line) for start, end, line in spans if line for at in (start, end - 2)]
    for offset, line in places:
        assert lines_at(TRUSTED, table, offset) == line, (code, offset, line)
    return len(places) + sum(check(inner) for inner in code.co_consts if type(inner) is type(code))


far_apart = "while x:" + "\n" * 70000 + " y = [" + "f(1)," * 200 + "]\n"
sources = [far_apart] + [open(module.__file__).read() for module in (argparse, typing)]
print(sum(check(compile(source, "source", "exec")) for source in sources))
