/* The compilers and MPIs that instr was built for, as they are now. */
#include "tools/doctor/doctor.h"

#include "common/path.h"
#include "config.h"
#include "instrumenter/driver/mpi.h"
#include "instrumenter/driver/plugins.h"
#include "instrumenter/driver/process.h"

static void report_plugin(const char *topic, const struct compiler *compiler, const char *role)
{
    char *plugin = plugin_find(compiler);
    if (plugin) {
        doctor_report(VERDICT_OK, topic, "%s%s: the plugin fits", compiler->version, role);
    } else {
        char *advice = plugin_advice(compiler);
        doctor_report(VERDICT_LIMIT, topic, "%s%s: no plugin fits", compiler->version, role);
        doctor_advise("%s", advice);
        free(advice);
    }
    free(plugin);
}

static void check_compiler(const char *topic, enum language language, const char *family)
{
    struct compiler compiler, usual;
    compiler_choose(&compiler, family, language);
    compiler_choose(&usual, NULL, language);
    const char *command = compiler.command.items[0];
    bool is_default = strcmp(command, usual.command.items[0]) == 0;
    const char *role = is_default ? " (the default)" : "";

    char *program = instr_path_find_program(command);
    if (!program || compiler_identify(&compiler) != 0) {
        doctor_report(is_default && language == LANGUAGE_C ? VERDICT_FAULT : VERDICT_LIMIT, topic,
                      "%s%s does not run", command, role);
        doctor_advise("install it, or name another with --instr-compiler=CMD");
    } else {
        report_plugin(topic, &compiler, role);
    }
    free(program);
    compiler_free(&usual);
    compiler_free(&compiler);
}

void doctor_check_compilers(void)
{
    static const char *const topics[] = {
        [LANGUAGE_C] = "C", [LANGUAGE_CXX] = "C++", [LANGUAGE_FORTRAN] = "Fortran"};
    for (enum language language = LANGUAGE_C; language <= LANGUAGE_FORTRAN; language++) {
        check_compiler(topics[language], language, "clang");
        check_compiler(topics[language], language, "gcc");
    }
}

/* Whether the launcher on the PATH is the default MPI's. Another one starts each rank alone. */
static void check_launcher(void)
{
    char *launcher = instr_path_find_program("mpirun");
    if (!launcher) {
        doctor_report(VERDICT_LIMIT, "MPI", "there is no mpirun on the PATH");
        doctor_advise("load the MPI's module, or start jobs with the batch system's launcher");
        return;
    }
    words program = {0}, arguments = {0};
    words_adopt(&program, launcher);
    words_add(&arguments, "--version");
    char *version;
    process_capture(&program, &arguments, &version);
    const char *owner = strstr(version, "HYDRA")      ? "mpich"
                        : strstr(version, "open-mpi") ? "openmpi"
                                                      : NULL;
    if (!owner) {
        doctor_report(VERDICT_LIMIT, "MPI", "%s is neither Open MPI's nor MPICH's", launcher);
        doctor_advise("put the right one first on the PATH: %s", INSTR_MPI_MPIRUN);
    } else if (strcmp(owner, INSTR_MPI_DEFAULT) != 0) {
        doctor_report(VERDICT_LIMIT, "MPI", "%s belongs to %s, but programs are linked with %s",
                      launcher, owner, INSTR_MPI_DEFAULT);
        doctor_advise("build with --instr-mpi=%s", owner);
    }
    free(version);
    words_free(&arguments);
    words_free(&program);
}

void doctor_check_mpi(void)
{
    if (!*INSTR_MPI_DEFAULT) {
        doctor_report(VERDICT_LIMIT, "MPI", "instr was built without MPI");
        doctor_advise("install Open MPI or MPICH, and build instr again with --with-mpi=MPICC");
        return;
    }
    for (size_t i = 0; i < MPI_INSTALLATION_COUNT; i++) {
        const struct mpi_installation *mpi = &mpi_installations[i];
        if (!*mpi->mpicc)
            continue;
        bool is_default = strcmp(mpi->name, INSTR_MPI_DEFAULT) == 0;
        if (instr_path_exists(mpi->mpicc) && is_installed(mpi->adapter)) {
            doctor_report(VERDICT_OK, "MPI", "%s%s, from %s", mpi->name,
                          is_default ? " (the default)" : "", mpi->mpicc);
            continue;
        }
        doctor_report(is_default ? VERDICT_FAULT : VERDICT_LIMIT, "MPI", "%s: %s is missing",
                      mpi->name, is_installed(mpi->adapter) ? mpi->mpicc : mpi->adapter);
        doctor_advise("build and install instr again, with --with-mpi=MPICC");
    }
    check_launcher();
}
