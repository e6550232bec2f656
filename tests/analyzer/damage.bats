# Bad input, faulty traces and clocks that disagree.
load ../helpers
load analyzer

refused() {
    run -1 pattern-analyzer "$1"
    contains "$output" "$2"
    equals "$(find . -name '*.cubex*')" ""
}

# damaged KIND NOTE
damaged() {
    rm -rf run
    "$GENERATE" mixed run -c 60 --damage "$1"
    look run
    contains "$(notes)" "$2"
    equals "$(found .summary.partial)" true
    equals "$(found .summary.healthy)" false
}

@test "a missing or foreign file is named, and nothing is written" {
    refused absent.otf2 absent.otf2
    echo "not a trace" >text.otf2
    refused text.otf2 text.otf2
    mkdir empty
    refused empty empty
}

@test "a cut or missing event file is refused, or analysed in part on request" {
    "$GENERATE" mixed whole -c 60
    look whole
    visits=$(total values.csv visits '' 3)
    rm result.cubex
    for kind in cut-file missing-file; do
        "$GENERATE" mixed "$kind" -c 60 --damage "$kind"
        refused "$kind" "3.evt"
        look "$kind" --partial
        contains "$(notes)" "3.evt"
        equals "$(found .summary.partial)" true
        case $kind in
        cut-file) between "$(total values.csv visits '' 3)" 1 $((visits - 1)) ;;
        missing-file) equals "$(total_or_zero values.csv visits '' 3)" 0 ;;
        esac
        rm result.cubex
    done
}

@test "an event file from another run is refused, or left out on request" {
    for start in 100 900; do
        "$BUILDDIR/tests/analyzer/write-trace" "at-$start" <<END
0: $start +main $((start + 10)) -
1: $start +main $((start + 20)) -
END
    done
    mv at-100/trace/1.evt early.evt
    mv at-900/trace/1.evt at-100/trace/1.evt
    mv early.evt at-900/trace/1.evt
    refused at-100 "1.evt: its events begin outside this run"
    refused at-900 "1.evt: its events begin outside this run"
    look at-100 --partial
    equals "$(found '.summary | [.partial, .wall_time] | @csv')" true,0.01
}

@test "a failed analysis leaves the earlier result as it was" {
    "$GENERATE" mixed run
    pattern-analyzer run
    cp run/analysis.cubex before
    truncate -s 100 run/trace/1.evt
    run -1 pattern-analyzer run
    cmp before run/analysis.cubex
}

@test "the result never replaces the trace, and an unwritable place is found at once" {
    "$GENERATE" mixed run
    run -1 pattern-analyzer run -o run/trace.otf2
    run -1 pattern-analyzer run -o run/trace/0.evt
    run -1 pattern-analyzer run -o run/second.otf2
    ln -s run/trace/0.evt link.cubex
    run -1 pattern-analyzer run -o link.cubex
    contains "$output" "a part of a trace"
    valid_trace run
    run -1 pattern-analyzer run -o absent/result.cubex
    contains "$output" "name another file with -o"
}

@test "unmatched records are counted and named" {
    damaged lost-send "has no send (from rank 3 to rank"
    damaged lost-receive "has no receive (from rank"
    damaged lost-collective "some ranks"
}

@test "unbalanced regions and undefined references are counted and named" {
    damaged lost-leave "not entered and left in order (compute on rank 3)"
    damaged lost-enter "not entered and left in order (compute on rank 3)"
    damaged undefined-region "undefined (on rank 3)"
    damaged undefined-comm "undefined (on rank 3)"
}

@test "messages that wait for each other in a circle do not hang the analysis" {
    scripted <<'END'
0: 0 +main +MPI_Recv 10 recv:1:0 - 20 +MPI_Send send:1:0 - -
1: 0 +main +MPI_Recv 10 recv:0:0 - 20 +MPI_Send send:0:0 - -
END
    equals "$(found .summary.clock_violations)" 2
}

@test "a team that was never forked is a warning" {
    scripted <<'END'
0: 0 +main 10 -
0.1: 1 team:01 +omp:parallel 5 - team-end:01
END
    contains "$(notes)" "never forked (on rank 0, thread 1)"
    equals "$(ms time 'omp:parallel$' 0 1)" 4
}

@test "a killed job is recovered, and its deadlock is spelt out" {
    "$GENERATE" mixed run -n 3 -c 5 --damage deadlock --unsealed
    look run
    equals "$(found '.findings[0].text')" \
        "Deadlock: rank 0 waited for rank 1, which waited for rank 2, which waited for rank 0."
    contains "$(found '.findings[1].text')" "all ranks stood in MPI_Recv"
    contains "$(found '.findings[1].text')" "rank 2 for a message from rank 0 (tag 7)."
    refute contains "$(found '[.findings[] | select(.callpath // "" | endswith("MPI_Recv")).title]')" Transfer
}

# skewed OPTION...: the waits come out near the true ones only if the clocks are repaired.
skewed() {
    "$GENERATE" ranks true -n 4 -c 400
    look true
    equals "$(found .summary.clock_violations)" 0
    wanted=$(total values.csv mpi_latesender '' 1)
    "$GENERATE" ranks skewed -n 4 -c 400 "$@"
    look skewed --no-clock-repair
    refute near "$(total_or_zero values.csv mpi_latesender '' 1)" "$wanted" 30
    contains "$(notes)" "Waits may be off"
    look skewed
    between "$(found .summary.clock_violations)" 100 10000
    contains "$(notes)" "Times were corrected"
    near "$(total values.csv mpi_latesender '' 1)" "$wanted" 2.5
}

@test "a clock that is ahead is repaired" {
    skewed --offset 300000
}

@test "a clock that drifts is repaired" {
    skewed --drift 5000
}

@test "clock repair moves a receive behind its send, and the times after it too" {
    scripted <<'END'
0: 0 +main 1000 +MPI_Send send:1:0 - +MPI_Recv 1021 recv:1:0 - -
1: 0 +main 990 +MPI_Recv 995 recv:0:0 - +work 1015 - +MPI_Send send:0:0 - -
END
    equals "$(found .summary.clock_violations)" 1
    equals "$(ms mpi_latesender '' 0)" 20.001
    equals "$(ms time 'work$')" 20
}

@test "a send that the trace lacks shifts no later match, and is no clock error" {
    scripted <<'END'
0: 0 +main 10 +MPI_Send send:1:0 - 15 +MPI_Send send:1:5 - 100 +MPI_Send send:1:0 - 200 +MPI_Send send:1:0 - -
1: 0 +main +MPI_Recv 11 recv:0:0 - +MPI_Recv 50 recv:0:0 - 70 +MPI_Recv 101 recv:0:0 - 160 +MPI_Recv 201 recv:0:0 - +MPI_Recv recv:0:5 - -
END
    equals "$(found .summary.clock_violations)" 0
    equals "$(ms mpi_latesender '' 1)" $((10 + 30 + 40))
    contains "$(notes)" "1 receive has no send (from rank 0 to rank 1, tag 0)"
    refute contains "$(notes)" "no receive"
}

@test "a receive without a send of another tag does not excuse the clocks" {
    scripted <<'END'
0: 0 +main 100 +MPI_Send send:1:0 - -
1: 0 +main +MPI_Recv 50 recv:0:0 - +MPI_Recv 150 recv:0:1 - -
END
    equals "$(found .summary.clock_violations)" 1
}

@test "a receive without its send is not taken for transfer, and passes no gate" {
    scripted <<'END'
0: 0 +main 100 -
1: 0 +main +MPI_Recv 100 recv:0:0 - -
END
    equals "$(found '.findings | length')" 0
    run -1 pattern-analyzer run --fail-if 'mpi_latesender>5%'
    contains "$output" "a partial result cannot pass"
}

@test "a barrier against MPI_Finalize is a deadlock" {
    scripted <<'END'
0: killed 0 +main +MPI_Barrier 900 unfinished:3 - unfinished:0 -
1: killed 0 +main +MPI_Finalize 900 unfinished:3 - unfinished:0 -
END
    equals "$(found '.findings[0].text')" "Deadlock: rank 0 waited for rank 1, which waited for rank 0."
    equals "$(found '.findings | length')" 3
}

@test "threads that have all long waited for locks are a deadlock" {
    for end in 900 20; do
        scripted <<END
0: killed 0 +main fork team:01 +omp:parallel +omp:critical $end unfinished:0 - unfinished:0 - team-end:01 -
0.1: 0 team:01 +omp:parallel +omp:critical $end unfinished:0 - unfinished:0 - team-end:01
END
        equals "$(found '.findings[0].title == "Deadlock"')" "$(jq -n "$end > 500")"
    done
}

# unseen LEVEL TEXT: the one note.
unseen() {
    equals "$(found '.notes[].level')" "$1"
    contains "$(notes)" "$2"
    [ "$1" != warning ] || equals "$(found .summary.healthy)" false
}

@test "time in a call that names no partner is a note, if it matters" {
    probing() {
        scripted <<END
0: 0 +main +MPI_Probe $1 $2 - +MPI_Recv recv:1:0 - 1000 -
1: 0 +main $1 +MPI_Send send:0:0 - 1000 -
END
    }
    probing 300
    unseen warning "for whom these calls waited: MPI_Probe. They took up to 30% of the run, on rank 0."
    probing 20
    unseen info "up to 2.0% of the run"
    probing 2
    equals "$(notes)" ""
    probing 300 probed:1:0
    equals "$(notes)" ""
}

@test "polls without a record are a note, but many short sends to no one are not" {
    repeated() {
        for time in {0..99}; do
            echo "0: 0.$(printf %03d "$time") +$1 0.$(printf %03d $((time + 1))) -"
        done | scripted
    }
    repeated MPI_Iprobe
    unseen warning "waited: MPI_Iprobe."
    repeated MPI_Send
    equals "$(notes)" ""
}

@test "a non-blocking collective without records is named" {
    scripted <<END
0: 0 +main +MPI_Iallreduce 1 - +MPI_Wait 80 - 100 -
1: 0 +main 78 +MPI_Iallreduce 79 - +MPI_Wait 80 - 100 -
END
    unseen warning "MPI_Wait. They took up to 79%"
    contains "$(notes)" "such as MPI_Iallreduce have no records"
}

@test "buffer flushes are a note, with their time" {
    echo "0: 0 +main 10 flush:40 50 flush:70 100 -" | scripted
    unseen warning "flushed a buffer 2 times during the run, for 50.0 ms in all"
}

@test "the threads of a library are a note if they worked unseen" {
    cat >pool.c <<'END'
#include <pthread.h>
#include <time.h>
static void *spin(void *seconds)
{
    for (struct timespec t = {0}; t.tv_sec + 1e-9 * t.tv_nsec < *(double *)seconds;)
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
    return 0;
}
void pool(double seconds)
{
    pthread_t thread;
    pthread_create(&thread, 0, spin, &seconds);
    pthread_join(thread, 0);
}
END
    gcc -shared -fPIC -pthread pool.c -o libpool.so
    echo 'void pool(double); int main(int n, char **v) { pool(n > 1 ? 0.3 : 0.01); }' >app.c
    instr-cc app.c "$PWD/libpool.so" -o app
    INSTR_DIR=idle ./app
    look idle
    equals "$(notes | grep -c 'Not recorded')" 0
    INSTR_DIR=busy INSTR_MODE=profile ./app busy
    contains "$(instr report busy | tr -s '\n ' ' ')" "Not recorded: the threads that libpool.so started"
}

@test "OpenMP on libgomp is a note only if it is not observed" {
    cat >app.c <<'END'
#include <unistd.h>
void work(void) { usleep(1000); }
int main(void)
{
#pragma omp parallel num_threads(2)
    work();
}
END
    instr-cc --instr-compiler=gcc -fopenmp app.c -o rewritten
    INSTR_DIR=seen ./rewritten
    look seen
    equals "$(notes | grep -c 'Not recorded')" 0

    gcc -fopenmp -shared -fPIC -Dmain=other app.c -o libplain.so
    echo 'int other(void); int main(void) { other(); }' >main.c
    instr-cc main.c "$PWD/libplain.so" -o app
    INSTR_DIR=plain ./app
    look plain
    equals "$(notes | grep -c 'Not recorded')" 0
    OMP_TOOL=disabled INSTR_DIR=run ./app
    look run
    contains "$(found '.notes[] | select(.level == "warning").text')" "the OpenMP constructs, because of"
}
