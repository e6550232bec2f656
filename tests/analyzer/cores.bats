# The finding that a run was short of cores, on traces with exact times.
load ../helpers
load analyzer

# even RANKS FACTS: each rank computes for 1 s. In FACTS, @ stands for the rank.
even() {
    local rank
    for ((rank = 0; rank < $1; rank++)); do
        echo "$rank: 0 +main +work 1000 - +MPI_Barrier begin end:barrier:-1 - - ${2//@/$rank}"
    done | scripted
}

# team FACTS: two threads on core 0 compute for 1 s.
team() {
    scripted <<END
0: 0 +main fork team:01 +omp:parallel 1000 +omp:implicit - - team-end:01 join -
   cores:1000:500:500:0 $1
0.1: 0 team:01 +omp:parallel 1000 +omp:implicit - - team-end:01 cores:1000:500:500:0
END
}

cores() {
    found ".findings[] | select(.metric == \"core_wait\") | $1"
}

no_finding_of_cores() {
    equals "$(found '[.findings[] | select(.metric == "core_wait")] | length')" 0
}

@test "ranks that are pinned to one core get the option of their launcher" {
    even 2 'cores:1000:500:500:3 placed:500:8:0:openmpi'
    equals "$(ms core_wait '' 1)" 500
    equals "$(ms processor_time)" 1000
    equals "$(cores .text)" "50% of the time is Wait for a Core on all ranks."
    contains "$(cores .cause.text)" "Pinning confines ranks 0-1 to core 3 of "
    near "$(cores .gain.seconds)" 0.5
    contains "$(cores .advice)" "mpirun --map-by slot:PE=1 --bind-to core"
    equals "$(member cores '.processes[1].threads[0].affinity')" 3

    team placed:1000:8:0:mpich
    contains "$(cores .advice)" "mpiexec -bind-to core:2"
    team placed:1000:8:0:slurm
    contains "$(cores .advice)" "srun --cpus-per-task=2 --cpu-bind=cores"
    team placed:1000:8:0:KMP_AFFINITY
    contains "$(cores .advice)" "Replace KMP_AFFINITY by OMP_PLACES=cores"
}

@test "more threads than the host has cores are not cured by pinning" {
    even 4 'cores:1000:500:500:0-1 placed:500:2:0:slurm'
    contains "$(cores .cause.text)" "has 2 cores for ranks 0-3."
    contains "$(cores .advice)" "more nodes: \`srun --ntasks-per-node=2 --cpus-per-task=1"
    team placed:1000:1:0:openmpi
    equals "$(cores .advice)" "Start fewer threads, as with OMP_NUM_THREADS=1, or use a host with more cores."
}

@test "threads that the trace does not show, a quota, and other processes are told apart" {
    even 2 'cores:1000:250:750:@ placed:1000:8:0:openmpi'
    contains "$(cores .cause.text)" "about 4 threads of rank 0 to core 0"
    contains "$(cores .advice)" "PE=4"
    even 2 'cores:1000:500:500:0-7 placed:500:8:1000:openmpi'
    contains "$(cores .cause.text)" "A CPU quota allows the time of 1 core for ranks 0-1"
    even 2 'cores:1000:500:500:@ placed:500:8:4000:openmpi'
    contains "$(cores .cause.text)" "Something else probably used the cores"
}

@test "the gain ends where another rank's work is the limit" {
    scripted <<'END'
0: 0 +main +work 1000 - +MPI_Barrier begin end:barrier:-1 - - cores:1000:500:500:0
1: 0 +main +work 800 - +MPI_Barrier begin 1000 end:barrier:-1 - - cores:1000:1000:0:1
END
    near "$(cores .gain.seconds)" 0.2
    equals "$(cores '.ranks | tojson')" '[0]'
}

@test "calls that stall for time slices are not blamed on their messages" {
    scripted <<'END'
0: 0 +main +MPI_Sendrecv send:1:0 1000 recv:1:0 - - cores:1000:500:500:0 placed:500:2:0:mpich
1: 0 +main +MPI_Sendrecv send:0:0 1000 recv:0:0 - - cores:1000:500:500:0 placed:500:2:0:mpich
END
    equals "$(found '[.findings[].metric] | join(" ")')" core_wait
    between "$(cores .gain.seconds)" 0.99 1
}

@test "ranks that take turns, and yield the core while they wait, lose nothing by sharing it" {
    scripted <<'END'
0: 0 +main +work 500 - +MPI_Send send:1:0 - +MPI_Recv 1000 recv:1:0 - - cores:1000:500:500:0
1: 0 +main +MPI_Recv 500 recv:0:0 - +work 1000 - +MPI_Send send:0:0 - - cores:1000:500:500:0
END
    no_finding_of_cores
    equals "$(found '.findings[0].metric')" mpi_latesender
}

@test "threads that would queue for a lock anyway lose nothing by starting late" {
    scripted <<'END'
0: 0 +main fork team:01 +omp:parallel +omp:critical acquire:1:1 +work 499 - release:1:1 -
   +omp:implicit 1000 - - team-end:01 join - cores:1000:500:0:0
0.1: 500 team:01 +omp:parallel +omp:critical acquire:1:2 +work 1000 - release:1:2 -
   +omp:implicit - - team-end:01 cores:1000:500:500:0
END
    no_finding_of_cores
}

@test "work that mostly sleeps, and a small wait, give no finding" {
    even 4 'cores:1000:50:250:0-1 placed:50:2:0:mpich'
    no_finding_of_cores
    even 2 'cores:1000:920:80:@ placed:920:2:0:mpich'
    no_finding_of_cores
}

@test "a trace without these figures has neither metric" {
    even 2 ''
    refute grep -Eq '^(core_wait|processor_time)' values.csv
    tar -tf result.cubex >members
    refute grep -q cores members
}
