#!/bin/bash
# What `instr run` adds to Python: to a loop of tiny calls, at the top of the stack and 900 frames
# down, and to an MPI call under 11 frames. TEST_PYTHON names another interpreter than Debian's.
. "$SRCDIR/bench/lib.sh"
python=${TEST_PYTHON:-/usr/bin/python3}
mpi=$("$python" -c 'from mpi4py import MPI; print("openmpi" if "Open" in MPI.get_vendor()[0] else "mpich")')
"$python" --version

# measured LOOP
measured() {
    rm -rf run
    instr run --mpi "$mpi" -o run -- "$python" "$SRCDIR/bench/python-loops.py" "$1" 2>/dev/null
}

ratio "Tiny calls, sampled against not" "$(measured calls)" 1 "<= 1.05"
ratio "  900 frames down" "$(measured deep)" 1 "<= 1.05"
figure "Added per MPI call, with its callers" \
    "$(calculate "$(measured barriers) - $("$python" "$SRCDIR/bench/python-loops.py" barriers)")" ns
