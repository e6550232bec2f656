#!/bin/bash
# What `instr run` adds to Python: to a loop of tiny calls, at the top of the stack and 900 frames
# down, and to an MPI call under 11 frames. TEST_PYTHON names another interpreter than Debian's.
. "$SRCDIR/bench/lib.sh"
python=${TEST_PYTHON:-/usr/bin/python3}
mpi=$("$python" -c 'from mpi4py import MPI; print("openmpi" if "Open" in MPI.get_vendor()[0] else "mpich")')
"$python" --version

for loop in calls deep barriers; do
    plain=() measured=()
    for _ in 1 2 3 4 5; do
        plain+=("$("$python" "$SRCDIR/bench/python-loops.py" $loop)")
        measured+=("$(instr run --mpi "$mpi" -o run -- "$python" "$SRCDIR/bench/python-loops.py" $loop 2>/dev/null)")
        rm -r run
    done
    without=$(median "${plain[@]}") with=$(median "${measured[@]}")
    if [ $loop = barriers ]; then
        figure "Added per MPI call, with its callers" "$(calculate "$with - $without")" ns
    else
        ratio "The loop '$loop', against $(printf %.1f "$without") ns a turn" "$with" "$without" "<= 1.05"
    fi
done
