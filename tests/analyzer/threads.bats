# Teams, tasks, locks and POSIX threads, on traces with exact times.
load ../helpers
load analyzer

@test "every thread accounts for the whole run, whatever the size of its teams" {
    scripted <<'END'
0: 0 +main 10 fork team:012 11 +omp:parallel 20 +omp:implicit 50 - - team-end:012 52 join
   +small 60 fork team:01 +omp:parallel +omp:implicit 90 - - team-end:01 join - 100 -
0.1: 12 team:012 13 +omp:parallel 50 +omp:implicit - - team-end:012
   60 team:01 +omp:parallel 90 +omp:implicit - - team-end:01
0.2: 14 team:012 +omp:parallel 40 +omp:implicit 50 - - team-end:012
END
    for thread in 0 1 2; do
        equals "$(ms time '' 0 "$thread")" 100
    done
    equals "$(ms omp_fork)" 8
    equals "$(ms omp_management)" 14
    equals "$(ms omp_ibarrier_wait '^main;omp:parallel')" 40
    equals "$(ms omp_ibarrier_wait small 0 0)" 30
    equals "$(ms omp_limited_parallelism 'small;omp:parallel$' 0 2)" 30
    equals "$(ms omp_idle_threads '' 0 1)" 28
}

@test "an inner team continues the path of a worker with a higher number" {
    scripted <<'END'
0: 0 +main fork team:02 +omp:parallel +omp:implicit 80 - - team-end:02 join -
0.1: 10 team:21 +omp:parallel2 +work 70 - +omp:implicit - - team-end:21
0.2: 0 team:02 +omp:parallel +inner 10 fork team:21 +omp:parallel2 30 +omp:implicit 70 - -
   team-end:21 join - 80 +omp:implicit - - team-end:02
END
    equals "$(ms time '^main;omp:parallel;inner;omp:parallel2;work$' 0 1)" 60
    equals "$(ms omp_ibarrier_wait 'parallel2' 0 2)" 40
    equals "$(ms omp_limited_parallelism '^main;omp:parallel$' 0 1)" 20
    equals "$(ms critical_path 'work$' 0 1)" 60
}

@test "running tasks in a barrier is not waiting, and waiting for the last task is" {
    scripted <<'END'
0: 0 +main fork team:01 +omp:parallel 10 +omp:implicit switch:01:1 +omp:task 30 - complete:01:1
   switch:01:0 100 - - team-end:01 join -
0.1: 0 team:01 +omp:parallel +omp:implicit 10 switch:01:2 +omp:task 100 - complete:01:2
   switch:01:0 - - team-end:01
END
    equals "$(ms omp_ibarrier_wait '' 0 0)" 70
    equals "$(ms omp_ibarrier_wait '' 0 1)" 10
    equals "$(ms comp '^main;omp:parallel;omp:task$')" 110
}

@test "recursive tasks keep the tree flat, and a suspended task takes no time" {
    scripted <<'END'
0: 0 +main fork team:0 +omp:parallel +omp:taskwait
   switch:0:1 +omp:task +fib 10 +omp:taskwait
   switch:0:2 +omp:task +fib 20 +omp:taskwait
   switch:0:3 +omp:task +fib 50 - - complete:0:3
   switch:0:2 - - - complete:0:2
   switch:0:1 - 55 switch:0:0 60 switch:0:1 65 - - complete:0:1
   switch:0:0 - - team-end:0 join -
END
    equals "$(total values.csv visits '^main;omp:parallel;omp:task;fib$')" 3
    equals "$(ms time 'fib$')" 60
    equals "$(ms omp_taskwait '^main;omp:parallel;omp:taskwait$')" 5
    equals "$(found .summary.partial)" false
}

@test "contention ends at the own acquisition, and is charged to what the holder did" {
    scripted <<'END'
0: 0 +main fork team:01 +omp:parallel +omp:critical acquire:0:1 +update 40 - 42 release:0:1 -
   +omp:implicit 50 - - team-end:01 join -
0.1: 0 team:01 +omp:parallel 10 +omp:critical 41 acquire:0:2 50 release:0:2 - +omp:implicit - -
   team-end:01
END
    equals "$(ms omp_lock_contention_critical '' 0 1)" 31
    contains "$(found '.findings[].cause.text | values')" "update() at app.c:1 runs while the lock is held"
}

@test "POSIX threads continue their creator's path, and the critical path follows the join" {
    scripted <<'END'
0: 0 +main +spawn 5 +pthread_create create:1 6 - - 20 +pthread_join 101 joined:1 - 110 -
0.1: 7 thread:1 +work 100 - thread-end:1
END
    equals "$(ms time '^main;spawn;work$' 0 1)" 93
    equals "$(ms pthread_join_wait)" 80
    equals "$(ms critical_path 'work$')" 93
    equals "$(ms delay_join 'work$' 0 1)" 80
    equals "$(ms_or_zero omp_idle_threads)" 0
}

@test "what a worker runs before it joins its team is not idle time too" {
    scripted <<'END'
0: 0 +main 10 fork team:01 +omp:parallel +omp:implicit 50 - - team-end:01 join -
0.1: 10 +construct 40 - team:01 +omp:parallel 50 +omp:implicit - - team-end:01
END
    equals "$(ms time '' 0 1)" 50
    equals "$(ms_or_zero omp_limited_parallelism)" 0
}

@test "a thread that idles until a task is created waits for the creator" {
    scripted --what-if speedup=produce:2 <<'END'
0: 0 +main fork team:01 +omp:parallel +produce 80 - spawn:01:1 +omp:implicit 100 - - team-end:01 join -
0.1: 0 team:01 +omp:parallel +omp:implicit 80 switch:01:1 +omp:task 100 - complete:01:1 switch:01:0 - -
   team-end:01
END
    equals "$(ms omp_ibarrier_wait '' 0 1)" 80
    equals "$(ms critical_path 'produce$' 0 0)" 80
    equals "$(ms critical_path 'omp:task$' 0 1)" 20
    equals "$(ms delay 'produce$' 0 0)" 80
    equals "$(ms_or_zero delay_unexplained)" 0
    equals "$(found '.predictions[0].wall_time')" 0.06
}

@test "a chain of tasks is followed from thread to thread, and through a taskwait" {
    scripted --what-if speedup=work:2 <<'END'
0: 0 +main fork team:012 +omp:parallel +omp:taskwait 100 - +omp:implicit - - team-end:012 join -
0.1: 0 team:012 +omp:parallel +omp:implicit switch:012:1 +omp:task +work 50 - - complete:012:1 switch:012:0
   100 - - team-end:012
0.2: 0 team:012 +omp:parallel +omp:implicit 50 switch:012:2 +omp:task +work 100 - - complete:012:2
   switch:012:0 - - team-end:012
END
    equals "$(ms omp_task_wait '' 0 0)" 100
    equals "$(ms critical_path 'work$')" 100
    equals "$(found '.predictions[0].wall_time')" 0.05
    contains "$(notes)" "With tasks they are rough"
}

@test "a queue for a critical section is one finding with the barrier wait that follows from it" {
    scripted <<'END'
0: 0 +main fork team:012 +omp:parallel +omp:critical acquire:0:1 +update 30 - release:0:1 -
   +omp:implicit 95 - - team-end:012 join -
0.1: 0 team:012 +omp:parallel +omp:critical 30 acquire:0:2 +update 60 - release:0:2 - +omp:implicit 95 - -
   team-end:012
0.2: 0 team:012 +omp:parallel +omp:critical 60 acquire:0:3 +update 95 - release:0:3 - +omp:implicit - -
   team-end:012
END
    equals "$(found '.findings[] | [.metric, .also[].metric] | join(" ")')" "omp_lock_contention_critical omp_ibarrier_wait"
}

@test "a thread that is slow on every rank is named" {
    for rank in 0 1; do
        echo "$rank: 0 +main fork team:01 +omp:parallel +work 20 - +omp:implicit 80 - - team-end:01 join -"
        echo "$rank.1: 0 team:01 +omp:parallel +work 80 - +omp:implicit - - team-end:01"
    done | scripted
    equals "$(found '.findings[0].cause.text')" "work() at app.c:1 takes 4.0× longer on all ranks, thread 1."
    refute grep -q schedule <(found '.findings[0].advice')
}

@test "a thread that runs through MPI_Init or MPI_Finalize counts for the time between them" {
    scripted <<'END'
0: 0 +main +pthread_create create:1 - +pthread_create create:2 - +MPI_Init 20 - +work 80 -
   +MPI_Finalize 100 - -
0.1: 0 thread:1 +work 100 - thread-end:1
0.2: 0 thread:2 +work 35 - thread-end:2
END
    equals "$(found '.efficiencies[0].value')" 0.75
}

@test "time in a POSIX barrier is a finding, and sleeping on a condition is none" {
    scripted <<'END'
0: 0 +main +pthread_create create:1 - +pthread_create create:2 - +work 20 - +pthread_barrier_wait 110 - -
0.1: 0 thread:1 +work 110 - +pthread_barrier_wait - thread-end:1
0.2: 0 thread:2 +pthread_cond_wait 110 - thread-end:2
END
    equals "$(found '.findings[].text')" \
        "27% of the time is Barrier Time in pthread_barrier_wait in main() at app.c:1, thread 0."
    equals "$(found '.findings[0].gain.seconds')" 0.03
}

@test "setting a device up is a part of its calls, with no advice to overlap it" {
    scripted <<END
0: 0 +main +cuDevicePrimaryCtxRetain 100 - +cuModuleLoadData 110 - +cudaMallocHost 120 -
0: +hipFree 130 - +clBuildProgram 140 - +acc_init@a.c:1 150 - +cuMemHostRegister_v2 160 -
0: +cudaMemcpy 161 - +cuCtxSynchronize 162 - +hipDeviceSynchronize 163 - +clFinish 164 -
0: +clEnqueueWriteBuffer 165 - +acc_wait@a.c:2 166 - +cuEventRecord 167 - -
END
    equals "$(ms accelerator_setup) $(ms accelerator_api)" "160 167"
    equals "$(found '[.findings[].metric] | unique | join(" ")')" accelerator_setup
    refute grep -i overlap findings.json
}
