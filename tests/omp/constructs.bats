load omp

visits_by_path() {
    awk -F, '$1 == "visits" && sub(/^.*main;/, "", $2) { sum[$2] += $5 }
        END { for (path in sum) print path, sum[path] }' "$1/values.csv" | sort
}

@test "OMPT and the rewriter give the same call tree and visits" {
    for way in ompt rewritten gcc; do
        record $way constructs.c
        equals "$(cat $way.out)" 23
        visits_by_path $way >$way.tree
    done
    diff ompt.tree rewritten.tree
    diff ompt.tree gcc.tree

    # shellcheck disable=SC2016 # the name holds a dollar sign
    local region='loops;!$omp parallel @constructs.c:25' loop='!$omp for @constructs.c:27'
    grep -Fx "$region;$loop;!\$omp implicit barrier @constructs.c:27 2" ompt.tree
    grep -Fx "$region;orphan;!\$omp for @constructs.c:14;work 4" ompt.tree
    grep -Fx "$region;work 2" ompt.tree
}

@test "a lock's acquisitions are numbered without gaps, and each is released" {
    for way in ompt gcc; do
        record $way constructs.c
        equals "$(records $way THREAD_ACQUIRE_LOCK) $(records $way THREAD_RELEASE_LOCK)" "6 6"
        run -0 otf2-print $way/trace.otf2
        equals "$(grep -c 'THREAD_RELEASE_LOCK.*Order: 1$' <<<"$output")" 3
        equals "$(grep -c 'THREAD_RELEASE_LOCK.*Order: 2$' <<<"$output")" 3
    done
}

@test "serial time between and after teams is idle time, not barrier time" {
    for way in ompt gcc; do
        record $way serial-tail.c
        timing_near "$(total $way/values.csv omp_idle_threads 'serial$' 0 1)" 0.6
        timing_near "$(total $way/values.csv omp_ibarrier '' 0 1)" 0.2 20
        # Thread 3 is the slow one, so the numbers are those of omp_get_thread_num.
        between "$(total_or_zero $way/values.csv omp_ibarrier_wait '' 0 3)" 0 0.02
    done
}

@test "a crash in serial code does not stretch the workers' last barrier" {
    instr-cc --instr-compiler=clang -O2 -fopenmp "$BATS_TEST_DIRNAME/serial-tail.c" -o app
    ulimit -c 0
    INSTR_DIR=crashed run -134 ./app abort
    instr recover crashed
    analyse crashed
    timing_near "$(total crashed/values.csv omp_ibarrier '' 0 1)" 0.2 20
}

@test "profile mode continues the forking path on the workers" {
    for compiler in clang gcc; do
        instr-cc --instr-compiler=$compiler --instr-functions=all -O2 -fopenmp \
            "$BATS_TEST_DIRNAME/constructs.c" -o app
        INSTR_MODE=profile INSTR_DIR=$compiler ./app
        instr dump $compiler/profile.cubex --csv >values.csv
        equals "$(total values.csv visits 'main;loops;.*parallel.*;orphan;.*;work$' 0 1)" 2
    done
}

@test "a program's leak checker finds nothing of ours" {
    instr-cc --instr-compiler=gcc -fsanitize=address -fopenmp "$BATS_TEST_DIRNAME/constructs.c" -o app
    equals "$(INSTR_DIR=run ./app)" 23
    valid_trace run
}

@test "a library that was not rewritten is named in a note, unless libgomp runs it" {
    gcc -fopenmp -shared -fPIC -Dmain=other_main "$BATS_TEST_DIRNAME/tasks.c" -o libplain.so
    for compiler in clang gcc; do
        instr-cc --instr-compiler=$compiler --instr-omp=rewrite -fopenmp "$BATS_TEST_DIRNAME/constructs.c" \
            -Wl,--no-as-needed "$PWD/libplain.so" -o app
        INSTR_DIR=$compiler ./app
        analyse $compiler
    done
    equals "$(grep -o '[^ ]* uses OpenMP' clang/findings.txt)" "libplain.so uses OpenMP"
    refute grep 'uses OpenMP' gcc/findings.txt
}

@test "teams that change their size list their own threads, and libomp's are defined only at first" {
    for way in clang:ompt clang:rewrite gcc:rewrite; do
        instr-cc --instr-compiler=${way%:*} --instr-omp=${way#*:} -O2 -fopenmp "$BATS_TEST_DIRNAME/resizes.c" -o app
        for masters in 1 2; do
            INSTR_DIR=run run -143 ./app $masters
            [[ $way == gcc* || $masters == 2 ]] || between "$(wc -c <run/processes/0/journal)" 1000 8000
            instr recover --quiet run
            equals "$(strangers run)" "0 of $((800 * masters))"
            rm -r run
        done
    done
}
