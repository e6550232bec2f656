load omp

@test "ThreadSanitizer finds no race in the OpenMP adapter, either way" {
    [ -n "$LIBOMP" ] || skip "this build has no OMPT"
    local flags source way
    read -ra flags <<<"$OMPT_CFLAGS"
    gcc -c "${flags[@]}" "$BATS_TEST_DIRNAME/ordering.c"
    build_with_thread_sanitizer -r "${flags[@]}" -Dompt_start_tool=inner_start_tool \
        "$SRCDIR"/wrappers/{omp,support}/*.c ordering.o -o sanitized.o
    TSAN_OPTIONS+=" ignore_noninstrumented_modules=1"

    for source in constructs tasks; do
        cp "$BATS_TEST_DIRNAME/$source.c" ompt.c
        instr rewrite ompt.c -o rewritten.c
        for way in ompt rewritten; do
            "$CLANG" -O1 -fopenmp -c $way.c
            gcc -fsanitize=thread $way.o sanitized.o "$LIBOMP" -lm -o app
            if [ $way = ompt ]; then unset IS_REWRITTEN; else export IS_REWRITTEN=1; fi
            INSTR_DIR=$source-$way INSTR_BUFFER=memory setarch -R ./app untied
            instr recover $source-$way
        done
    done
    for way in ompt rewritten; do
        equals "$(records constructs-$way THREAD_TEAM_BEGIN)" 13
        equals "$(records tasks-$way THREAD_TASK_CREATE)" 3192
    done
}
