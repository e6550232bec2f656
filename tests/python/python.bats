# Python under `instr run`. TEST_PYTHON names another interpreter than Debian's.
load ../helpers
load ../mpi/mpi

HERE=$SRCDIR/tests/python
PYTHON=${TEST_PYTHON:-/usr/bin/python3}
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE=1

setup() {
    need_command "$PYTHON"
    cd "$BATS_TEST_TMPDIR" || return
}

use_mpi4py() {
    local vendor
    vendor=$("$PYTHON" -c 'import mpi4py; mpi4py.rc.initialize = False
from mpi4py import MPI; print(MPI.get_vendor()[0])') || skip "$PYTHON has no mpi4py"
    use "$([ "$vendor" = "Open MPI" ] && echo openmpi || echo mpich)"
}

# solve DIR RANKS [OPTION]... -- FUNCTION STEPS SECONDS: measures solver.py.
solve() {
    use_mpi4py
    "$PYTHON" -c 'import numpy' || skip "$PYTHON has no NumPy"
    rm -rf "$1"
    launch "$2" instr run -o "$1" "${@:3:$#-5}" "$PYTHON" "$HERE/solver.py" "${@: -3}" >"$1.out"
}

# finding DIR FILTER: of the first finding. A busy machine puts the lack of cores before that.
finding() {
    [ -e "$1/findings.json" ] || pattern-analyzer "$1" --json >"$1/findings.json"
    jq -r "[.findings[] | select(.metric != \"core_wait\")][0] | $2" "$1/findings.json" | required "$2"
}

@test "the uneven function is the cause, with its line, a true gain and its source" {
    solve long 2 -- assemble 4 0.06
    analyse long
    equals "$(finding long '"\(.metric) \(.function) \(.line)"')" \
        "mpi_wait_nxn step $(line_of "$HERE/solver.py" world.Allreduce)"
    equals "$(finding long '.cause | "\(.function) \(.file):\(.line) \(.ranks)"')" \
        "assemble $HERE/solver.py:$(line_of "$HERE/solver.py" 'def assemble') [0]"
    contains "$(finding long .cause.text)" "an estimate from $(finding long .cause.samples) samples; \
most of the difference is at solver.py:$(line_of "$HERE/solver.py" 'the hot line')."
    contains "$(cat long/findings.txt)" "The times of Python functions are estimates"
    contains "$(tar -xOf long/analysis.cubex instr.sources.json)" "# the hot line"
    no_path long/values.csv 'cpython|_Py|importlib'
    timing_near "$(finding long .gain.seconds)" "$(awk '{ print $1 / 2 }' long.out)" 20
}

@test "sleep is timed, in the function and line that slept" {
    solve nap 1 -- nap 3 0.02
    analyse nap
    equals "$(total nap/values.csv visits 'step;nap;\(blocked\)$' 0)" 3
    between "$(total nap/values.csv time 'step;nap;\(blocked\)$' 0)" 0.09 10
}

@test "time in a late send or in blocking that is not known goes to no function" {
    use_mpi4py
    measure waits 2 "$PYTHON" "$HERE/waits.py"
    analyse waits
    local late
    late=$(total waits/values.csv mpi_latereceiver 'send;MPI_Ssend(_c)?$' 0)
    between "$late" 0.15 10
    between "$(total_or_zero waits/values.csv comp ';send' 0)" 0 0.05
    between "$(total waits/values.csv time '^[^;]*;\(not running\)$' 1)" 0.25 10
    between "$(total waits/values.csv mpi_polling 'poll;MPI_Test$' 1)" 0.001 10
}

@test "BLAS calls have Python callers" {
    solve blas 1 --blas -- factor 2 0.01
    analyse blas
    between "$(total blas/values.csv visits '<module>;step;factor;.*inv;dgesv$' 0)" 2 100000
}

@test "calls on files have Python callers, also when they are folded" {
    local mode
    for mode in trace profile; do
        instr run -o $mode --mode $mode -- "$PYTHON" "$HERE/files.py"
    done
    analyse trace
    instr dump profile/profile.cubex --csv >profile/values.csv
    for mode in trace profile; do
        equals "$(total $mode/values.csv visits '<module>;log;write$')" 3000
        equals "$(total $mode/values.csv visits '<module>;echo;write$')" 3000
        equals "$(total $mode/values.csv visits '<module>;save;fsync$')" 1
        between "$(total $mode/values.csv visits '<module>;work;\(samples\)$')" 5 30
    done
    contains "$(instr report trace --threshold 0)" "files.py:$(line_of "$HERE/files.py" os.fsync)"
}

@test "a profile has the functions and their times" {
    solve profile 1 --mode profile -- assemble 400 0.0003
    instr dump profile/profile.cubex --csv >values.csv
    equals "$(total values.csv visits '<module>;step;MPI_Allreduce(_c)?$' 0)" 400
    # Of 0.24 s. A sample covers under 1 ms here, but must count for 4.
    between "$(total values.csv time 'step;smooth$' 0)" 0.12 10
}

@test "callers and lines are Python's own, in generators, handlers, threads and made-up code" {
    use_mpi4py
    measure callers 1 "$PYTHON" "$HERE/callers.py"
    # The regions that are open at each MPI_Barrier, and the line of its call site.
    otf2-print -G callers/trace.otf2 | cat - callers/events.txt | awk -F'"' '
        { split($1, word, " "); at = word[2] }
        word[1] == "SOURCE_CODE_LOCATION" { n = split($0, part, " "); line[at] = part[n] }
        word[1] == "ENTER" { path[at, ++depth[at]] = $2; last = at; is_barrier = $2 == "MPI_Barrier" }
        word[1] == "LEAVE" { depth[at]-- }
        word[1] == "ADDITIONAL" && is_barrier && /callsite/ {
            n = split($0, part, /[<>]/)
            for (i = 1; i < depth[last]; i++)
                printf "%s%s", path[last, i], i + 1 < depth[last] ? ";" : " " line[part[n - 1]] "\n"
        }' >seen.txt
    between "$(wc -l <seen.txt)" 160 170
    diff callers.out seen.txt
}

@test "the reader of line tables agrees with Python's" {
    need_command gcc
    gcc -D_GNU_SOURCE -I"$SRCDIR" -shared -fPIC "$SRCDIR"/wrappers/python/{lines,memory}.c -o lines.so
    between "$("$PYTHON" "$HERE/lines.py" ./lines.so)" 3000 1000000
}

@test "a profiler, debugger, coverage, children, threads and signals work as without instr" {
    PYTHONPATH=$STAGE/share/instr/python run -5 --separate-stderr "$PYTHON" "$HERE/guest.py"
    local alone=$output
    contains "$alone" "profile [200000]"
    run -5 --separate-stderr instr run -o run -- "$PYTHON" "$HERE/guest.py"
    equals "$output" "$alone"
    analyse run
    between "$(total run/values.csv visits 'All;<module>;with_own_tools;.*\(samples\)$')" 3 10000
    contains "$(cat run/findings.txt)" "the script took SIGURG"
}

@test "the module records events and stages, and does nothing in a program that is not measured" {
    equals "$(PYTHONPATH=$STAGE/share/instr/python "$PYTHON" "$HERE/events.py" 2>&1)" "5 dot"
    equals "$(ls)" ""
    equals "$(PYTHONPATH=/mine instr run -- printenv PYTHONPATH | cut -d: -f1)" /mine
    equals "$(instr run -o run -- "$PYTHON" "$HERE/events.py")" "5 dot"
    analyse run
    equals "$(total run/values.csv visits 'Solve;MatMult$')" 3
    equals "$(total run/values.csv flops 'Solve;MatMult$')" 3000
    equals "$(total run/values.csv memory_bytes 'Solve;MatMult$')" 240
    equals "$(total run/values.csv visits 'Solve;Größe$')" 1
    equals "$(total run/values.csv flops 'Solve;Dot$')" 10
    equals "$(total run/values.csv visits 'Output;MatMult$')" 1
    no_path run/values.csv 'Output;Dot'
}

@test "a script that records nothing leaves nothing" {
    run -0 instr run -- "$PYTHON" -c 'import threading, time
thread = threading.Thread(target=sum, args=[range(3000000)])
thread.start(); time.sleep(0.01); thread.join()'
    equals "$output" ""
    equals "$(ls)" ""
}

@test "an embedded interpreter has its callers, and the host keeps its own" {
    use_any
    local library
    library=$("$PYTHON" -c 'import sys, sysconfig; get = sysconfig.get_config_var
print("%s/libpython%s.so.1.0" % (get("LIBDIR"), get("LDVERSION")))')
    [ -e "$library" ] || skip "$library is not installed"
    "$MPICC" -g -rdynamic "$HERE/host.c" "$library" -Wl,-rpath,"${library%/*}/." -o host
    measure embedded 1 ./host
    equals "$(cat embedded.out)" ran
    analyse embedded
    equals "$(total embedded/values.csv visits '^host;<module>;script;exchange;MPI_Barrier$')" 1
    equals "$(total embedded/values.csv visits '^host;main;run_script;MPI_Barrier$')" 1
    equals "$(total embedded/values.csv visits '^host;main;exchange;MPI_Barrier$')" 1
    between "$(total embedded/values.csv visits 'script;\(samples\)$')" 5 30
}

@test "an unsupported version gets one note, and --callers 0 leaves Python alone" {
    use_any
    "$MPICC" -g -rdynamic -DVERSION='"3.99.1 (main)"' "$HERE/host.c" -o future
    measure unsupported 2 ./future
    analyse unsupported
    equals "$(grep -c Python unsupported/findings.txt)" 1
    contains "$(cat unsupported/findings.txt)" "Python 3.99 is not supported"

    instr run -o off --callers 0 -- "$PYTHON" -c 'import instr
with instr.Event("Sum"): sum(range(3000000))'
    analyse off
    no_path off/values.csv '<module>'
}
