load ../helpers
load common

@test "doctor passes a working installation, and leaves nothing behind" {
    need_plugin
    mkdir here
    cd here
    run -0 instr doctor
    contains "$output" "the plugin fits"
    contains "$output" "builds and leaves a trace"
    contains "$output" "the clock is"
    refute contains "$output" "leave INSTR_BUFFER unset"
    contains "$output" "Faults: 0."
    equals "$(ls -A)" ""
}

@test "doctor names each problem with its fix" {
    need_plugin clang
    touch file
    echo nonsense >bad.txt
    export INSTR_FILTER=bad.txt INSTR_METRICS_SPEC=bad.txt
    INSTR_DIR=file/run INSTR_CLOCK=monotonic INSTR_MOED=off OMP_TOOL=disabled run -1 instr doctor
    contains "$output" "cannot write in file"
    contains "$output" "fix: set INSTR_DIR"
    contains "$output" "fix: unset INSTR_CLOCK"
    contains "$output" "did you mean 'INSTR_MODE'?"
    contains "$output" "fix: unset OMP_TOOL"
    contains "$output" "bad.txt:1:"
    contains "$output" "fix: mend the file, or unset INSTR_FILTER"
    contains "$output" "fix: mend the file, or unset INSTR_METRICS_SPEC"
}

@test "doctor notices a missing plugin and a missing runtime" {
    need_plugin gcc
    cp -a "$BUILDDIR/stage-root" moved
    find moved \( -name instr_gcc.so -o -name libinstr.so \) -delete
    run -1 "$(find moved -path '*/bin/instr')" doctor
    contains "$output" "fix: install its plugin headers"
    contains "$output" "a small C program does not"
}

@test "doctor tries the MPI, and notices one that does not start" {
    need_mpi openmpi
    need_plugin
    run -0 instr doctor
    contains "$output" "the calls of a small program are recorded"
    contains "$output" "openmpi (the default)" || skip "Open MPI is not the default"
    OMPI_MCA_pml=absent run -0 instr doctor
    contains "$output" "started without mpirun, does not run"
    contains "$output" "fix: load the MPI's module"
}
