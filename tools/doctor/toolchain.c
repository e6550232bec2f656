/* The compilers and MPIs that instr was built for, as they are now. */
#include "tools/doctor/doctor.h"

#include "common/path.h"
#include "common/text.h"
#include "config.h"
#include "instrumenter/driver/mpi.h"
#include "instrumenter/driver/plugins.h"
#include "instrumenter/driver/process.h"
#include "symbols/mpi_library.h"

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

/* The wrappers keep to the compilers that configure found, whichever module is loaded. */
static void check_loaded_compiler(const char *family)
{
    char *loaded = instr_path_find_program(family);
    char *usual = instr_path_find_program(plugin_compiler(LANGUAGE_C, strcmp(family, "gcc") == 0));
    if (loaded && usual && !instr_path_is_same(loaded, usual) &&
        !instr_starts_with_one_of(loaded, "/usr/bin/ /bin/")) {
        doctor_report(VERDICT_LIMIT, "C", "the PATH has %s, but --instr-compiler=%s means %s",
                      loaded, family, usual);
        doctor_advise("if your MPI or libraries need the former, give --instr-compiler its path");
        check_compiler("C", LANGUAGE_C, loaded);
    }
    free(usual);
    free(loaded);
}

void doctor_check_compilers(void)
{
    static const char *const topics[] = {
        [LANGUAGE_C] = "C", [LANGUAGE_CXX] = "C++", [LANGUAGE_FORTRAN] = "Fortran"};
    for (enum language language = LANGUAGE_C; language <= LANGUAGE_FORTRAN; language++) {
        check_compiler(topics[language], language, "clang");
        check_compiler(topics[language], language, "gcc");
    }
    check_loaded_compiler("clang");
    check_loaded_compiler("gcc");
    words plugins = {0};
    plugin_list(&plugins);
    instr_vec_each (line, &plugins)
        doctor_report(VERDICT_OK, "Plugin", "%s", *line);
    words_free(&plugins);
}

/* The ABI of the MPI that a launcher comes with, or NULL. */
static const char *abi_of_launcher(const char *launcher)
{
    char *version;
    process_ask(launcher, "--version", &version);
    const char *abi = strstr(version, "HYDRA") || strstr(version, "Intel(R) MPI")    ? "mpich"
                      : strstr(version, "open-mpi") || strstr(version, "(Open MPI)") ? "openmpi"
                                                                                     : NULL;
    free(version);
    return abi;
}

/* The launcher of another MPI starts each rank alone. */
static void check_launcher(const struct mpi_installation *mpi)
{
    char *launcher = instr_path_find_program("mpirun");
    char *own = mpi_installation_hidden_launcher(mpi);
    const char *abi = launcher ? abi_of_launcher(launcher) : NULL;
    if (!launcher) {
        doctor_report(VERDICT_LIMIT, "MPI", "there is no mpirun on the PATH");
        doctor_advise("load the MPI's module, or start jobs with the batch system's launcher");
    } else if (abi && strcmp(abi, mpi->abi) != 0) {
        doctor_report(VERDICT_LIMIT, "MPI", "%s belongs to %s, but programs are linked with %s",
                      launcher, mpi_title(abi), mpi_title(mpi->abi));
        doctor_advise("load one MPI's module, or build with --instr-mpi=%s", abi);
    } else if (own) {
        doctor_report(VERDICT_LIMIT, "MPI", "%s does not come with the MPI that is linked",
                      launcher);
        doctor_advise("load that MPI's module, or start jobs with %s", own);
    }
    free(own);
    free(launcher);
}

static void report_mpi(const struct mpi_installation *mpi, bool is_default)
{
    const char *role = is_default ? " (the default)" : "";
    const char *origin = mpi->mpicc ? mpi->mpicc : mpi->library;
    if (mpi_adapter(mpi->abi)) {
        doctor_report(VERDICT_OK, "MPI", "%s%s, from %s", mpi->abi, role, origin);
    } else if (strcmp(mpi->abi, INSTR_MPI_OTHER) == 0) {
        doctor_report(VERDICT_LIMIT, "MPI", "the MPI of %s%s cannot be recorded", origin, role);
        doctor_advise("load an MPI with shared libraries and the ABI of Open MPI or MPICH");
    } else {
        doctor_report(strcmp(mpi->abi, INSTR_MPI_DEFAULT) == 0 ? VERDICT_FAULT : VERDICT_LIMIT,
                      "MPI", "%s%s, from %s: this instr has no adapter for it", mpi->abi, role,
                      origin);
        doctor_advise("build and install instr again, with %s among --with-mpi", origin);
    }
}

static bool find_mpi(struct mpi_installation *mpi, const char *abi)
{
    struct compiler compiler;
    compiler_choose(&compiler, NULL, LANGUAGE_C);
    bool found = mpi_installation_find(mpi, &(struct mpi_wish){abi, .compiler = &compiler});
    compiler_free(&compiler);
    return found;
}

char *doctor_default_mpi_library(void)
{
    struct mpi_installation mpi;
    char *library = find_mpi(&mpi, NULL) && mpi_adapter(mpi.abi) ? instr_strdup(mpi.library) : NULL;
    mpi_installation_free(&mpi);
    return library;
}

void doctor_check_mpi(void)
{
    struct mpi_installation usual;
    if (find_mpi(&usual, NULL)) {
        report_mpi(&usual, true);
    } else if (*INSTR_MPI_DEFAULT) {
        doctor_report(VERDICT_FAULT, "MPI",
                      "no mpicc is on the PATH, and the MPI that instr was "
                      "built with is gone");
        doctor_advise("load an MPI's module");
    } else {
        doctor_report(VERDICT_LIMIT, "MPI", "instr was built without MPI");
        doctor_advise("install Open MPI or MPICH, and build instr again with --with-mpi=MPICC");
    }
    static const char *const abis[] = {"openmpi", "mpich"};
    for (size_t i = 0; i < INSTR_COUNT(abis); i++) {
        struct mpi_installation other = {0};
        if (mpi_adapter(abis[i]) && (!usual.abi || strcmp(usual.abi, abis[i]) != 0) &&
            find_mpi(&other, abis[i]))
            report_mpi(&other, false);
        mpi_installation_free(&other);
    }
    if (usual.abi)
        check_launcher(&usual);
    mpi_installation_free(&usual);
}
