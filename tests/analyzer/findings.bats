# Which findings are given, in what order, and in what words, on traces with exact times.
load ../helpers
load analyzer

ALLREDUCE='+MPI_Allreduce begin END end:allreduce:-1 -'

# in_steps TIMES...: each argument is a step, with each rank's milliseconds in work(). An
# MPI_Allreduce ends it. A rank with 0 does not call work().
in_steps() {
    local ranks rank step times now longest
    read -ra ranks <<<"$1"
    for rank in "${!ranks[@]}"; do
        echo "$rank: 0 +main"
        now=0
        for step; do
            read -ra times <<<"$step"
            longest=$(printf '%s\n' "${times[@]}" | sort -n | tail -n 1)
            [ "${times[rank]}" = 0 ] || echo "+work $((now + times[rank])) -"
            echo "${ALLREDUCE/END/$((now += longest))}"
        done
        echo -
    done
}

# repeated COUNT WORD: for mapfile.
repeated() {
    yes "$2" | head -n "$1"
}

first() {
    found ".findings[0].$1"
}

@test "a wait counts the workers that idle meanwhile, however many they are" {
    team=0123456789
    for rank in 0 1; do
        end=$((30 + 60 * rank))
        echo "$rank: 0 +main fork team:$team +omp:parallel +work $end - +omp:implicit - - team-end:$team join"
        echo "${ALLREDUCE/END/90} -"
        for thread in {1..9}; do
            echo "$rank.$thread: 0 team:$team +omp:parallel +work $end - +omp:implicit - - team-end:$team"
        done
    done | scripted
    equals "$(first text)" "3.3% of the time is Wait at N x N in main() at app.c:1, rank 0. With the threads that idle meanwhile, it is 33%."
    equals "$(found '.findings[0] | [.seconds, .idle_seconds, .gain.seconds] | @csv')" 0.06,0.54,0.03
    equals "$(first cause.text)" "work() at app.c:1 takes 3.0× longer on rank 1."
}

@test "findings are ordered by what a fix gains, and one that gains nothing is none" {
    scripted <<'END'
0: 0 +main +small 40 - +MPI_Send send:1:0 - +MPI_Send send:2:0 - +MPI_Send send:3:0 - +MPI_Barrier begin end:barrier:-1 - +large 140 - +MPI_Send send:1:1 - -
1: 0 +main +small 10 - +MPI_Recv 40 recv:0:0 - +MPI_Barrier begin end:barrier:-1 - +large 60 - +MPI_Wait 140 recv:0:1 - -
2: 0 +main +small 10 - +MPI_Recv 40 recv:0:0 - +MPI_Barrier begin end:barrier:-1 - +large 60 - -
3: 0 +main +small 10 - +MPI_Recv 40 recv:0:0 - +MPI_Barrier begin end:barrier:-1 - +large 60 - -
END
    equals "$(found '[.findings[] | .cause.function, .seconds, .gain.seconds] | @csv')" '"large",0.08,0.06,"small",0.09,0.0225'
    scripted <<'END'
0: 0 +main +brief 20 - +MPI_Send send:1:0 - -
1: 0 +main +MPI_Recv 20 recv:0:0 - -
2: 0 +main +lasting 100 - -
END
    equals "$(found '.findings | length')" 0
    equals "$(found .summary.healthy)" false
}

@test "every slow rank is named, not only the last to arrive" {
    in_steps "10 30 10 31 10 30" "10 30 10 31 10 30" | scripted
    equals "$(first cause.text)" "work() at app.c:1 takes 3.0× longer on ranks 1, 3, 5."
    equals "$(first cause.shape)" steady
}

@test "the ratio is that of the steps in which the wait arose" {
    mapfile -t steps < <(repeated 5 "100 100"; repeated 5 "10 60")
    in_steps "${steps[@]}" | scripted
    equals "$(first cause.text)" "work() at app.c:1 takes 6.0× longer on rank 1 in about 5 of 10 steps."
}

@test "one spike does not read like a steady imbalance, nor do a few" {
    mapfile -t steps < <(repeated 12 "10 10"; echo "10 210"; repeated 7 "10 10")
    in_steps "${steps[@]}" | scripted
    equals "$(first cause.text)" "work() at app.c:1 takes 21.0× longer on rank 1 in a single step of 20, which begins 120 ms into the run."
    contains "$(first advice)" "The other steps need no balancing."
    in_steps "${steps[@]}" "${steps[@]}" "${steps[@]}" | scripted
    contains "$(first cause.text)" "21.0× longer on rank 1 in only about 3 of 60 steps"
}

@test "an imbalance that moves from rank to rank is told so, and has its gain" {
    in_steps "40 10 10" "10 40 10" "10 10 40" "40 10 10" "10 40 10" "10 10 40" | scripted
    equals "$(first cause.text)" "work() at app.c:1 takes 4.0× longer now here and now there, among all ranks."
    equals "$(first gain.share)" 0.5
}

@test "ranks that take turns gain by working side by side" {
    in_steps "30 0 0" "0 30 0" "0 0 30" | scripted
    equals "$(first cause.text)" "work() at app.c:1 runs in turns instead of side by side, on all ranks."
    equals "$(first gain.text)" "Running it side by side would save about 67%."
    scripted <<END
0: 0 +main +work 30 - +MPI_Send send:1:0 - ${ALLREDUCE/END/90} -
1: 0 +main +MPI_Recv 30 recv:0:0 - +work 60 - +MPI_Send send:2:0 - ${ALLREDUCE/END/90} -
2: 0 +main +MPI_Recv 60 recv:1:0 - +work 90 - ${ALLREDUCE/END/90} -
END
    equals "$(first cause.text)" "work() at app.c:1 runs in turns instead of side by side, on all ranks."
    equals "$(found '.findings[] | [.gain.what_if, .gain.seconds, .also[].metric] | @csv')" '"nowait=MPI_Recv",0.06,"mpi_wait_nxn"'
}

@test "turns show where the same function also has a larger, even part" {
    for rank in 0 1 2 3; do
        echo "$rank: 0 +main"
        for turn in 0 1 2 3; do
            begin=$((20000 + 1001 * turn))
            echo "$((begin + 1 + 1000 * (turn == rank))) +MPI_Bcast begin $((begin + 1001)) end:bcast:$turn -"
        done
        echo "${ALLREDUCE/END/24004} -"
    done | scripted --phase main
    equals "$(first cause.text)" "main() at app.c:1 runs in turns instead of side by side, on all ranks."
    equals "$(first gain.seconds)" 3
}

@test "a delay that travels along a chain of even work is no turn" {
    scripted <<END
0: 0 +main 60 +MPI_Send send:1:0 - 160 +MPI_Send send:1:0 - 260 ${ALLREDUCE/END/270} -
1: 0 +main 50 +MPI_Recv 60 recv:0:0 - 110 +MPI_Recv 160 recv:0:0 - 270 ${ALLREDUCE/END/270} -
END
    equals "$(first cause.shape)" steady
}

@test "ranks with equal work that are always late for different calls are all named" {
    scripted <<END
0: 0 +main 80 +MPI_Send send:1:0 - 120 ${ALLREDUCE/END/161} -
1: 0 +main 40 +MPI_Recv 80 recv:0:0 - 161 ${ALLREDUCE/END/161} -
END
    equals "$(first cause.text)" "main() at app.c:1 takes 2.0× longer now here and now there, among all ranks."
    contains "$(first advice)" "Each part of the step has its own slow ranks."
}

@test "an imbalance that moves is balanced step by step, though some ranks make more calls" {
    for step in 0 1 2 3; do
        begin=$((4000 * step)) end=$((4000 * step + 4000))
        [ $step != 0 ] || printf '%s\n' '0: 0 +main' '1: 0 +main'
        echo "0: $((step % 2 ? begin + 1000 : end - 1)) +MPI_Send send:1:0 -"
        echo "0: $((step % 2 ? begin + 1001 : end)) +MPI_Send send:1:0 - +MPI_Waitall $end recv:1:0 -"
        echo "1: $((step % 2 ? end : begin + 1000)) +MPI_Send send:0:0 - +MPI_Waitall $end recv:0:0 recv:0:0 -"
        [ $step != 3 ] || printf '%s\n' '0: -' '1: -'
    done | scripted --phase main
    equals "$(first cause.shape) $(first gain.what_if)" "moving balance=main"
    equals "$(first gain.text)" "Balancing it would save about 37%."
}

@test "a chain is broken at all its links, though they lie on several lines" {
    scripted <<END
0: 0 +main +work 30 - +MPI_Send send:1:0 - ${ALLREDUCE/END/120} -
1: 0 +main line:10 +MPI_Recv 30 recv:0:0 - +work 60 - +MPI_Send send:2:0 - ${ALLREDUCE/END/120} -
2: 0 +main line:11 +MPI_Recv 60 recv:1:0 - +work 90 - +MPI_Send send:3:0 - ${ALLREDUCE/END/120} -
3: 0 +main line:10 +MPI_Recv 90 recv:2:0 - +work 120 - ${ALLREDUCE/END/120} -
END
    equals "$(first gain.what_if)" "nowait=main;MPI_Recv"
    equals "$(first gain.text)" "Breaking the chain would save up to 75%."
}

@test "a pipeline is not taken for the imbalance that follows it in the same function" {
    imbalance() {
        echo "${ALLREDUCE/END/90} +chem $1 - line:20 ${ALLREDUCE/END/150} -"
    }
    scripted <<END
0: 0 +main +work 30 - +MPI_Send send:1:0 - $(imbalance 105)
1: 0 +main +MPI_Recv 30 recv:0:0 - +work 60 - +MPI_Send send:2:0 - $(imbalance 150)
2: 0 +main +MPI_Recv 60 recv:1:0 - +work 90 - $(imbalance 105)
END
    equals "$(found '[.findings[] | .cause.function, .cause.shape, .gain.seconds] | @csv')" \
        '"work","turns",0.06,"chem","steady",0.03'
}

@test "workers that a master serves one at a time take turns" {
    scripted <<END
0: 0 +main +MPI_Send send:1:0 - +MPI_Recv 30 recv:1:0 - +MPI_Send send:2:0 - +MPI_Recv 60 recv:2:0 -
0: +MPI_Send send:3:0 - +MPI_Recv 90 recv:3:0 - +MPI_Send send:1:0 - +MPI_Send send:2:0 - -
1: 0 +main +MPI_Recv recv:0:0 - +work 30 - +MPI_Send send:0:0 - +MPI_Recv 90 recv:0:0 - -
2: 0 +main +MPI_Recv 30 recv:0:0 - +work 60 - +MPI_Send send:0:0 - +MPI_Recv 90 recv:0:0 - -
3: 0 +main +MPI_Recv 60 recv:0:0 - +work 90 - +MPI_Send send:0:0 - -
END
    equals "$(first cause.text)" "work() at app.c:1 runs in turns instead of side by side, on ranks 1-3."
    equals "$(first gain.text)" "Breaking the chain would save up to 67%."
}

@test "the gaps between a rank's calls do not show where it would do a root's work" {
    scripted <<'END'
0: 0 +main 300 +MPI_Send send:1:0 - 301 +MPI_Send send:2:0 - 600 +MPI_Send send:1:0 - 601 +MPI_Send send:2:0 - -
1: 0 +main +MPI_Recv 300 recv:0:0 - +MPI_Recv 600 recv:0:0 - 601 -
2: 0 +main +MPI_Recv 301 recv:0:0 - +MPI_Recv 601 recv:0:0 - 602 -
END
    equals "$(first gain.text)" "Balancing it would save about 66% of the steps' time."
}

@test "work that most ranks have is shared with those that wait for it" {
    in_steps "40 40 40 0" | scripted --phase main
    equals "$(first cause.text)" "work() at app.c:1 takes time only on ranks 0-2."
    equals "$(first gain.seconds)" 0.01
}

@test "a slight difference is no cause, though its gain is given" {
    in_steps "100 100 100 100 100 100 100 109" | scripted
    equals "$(found '.findings[0] | has("cause")')" false
    equals "$(first gain.text)" "Balancing all the work in work() would save about 7.2%."
}

@test "a wait's own call is never its cause" {
    scripted <<'END'
0: 0 +main +MPI_Sendrecv send:1:0 50 recv:1:0 - +MPI_Sendrecv send:1:0 51 recv:1:0 - -
1: 0 +main +MPI_Sendrecv send:0:0 1 recv:0:0 - +MPI_Sendrecv send:0:0 51 recv:0:0 - -
END
    equals "$(found '[.findings[] | .metric, has("cause"), .also[].metric] | @csv')" '"mpi_point2point",false,"mpi_latesender"'
    contains "$(first advice)" "this takes far too long"
}

@test "a function's own code is balanced without its callees" {
    scripted --what-if balance=main:self --what-if speedup=main:self:2 --what-if balance=main <<END
0: 0 +main 60 ${ALLREDUCE/END/60} +late 70 - ${ALLREDUCE/END/100} -
1: 0 +main 20 ${ALLREDUCE/END/60} +late 100 - ${ALLREDUCE/END/100} -
END
    equals "$(found '[.predictions[].wall_time] | @csv')" 0.08,0.07,0.065
    equals "$(found '.predictions[1].what_if')" speedup=main:self:2
}

@test "work inside and outside parallel regions is balanced apart" {
    for rank in 0 1; do
        end=$((40 + 40 * rank))
        echo "$rank: 0 +main +step 20 fork team:01 +omp:parallel $end +omp:implicit - - team-end:01 join -"
        echo "${ALLREDUCE/END/80} -"
        echo "$rank.1: 20 team:01 +omp:parallel $end +omp:implicit - - team-end:01"
    done | scripted --what-if balance=step
    equals "$(found '.predictions[0].wall_time')" 0.06
}

@test "many small messages are one finding for both ends, with their number and size" {
    {
        echo "0: 0 +main +trade"
        for i in {1..500}; do echo "+MPI_Send send:1:0 $((i * 8 / 100)).$(printf %02d $((i * 8 % 100))) -"; done
        echo "- +work 100 - -"
        echo "1: 0 +main +trade"
        for i in {1..500}; do echo "+MPI_Recv $((i * 8 / 100)).$(printf %02d $((i * 8 % 100))) recv:0:0 -"; done
        echo "- +work 100 - -"
    } | scripted --phase main
    contains "$(first text)" "The run sends 500 messages, of 8 B on average."
    equals "$(found '.findings[] | [.gain.what_if, .gain.seconds] | @csv')" '"notransfer=trade",0.04'
    contains "$(first advice)" "fewer and larger"
}

@test "a run is not healthy while a sweeping change would gain 5%" {
    scripted <<'END'
0: 0 +main +work 93 - +MPI_Barrier begin 100 end:barrier:-1 - -
1: 0 +main +work 93 - +MPI_Barrier begin 100 end:barrier:-1 - -
END
    equals "$(found '[(.findings | length), .summary.healthy] | @csv')" 0,false
    equals "$(notes)" "Small losses add up: --what-if network=ideal would save 7.0%."
}

@test "a sample of many waits gives the ratio and the ranks of all" {
    mapfile -t steps < <(for _ in {1..150}; do echo "2 2 2 2 2 2 2 2 6 6"; done)
    in_steps "${steps[@]}" | scripted
    equals "$(first cause.text)" "work() at app.c:1 takes 3.0× longer on ranks 8-9."
}

@test "one early receive does not slow all later messages of a quick exchange" {
    {
        echo "0: 0 +main +MPI_Recv 1 recv:1:0 -"
        for i in {1000..1999}; do echo "2.${i}0 +MPI_Send send:1:0 - +MPI_Recv 2.${i}8 recv:1:0 -"; done
        echo "-"
        echo "1: 0 +main 2 +MPI_Send send:0:0 -"
        for i in {1000..1999}; do echo "+MPI_Recv 2.${i}4 recv:0:0 - +MPI_Send send:0:0 -"; done
        echo "-"
    } | scripted
    equals "$(found .summary.clock_violations)" 1
    between "$(found .summary.wall_time)" 0.0022 0.0033
}

@test "the moment after a team's last barrier belongs to that step, on workers too" {
    for rank in 0 1; do
        for thread in 0 1; do
            if ((thread)); then echo "$rank.1: 0"; else echo "$rank: 0 +main"; fi
            for step in 0 100 200; do
                end=$((step + 39 + 60 * rank))
                echo "$step"
                ((thread)) || echo fork
                echo "team:01 +omp:parallel $end +omp:implicit - $((end + 1)) - team-end:01"
                ((thread)) || echo "join ${ALLREDUCE/END/$((step + 100))}"
            done
            ((thread)) || echo -
        done
    done | scripted
    equals "$(first gain.seconds)" 0.09
}

@test "work in another program of the job is not said to be uneven" {
    scripted <<'END'
0: program:ocean 0 +main +step 10 - +MPI_Recv 100 recv:1:0 - -
1: program:air 0 +main +step 100 - +MPI_Send send:0:0 - -
END
    equals "$(first cause.text)" "step() at app.c:1 keeps the other program waiting, on rank 1."
    contains "$(pattern-analyzer run)" "Path: ocean + air > ocean > main > MPI_Recv"
}

@test "time in a call without records gets no advice on messages, and is not healthy" {
    scripted <<'END'
0: 0 +main +work 80 - +MPI_Probe 100 - -
1: 0 +main +work 80 - +MPI_Probe 100 - -
END
    contains "$(first advice)" "Check first whether this is waiting"
    scripted <<'END'
0: 0 +main +work 94 - +MPI_Probe 100 - -
1: 0 +main +work 100 - -
END
    equals "$(found '[(.findings | length), .summary.healthy] | @csv')" 0,false
}

@test "a task is placed in the function that creates it" {
    need_library libinstr-omp.so
    cat >app.c <<'END'
#include <unistd.h>
__attribute__((noinline)) void spawn(void)
{
#pragma omp task
    usleep(100000);
}
int main(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
    spawn();
}
END
    instr-cc -fopenmp --instr-functions=all app.c -o app
    INSTR_DIR=run ./app
    look run
    equals "$(found '.hotspots[] | select(.line == 4).function')" spawn
}

@test "two flaws before one call are both named, with the gain of fixing both" {
    scripted <<END
0: 0 +main +chem 10 - +rad 20 - ${ALLREDUCE/END/50} -
1: 0 +main +chem 40 - +rad 50 - ${ALLREDUCE/END/50} -
2: 0 +main +chem 10 - +rad 47 - ${ALLREDUCE/END/50} -
END
    equals "$(first cause.text)" "chem() at app.c:1 takes 4.0× longer on rank 1. Also uneven: rad() at app.c:1, slowest on rank 2."
    equals "$(found '.findings[0].gain | [.what_if, .seconds] | @csv')" '"balance=main",0.011'
}

@test "a thread that keeps retaking a lock starves the others, which is a finding" {
    {
        echo "0: 0 +main fork team:01 +omp:parallel"
        for i in {1..10}; do echo "+omp:critical acquire:0:$i +update $((10 * i)) - release:0:$i -"; done
        echo "+omp:critical acquire:0:11 release:0:11 - +omp:implicit - - team-end:01 join -"
        echo "0.1: 0 team:01 +omp:parallel +omp:critical 100 acquire:0:12 release:0:12 - +omp:implicit - - team-end:01"
    } | scripted
    equals "$(first cause.text)" "update() at app.c:1 runs while the lock is held, on thread 0."
    equals "$(first gain.text)" "Avoiding it could save about 50%."
}

@test "tasks that are never ready at once are a finding, whichever thread runs them" {
    scripted <<'END'
0: 0 +main fork team:01 +omp:parallel +omp:implicit switch:01:1 +omp:task +work 50 - - complete:01:1
   switch:01:0 100 - - team-end:01 join -
0.1: 0 team:01 +omp:parallel +omp:implicit 50 switch:01:2 +omp:task +work 100 - - complete:01:2
   switch:01:0 - - team-end:01
END
    equals "$(first gain.text)" "Avoiding it could save about 50%."
    contains "$(first advice)" "Have more tasks ready at once"
}

@test "a pool that waits for its producer is a finding, and a thread that has nothing to do is none" {
    need_library libinstr-pthread.so
    cat >app.c <<'END'
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t filled = PTHREAD_COND_INITIALIZER;
static int items, each;
__attribute__((noinline)) void produce(void) { usleep(50000); }
static void *consume(void *unused)
{
    for (int taken = 0; taken < 6; taken++) {
        pthread_mutex_lock(&mutex);
        while (items == taken)
            pthread_cond_wait(&filled, &mutex);
        pthread_mutex_unlock(&mutex);
        if (each)
            usleep(each);
    }
    return unused;
}
int main(int argc, char **argv)
{
    pthread_t thread;
    each = atoi(argv[argc - 1]);
    pthread_create(&thread, NULL, consume, NULL);
    for (int i = 0; i < 6; i++) {
        produce();
        pthread_mutex_lock(&mutex);
        items++;
        pthread_cond_signal(&filled);
        pthread_mutex_unlock(&mutex);
    }
    return pthread_join(thread, NULL);
}
END
    instr-cc --instr-functions=all -pthread app.c -o app
    INSTR_DIR=pool ./app 10000
    look pool
    timing_near "$(found '[.findings[].gain | select(.what_if == "speedup=produce:2").seconds] | add // 0')" 0.15 30
    INSTR_DIR=sleeper ./app 0
    look sleeper
    timing_near "$(found '[.findings[] | select(.title == "Wait on Condition")] | length')" 0
}

@test "sleep between polls, and MPI or OpenMP that was left out, are warnings" {
    scripted <<'END'
0: cores:100:25:0:0 0 +main +work 25 - +MPI_Irecv post:1 - +await 100 polls:1000:1 +MPI_Test - +MPI_Test irecv:1:0:1 - - -
1: cores:100:100:0:1 0 +main +work 100 - +MPI_Send send:0:0 - -
END
    contains "$(notes)" "await() at app.c:1 seems to sleep between its polls, for up to 74% of the run, on rank 0."
    equals "$(found .summary.healthy)" false

    need_library libinstr-pthread.so
    printf 'int main(void) {\n#pragma omp parallel num_threads(2)\n__asm__("");\n}\n' >app.c
    instr-cc -fopenmp --instr-omp=none --instr-mpi=none app.c -o app
    OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=2 INSTR_DIR=alone ./app
    look alone
    contains "$(notes)" "Not recorded: the OpenMP constructs"
    contains "$(notes)" "Not recorded: MPI, although"
}
