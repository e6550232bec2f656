load omp

@test "std::thread becomes a location, with its mutex, condition and join waits" {
    instr-c++ -O2 -pthread "$BATS_TEST_DIRNAME/threads.cpp" -o app
    equals "$(INSTR_DIR=run ./app)" 1000001
    analyse run
    timing_near "$(total run/values.csv pthread_lock_contention_mutex_lock 'contend.*pthread_mutex_lock$' 0 1)" 0.4
    timing_near "$(total run/values.csv pthread_conditional 'await_ready.*pthread_cond_wait$' 0 1)" 0.3
    timing_near "$(total run/values.csv time 'pthread_join$' 0 0)" 0.25
    for kind in CREATE BEGIN END WAIT; do
        equals "$(records run THREAD_$kind)" 1
    done
    between "$(records run THREAD_ACQUIRE_LOCK)" 2 10
}

@test "pthread_exit, cancellation and error-checking mutexes behave as without us" {
    instr-cc -O2 -pthread "$BATS_TEST_DIRNAME/thread-ends.c" -o app
    equals "$(INSTR_DIR=run ./app | xargs)" "exited cancelled refused"
    analyse run
    equals "$(records run THREAD_END) $(records run THREAD_WAIT)" "2 2"
    equals "$(records run ENTER)" "$(records run LEAVE)"
}

@test "a thread's flops lie with its visits, below its creator, in both modes" {
    instr-cc -pthread "$BATS_TEST_DIRNAME/logging-thread.c" -o app
    INSTR_DIR=trace ./app
    analyse trace
    INSTR_MODE=profile INSTR_DIR=profile ./app
    instr dump profile --csv >profile/values.csv
    for mode in trace profile; do
        equals "$(total $mode/values.csv visits 'main;Stage;thread;work;Work$')" 1
        equals "$(total $mode/values.csv flops 'main;Stage;thread;work;Work$')" 50
    done
}
