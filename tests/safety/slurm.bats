# Jobs under a real Slurm, with one node on the loopback interface.
load safety

setup_file() {
    local command
    for command in slurmctld slurmd srun; do
        PATH=$PATH:/usr/sbin need_command $command
    done
    need_library libinstr-mpi-mpich.so
    build_steps --instr-mpi=mpich
    cd "$BATS_FILE_TMPDIR" || return
    mkdir state spool
    local port=$((20000 + $$ % 10000)) host
    host=$(hostname -s)
    cat >slurm.conf <<END
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=$port
SlurmdPort=$((port + 10000))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthType=auth/none
CredType=cred/none
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldPidFile=$PWD/controller.pid
SlurmdPidFile=$PWD/node.pid
ProctrackType=proctrack/linuxproc
MpiDefault=pmi2
MailProg=/bin/true
KillWait=2
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
NodeName=$host NodeAddr=127.0.0.1 CPUs=16
PartitionName=all Nodes=ALL Default=YES
END
    export SLURM_CONF=$PWD/slurm.conf PATH=$PWD:$PATH:/usr/sbin INSTR_BUFFER=memory INSTR_DIR=run
    slurmctld -D >controller.log 2>&1 3>&- &
    echo $! >daemons
    slurmd -D >node.log 2>&1 3>&- &
    echo $! >>daemons
    timeout 30 srun -n 1 true 3>&- || {
        xargs kill -KILL <daemons
        skip "Slurm does not start here: $(tail -n 1 node.log)"
    }

    # Slurm looks at time limits every 30 s, so this job runs beside the other tests.
    mkdir limited
    cd limited || return
    sbatch --parsable -n 2 -t 1 --wrap 'srun steps run' >id
    await ready
    scontrol update job "$(cat id)" EndTime=now+2seconds
}

teardown_file() {
    [ -e "$BATS_FILE_TMPDIR/daemons" ] || return 0
    timeout 5 scancel -u "$(id -un)" || true
    # After SIGTERM they would save their state while Bats removes it.
    xargs kill -KILL <"$BATS_FILE_TMPDIR/daemons" || true
}

await_end() {
    local tries
    for ((tries = 0; tries < 600; tries++)); do
        [ -n "$(squeue -h -j "$(cat id)" 2>/dev/null)" ] || return 0
        sleep 0.2
    done
    stop_test "the job never ended"
}

submit() {
    sbatch --parsable -n 2 --wrap "srun -K steps $1" >id
    await ready
}

@test "a job that ends by itself is whole" {
    touch stop
    submit run
    await_end
    contains "$(cat slurm-*.out)" "wrote run/trace.otf2"
    analyse run
    keeps_all_but run 0
    refute grep -qi partial run/findings.txt
}

@test "scancel loses nothing" {
    submit run
    scancel "$(cat id)"
    await_end
    run -0 pattern-analyzer run
    contains "$(flat "$output")" "ended by signal 15"
    keeps_all_but run 0
}

@test "a deadlocked job is explained after SIGKILL of all its processes, the keepers too" {
    submit hang
    sleep 2.2
    keepers run | required keepers | xargs kill -KILL
    scancel -s KILL "$(cat id).0"
    await_end
    run -0 pattern-analyzer run
    contains "$(flat "$output")" "Deadlock: rank 0 waited for rank 1"
    keeps_all_but run 0
}

@test "after MPI_Abort every rank has its events" {
    submit abort
    await_end
    run -0 pattern-analyzer run
    contains "$(flat "$output")" "Rank 0 ended first: it aborted the job with code 3"
    keeps_all_but run 0
    between "$(total dump.csv time 'hang;MPI_Recv$' 1)" 0.4 30
}

@test "a time limit loses nothing" {
    cd "$BATS_FILE_TMPDIR/limited"
    await_end
    contains "$(cat slurm-*.out)" "TIME LIMIT"
    pattern-analyzer run
    valid_trace run
    keeps_all_but run 0
}
