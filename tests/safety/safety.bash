# What the tests of the program's and the run's safety share.
load ../measurement/subject

PROGRAMS=$BATS_TEST_DIRNAME/programs

# await FILE: for up to 30 s.
await() {
    local tries
    for ((tries = 0; tries < 600; tries++)); do
        [ ! -e "$1" ] || return 0
        sleep 0.05
    done
    stop_test "$1 never appeared"
}

# keepers DIR: the ids of the keepers of the processes that record in or below it.
keepers() {
    local pid top
    top=$(realpath "$1")
    for pid in $(pgrep -x instr-keeper); do
        [[ $(readlink "/proc/$pid/cwd") != "$top"/* ]] || echo "$pid"
    done
}

# elsewhere COMMAND...: as on another host, which cannot tell whether our processes live.
elsewhere() {
    echo 00000000-0000-0000-0000-000000000000 >"$BATS_TEST_TMPDIR/boot"
    # shellcheck disable=SC2016
    unshare -rm sh -c 'mount --bind "$0" /proc/sys/kernel/random/boot_id && exec "$@"' \
        "$BATS_TEST_TMPDIR/boot" "$@"
}

need_elsewhere() {
    elsewhere true 2>/dev/null || skip "another host cannot be imitated here"
}

# mount_fuse: makes the working directory one on a FUSE mount. Call unmount_fuse in teardown.
mount_fuse() {
    need_command bindfs
    mkdir "$BATS_TEST_TMPDIR"/{disk,mount}
    bindfs --no-allow-other "$BATS_TEST_TMPDIR"/{disk,mount} 2>/dev/null 3>&- || skip "FUSE cannot be mounted here"
    cd "$BATS_TEST_TMPDIR/mount" || return
}

unmount_fuse() {
    cd / || return
    ! mountpoint -q "$BATS_TEST_TMPDIR/mount" || fusermount -uz "$BATS_TEST_TMPDIR/mount"
}

build_steps() {
    need_command mpirun
    need_library libinstr-mpi-openmpi.so
    instr-cc -O2 -g "$@" "$PROGRAMS/steps.c" -o "$BATS_FILE_TMPDIR/steps"
}

# start_steps FATE: starts two ranks in the background, as $job, and waits for their tenth step.
start_steps() {
    INSTR_DIR=run timeout -k 5 60 mpirun -n 2 "$BATS_FILE_TMPDIR/steps" "$1" >job.log 2>&1 3>&- &
    # shellcheck disable=SC2034
    job=$!
    await ready
}

# steps_in RESULT RANK
steps_in() {
    instr dump "$1" --csv >dump.csv
    total dump.csv visits 'main;step$' "$2"
}

# keeps_all_but RESULT SECONDS: each rank has the steps that ended that long before its last one.
keeps_all_but() {
    local rank
    for rank in 0 1; do
        between "$(steps_in "$1" $rank)" \
            "$(awk -v last="$(tail -n 1 steps.$rank)" -v lost="$2" '$1 <= last - lost' steps.$rank | wc -l)" \
            $(($(wc -l <steps.$rank) + 1))
    done
}

# flat TEXT: on one line, with single spaces.
flat() {
    tr -s ' \n' ' ' <<<"$1"
}
