# A program that looks for a function finds it exactly if its MPI has it.
load ../helpers
load mpi

setup() {
    use openmpi
    cat >probe.c <<'END'
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#define WEAK(name) __attribute__((weak)) int name();
WEAK(MPI_Send_c) WEAK(PMPI_Send_c) WEAK(MPI_Buffer_flush) WEAK(MPIX_Barrier_init) WEAK(MPI_Comm_c2f)
int MPI_Init(), MPI_Finalize();
static int (*volatile in_data)() = MPI_Buffer_flush;
static void show(const char *name, void *weak)
{
    Dl_info place = {0};
    void *found = dlsym(RTLD_DEFAULT, name) ?: dlsym(dlopen("./probe.so", RTLD_NOW | RTLD_NOLOAD), name);
    if (weak)
        dladdr(weak, &place);
    printf("%s %d %d\n", name, weak != 0, found != 0);
    if (weak)
        fprintf(stderr, "%s %s\n", name, place.dli_fname);
}
int main(void)
{
    show("MPI_Send_c", MPI_Send_c);
    show("PMPI_Send_c", PMPI_Send_c);
    show("MPI_Buffer_flush", in_data);
    show("MPIX_Barrier_init", MPIX_Barrier_init);
    show("MPI_Comm_c2f", MPI_Comm_c2f);
    return MPI_Init(0, 0) || MPI_Finalize();
}
END
}

# is_not_misled COMMAND...: it finds the same as without instr, and ours where there is one.
is_not_misled() {
    launch 1 "$@" >plain 2>/dev/null
    measure probed 1 "$@"
    diff plain probed.out
    contains "$(cat plain)" " 0 0"
    contains "$(cat plain)" " 1 1"
    equals "$(grep -c 'MPI.* .*/libinstr-mpi-' probed.err)" "$(grep -c ' 1 1' plain)"
    refute grep -v -e '^P\?MPI' -e '^instr' probed.err
}

@test "weak symbols and dlsym, in a program that is linked with MPI" {
    "$MPICC" -fPIE -pie -Wl,-z,now probe.c -o probe -ldl
    is_not_misled ./probe
}

@test "the same in a module that brings its MPI along later, as Python's do" {
    "$MPICC" -fPIC -shared probe.c -o probe.so
    cc -x c - -o host -ldl <<'END'
#include <dlfcn.h>
int main(void) { return ((int (*)(void))dlsym(dlopen("./probe.so", RTLD_NOW), "main"))(); }
END
    is_not_misled ./host
}

@test "the library that programs are linked against has MPI 3.1 alone, and loads the adapter" {
    local linked=("-Wl,--no-as-needed,-rpath,$STAGE_LIB" "$STAGE_LIB/link/libinstr-mpi-$ABI.so")
    echo 'int MPI_Buffer_flush(); int main(void) { return MPI_Buffer_flush(); }' >test.c
    run ! "$MPICC" "${linked[@]}" test.c
    contains "$output" "undefined reference to \`MPI_Buffer_flush'"
    "$MPICC" "${linked[@]}" "$PROGRAMS/mpi4.c" -o linked
    INSTR_DIR=linked.run launch 2 ./linked 0
    print_events linked.run
    contains "$(entered linked.run 0)" "_Barrier_init MPI_Start MPI_Wait"
}

@test "a program on MPI's standard ABI is told so once, and runs" {
    # Its handles are as wide as a pointer, which MPICH's own are not.
    cc -shared -fPIC -x c - -o libmpi_abi.so.1 <<'END'
int MPIR_Dup_fn, MPI_Send_c;
int PMPI_Comm_rank(long comm, int *rank) { return *rank = 0; }
int PMPI_Barrier(long comm) { return comm >> 40; }
int MPI_Barrier(long comm) { return PMPI_Barrier(comm); }
END
    echo 'int MPI_Barrier(long); int main(void) { return MPI_Barrier(1L << 40) + MPI_Barrier(1L << 42); }' |
        cc -x c - -x none ./libmpi_abi.so.1 -o standard
    run -5 instr run --mpi="$(abis | tail -n 1)" -o standard.run -- ./standard
    equals "$(grep -c "not recorded: the program uses MPI's standard ABI" <<<"$output")" 1
}
