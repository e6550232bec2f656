# SIGKILL while windows change: with so small a budget, the process thins its trace all the time.
load ../safety/safety

teardown() {
    unmount_fuse
}

@test "seeded kills leave valid traces with the visits that the program counted" {
    mkdir other
    (
        cd other
        INSTR_BUDGET=150K INSTR_BUFFER=memory kills 501 560 9
        INSTR_BUDGET=1M INSTR_BUFFER=memory kills 561 570 15
    ) &
    INSTR_BUDGET=150K INSTR_BUFFER=mapped kills 601 660 9
    INSTR_BUDGET=1M INSTR_BUFFER=mapped kills 661 690 9
    INSTR_WINDOW=2ms-3ms kills 691 700 9
    wait $!
}

@test "on a FUSE mount too, and only the trace is left" {
    mount_fuse
    export INSTR_BUDGET=150K
    INSTR_DIR=whole run -7 subject leaves 100000
    equals "$(cd whole && find . | sort | xargs)" \
        ". ./trace ./trace.def ./trace.otf2 ./trace/0.def ./trace/0.evt ./traces ./traces.def ./traces.otf2"
    between "$(stat -c %s whole/trace/0.evt)" 10000 150000
    kills 701 720 9
}
