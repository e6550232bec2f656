# Names and call paths in findings: short, demangled, and no two alike.
load ../helpers
load ../analyzer/analyzer

# late WORK...: rank 0 waits 100 ms for rank 1 within each list of regions to enter.
late() {
    local rank time calls leave
    for rank in 0 1; do
        time=0
        echo "$rank: 0 +main"
        for calls; do
            leave=$(grep -o '+' <<<"$calls" | tr '+\n' '- ')
            if ((rank == 0)); then
                echo "0: $time $calls +MPI_Recv $((time += 100)) recv:1:0 - $leave"
            else
                echo "1: $time $calls +work $((time += 100)) - +MPI_Send send:0:0 - $leave"
            fi
        done
        echo "$rank: $time -"
    done | scripted
    instr report result.cubex >report.txt
}

lines() {
    sed -n "s/^ *$1: //p" report.txt | sort
}

@test "overloads are told apart, and each spelling serves a what-if" {
    late +_ZN3fem5solveEi +_ZN3fem5solveEd +__physics_MOD_step
    equals "$(lines Path)" "main > fem::solve(double) > MPI_Recv
main > fem::solve(int) > MPI_Recv
main > physics::step > MPI_Recv"
    contains "$(found '.findings[].text')" "in fem::solve(int) at"
    contains "$(found '.findings[].text')" "in physics::step() at"

    found '.findings[].gain.what_if' >suggested
    contains "$(cat suggested)" "fem::solve(int)"
    while read -r change; do
        pattern-analyzer run --what-if "$change" -o again.cubex
    done <suggested
    look run --what-if 'speedup=fem::solve(int):inf' --what-if speedup=fem::solve:inf
    equals "$(found '[.predictions[].seconds * 1000 | round] | join(" ")')" "100 200"
}

@test "another tool's mangled names are demangled for people, and kept for scripts" {
    need_shared
    look "$SHARED/traces/mpi-tags" --what-if speedup=sleep:2 --what-if speedup=_Z5sleepd:2 \
        --what-if 'speedup=sleep(double):2'
    equals "$(found '[.predictions[].seconds] | unique | length')" 1
    equals "$(found '.hotspots[0].function')" _Z5sleepd
    contains "$(found '.hotspots[0].text')" "in sleep() at main.cpp:6"
    instr report result.cubex >report.txt
    contains "$(cat report.txt)" "latesender(int, int)"
    equals "$(grep -c _Z report.txt)" 0
}

@test "paths that differ only in their hidden part show it" {
    late "+init +x +a +b +c +d +e" "+step +x +a +b +c +d +e"
    equals "$(lines Path)" "... > init > ... > a > b > c > d > e > MPI_Recv
... > step > ... > a > b > c > d > e > MPI_Recv"
    equals "$(lines Via)" "... > init > ... > a > b > c > d > e > work
... > step > ... > a > b > c > d > e > work"
}

@test "paths that differ only in a call's line, or in the depth of a recursion, show that" {
    late "line:10 +halo" "line:20 +halo"
    equals "$(lines Path)" "main > halo at app.c:10 > MPI_Recv
main > halo at app.c:20 > MPI_Recv"
    late "+r +r +r +r +r +r" "+r +r +r +r +r +r +r"
    equals "$(lines Path | uniq | wc -l)" 2
}

@test "a what-if on a throttled function says so, and what to do" {
    echo "0: throttled:_Z3hoti 0 +main +_Z3hoti 1 - 100 -" | scripted
    for region in hot 'main;hot' 'hot@7' 'hot(int)'; do
        run -1 pattern-analyzer run --what-if "speedup=$region:2"
        contains "$output" "'hot' was throttled"
        contains "$output" "INSTR_THROTTLE=off"
    done
    run -1 pattern-analyzer run --what-if speedup=cold:2
    contains "$output" "no region 'cold' was entered"
}

@test "a what-if on a function that a filter may have left out says so" {
    echo 'void hot(void) {} int main(void) { hot(); }' >app.c
    instr-cc --instr-functions=all app.c -o app
    printf 'SCOREP_REGION_NAMES_BEGIN\nEXCLUDE hot\nSCOREP_REGION_NAMES_END\n' >app.filter
    INSTR_FILTER=app.filter INSTR_DIR=run ./app
    run -1 pattern-analyzer run --what-if speedup=hot:2
    contains "$output" "If the run's INSTR_FILTER left it out"
}
