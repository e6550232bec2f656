load omp

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# unchanged PROGRAM [ARGUMENT...]: under `instr run` it prints the same. Analyses run/.
unchanged() {
    rm -rf run
    instr run -o run -- "$@" >measured.out
    "$@" | diff - measured.out
    analyse run
    refute grep -i -e unbalanced -e partial -e 'not recorded' -e 'no fork' run/findings.txt
}

# visits PATH...: of the call paths that end so. OpenMP's nodes are given by their kind alone.
visits() {
    sed 's/!.omp //g; s/ @[^;,]*//g' "${VALUES:-run/values.csv}" >kinds.csv
    for path; do
        total kinds.csv visits "(^|;)$path\$"
    done | xargs
}

@test "each form of region, work-sharing and cancellation is recorded, below its function" {
    gcc -O2 -g -fopenmp "$BATS_TEST_DIRNAME/entries.c" -o app
    export OMP_CANCELLATION=true
    unchanged ./app
    equals "$(strangers run)" "0 of $(records run THREAD_TEAM_END)"
    instr run --mode profile -o profile -- ./app
    instr dump profile --csv >profile.csv
    for VALUES in run/values.csv profile.csv; do
        equals "$(visits 'main;combined;parallel'{,';for',';sections',';implicit barrier'})" "6 4 2 6"
        equals "$(visits 'loops;parallel;'{for,'for;implicit barrier','for;ordered;ordered sblock'})" "6 4 8"
        equals "$(visits 'loops;parallel;sections;implicit barrier')" 2
        equals "$(visits 'singles;parallel;single'{,';single sblock',';implicit barrier'})" "2 1 4"
        equals "$(visits 'old;parallel'{,';implicit barrier'} 'cancelled;parallel')" "2 4 3"
        equals "$(visits 'nested;parallel;parallel'{,';implicit barrier'})" "12 12"
    done
    VALUES=run/values.csv
    equals "$(visits 'nested;parallel;parallel;task' 'cancelled;parallel;task')" "12 1"
    between "$(visits 'nowait;parallel;single;single sblock')" 1 3
    if (($(gcc -dumpversion | cut -d. -f1) >= 9)); then
        equals "$(visits 'reductions;parallel;task' 'reductions;parallel;taskgroup;task'{loop,wait})" "5 1 1"
    fi
}

@test "a region is named by its directive's line, or without -g by its body" {
    gcc -O2 -g -fopenmp "$BATS_TEST_DIRNAME/tasks.c" -o app
    unchanged ./app untied
    equals "$(total run/values.csv visits 'main;..omp parallel @tasks.c:65;..omp untied task @tasks.c:12$')" 1596
    strip -g app
    unchanged ./app untied
    equals "$(total run/values.csv visits 'untied task @fibonacci._omp_fn.1\+0x0$')" 1596
}

@test "tasks get their data as without us, and a leak checker finds nothing" {
    g++ -O2 -g -fopenmp -fsanitize=address "$BATS_TEST_DIRNAME/task-data.cpp" -o app
    unchanged ./app
    equals "$(records run THREAD_TASK_COMPLETE)" $(($(g++ -dumpversion | cut -d. -f1) >= 11 ? 12 : 10))
}

@test "rewritten and plain objects of one program are each recorded once, and share their locks" {
    local source=$BATS_TEST_DIRNAME/half-rewritten.c
    gcc -O2 -g -fopenmp -DHALF=plain -c "$source" -o plain.o
    run -0 instr-cc --instr-compiler=gcc --instr-functions=none -O2 -fopenmp -DHALF=rewritten -DWITH_MAIN \
        "$source" plain.o -o app
    equals "$output" ""
    INSTR_DIR=run ./app
    analyse run
    equals "$(visits parallel 'parallel;'{for,single,'single;single sblock',taskgroup,task})" "22 20 20 10 20 40"
    equals "$(visits {parallel,for,single}';implicit barrier' 'critical[^;]*;critical sblock')" "22 20 20 2"
    timing_near "$(total run/values.csv omp_lock_contention_critical)" 0.1 30
}

# private_copy N: libN.so, with a renamed libgomp of its own, as in a Python wheel.
private_copy() {
    LC_ALL=C sed "s/libgomp\.so\.1/libgom$1.so.1/" "$(gcc -print-file-name=libgomp.so.1)" >"libgom$1.so.1"
    gcc -shared plugin.o "./libgom$1.so.1" -Wl,-rpath,"$PWD" -o "lib$1.so"
}

build_plugins() {
    gcc -O2 -g -fopenmp -fPIC -c "$BATS_TEST_DIRNAME/plugin.c"
    gcc -fopenmp -shared plugin.o -Wl,-z,now,-z,relro -o lib0.so
    private_copy 1
    gcc "$BATS_TEST_DIRNAME/plugin-host.c" -ldl -o host
}

@test "libraries that are loaded late keep their own copies of libgomp, and no probe finds one before" {
    build_plugins
    private_copy 2
    for binding in now lazy deep; do
        unchanged ./host $binding ./lib{0,1,2}.so
        equals "$(./host $binding ./lib2.so)" "none 22 22 22"
        equals "$(visits 'main;check;count;parallel' 'critical sblock' omp_set_nest_lock)" "18 18 9"
        equals "$(strangers run)" "0 of 18"
    done
}

@test "libomp and libgomp in one process each keep their calls" {
    [ -n "$LIBOMP" ] || skip "this build has no OMPT"
    build_plugins
    gcc -shared plugin.o "$LIBOMP" -Wl,-rpath,"$(dirname "$LIBOMP")" -o libllvm.so
    unchanged ./host lazy ./libllvm.so ./lib1.so
    equals "$(visits parallel 'critical sblock' omp_set_nest_lock)" "12 12 6"
    equals "$(strangers run)" "0 of 12"
}

@test "a library whose libgomp is in doubt is left alone, and the result says so" {
    build_plugins
    gcc "$BATS_TEST_DIRNAME/plugin-host.c" -ldl -Wl,--no-as-needed -lgomp -o host
    equals "$(instr run -o doubt -- ./host deep ./lib0.so ./lib1.so)" "runtime 22 22 22 22 22 22"
    analyse doubt
    equals "$(VALUES=doubt/values.csv visits parallel)" 6
    contains "$(tr -s '\n ' ' ' <doubt/findings.txt)" "Not recorded: the OpenMP constructs of lib1.so"
    unchanged env LD_BIND_NOW=1 ./host deep ./lib0.so ./lib1.so
    equals "$(visits parallel)" 12
}
