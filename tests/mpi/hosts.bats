# A job on two hosts: network namespaces with their own names, and clocks 1000 s apart.
load ../helpers
load mpi

setup() {
    use openmpi
    cd "$BATS_TEST_TMPDIR" || return # which a retry finds empty
    need_command ip
    unshare --net --uts --time true 2>/dev/null || skip "namespaces cannot be created here"
    near=instr-$$-near far=instr-$$-far
    ip netns add "$near" || skip "named network namespaces cannot be created here"
    ip netns add "$far"
    ip -n "$near" link add wire type veth peer name wire netns "$far"
    local host number=1
    for host in "$near" "$far"; do
        ip -n "$host" address add "192.0.2.$((number++))/24" dev wire
        ip -n "$host" link set wire up
        ip -n "$host" link set lo up
    done
}

teardown() {
    [ -z "${near:-}" ] || ip netns delete "$near" || true
    [ -z "${far:-}" ] || ip netns delete "$far" || true
}

# on_two_hosts ARGUMENT...: for mpirun, with four ranks.
on_two_hosts() {
    cat >remote <<END
#!/bin/sh
shift
exec ip netns exec $far unshare --uts --time --monotonic 1000 --fork sh -c "hostname far; \$*"
END
    chmod +x remote
    export OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=wire OMPI_MCA_oob_tcp_if_include=wire
    # shellcheck disable=SC2016
    ip netns exec "$near" unshare --uts sh -c 'hostname near; exec "$@"' - \
        timeout -k 5 60 "$MPIRUN" --mca plm_rsh_agent "$PWD/remote" --map-by node \
        --host localhost:2,192.0.2.2:2 -n 4 "$@" </dev/null
}

@test "an analysis on two hosts gives the bytes of one process" {
    need_library exchange-openmpi.so
    allow_leaks_of_mpi
    "$GENERATE" mixed run -n 9 -t 2 -c 200 --offset 20000
    pattern-analyzer run -o one.cubex >one.txt
    on_two_hosts "$STAGE/bin/pattern-analyzer" run --all-processes -o four.cubex >four.txt
    cmp one.cubex four.cubex
    cmp one.txt four.txt
}

@test "two hosts become two nodes, and a wait across their clocks is right" {
    "$MPICC" -g "$EXAMPLES/mpi/late-sender.c" -o app
    on_two_hosts -x INSTR_CLOCK=monotonic "$STAGE/bin/instr" run -o run -- ./app

    otf2-print -G run/trace.otf2 >definitions
    equals "$(awk -F'"' '/^LOCATION_GROUP / { print $4 }' definitions | xargs)" \
        "node::near node::far node::near node::far"
    analyse run
    timing_near "$(total run/values.csv mpi_latesender 'exchange;MPI_Recv$' 1)" 0.3
    between "$(awk '/^CLOCK_PROPERTIES/ { gsub(/,/, ""); print $10 / $5 }' definitions)" 0.3 60
}
