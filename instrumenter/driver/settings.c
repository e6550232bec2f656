#include "instrumenter/driver/settings.h"

#include "common/cli.h"
#include "common/text.h"

#define PREFIX "--instr-"

static const struct {
    const char *name, *example;
} commands[] = {
    [LANGUAGE_C] = {"instr-cc", "instr-cc -O2 -fopenmp app.c -o app\nmake CC=instr-cc"},
    [LANGUAGE_CXX] = {"instr-c++", "instr-c++ -O2 -fopenmp app.cpp -o app\nmake CXX=instr-c++"},
    [LANGUAGE_FORTRAN] = {"instr-fc", "instr-fc -O2 -fopenmp app.f90 -o app\nmake FC=instr-fc"},
};

static void parse_own(struct settings *settings, enum language language)
{
    const struct instr_option options[] = {
        {"instr-compiler", 0, "CMD",
         "The compiler underneath: clang, gcc, or any command, such as mpicc.mpich.",
         .text = &settings->compiler},
        {"instr-functions", 0, "WHICH",
         "auto leaves out functions too small to matter; all probes every function that survives "
         "inlining. Default: auto.",
         .text = &settings->functions, .choices = "auto|all|none"},
        {"instr-filter", 0, "FILE", "Leave out what this Score-P filter file excludes.",
         .text = &settings->filter},
        {"instr-loops", 0, NULL, "Make outer loops regions.", .flag = &settings->loops},
        {"instr-memory", 0, NULL,
         "Probe every load and store, for `instr offload memory`. A run then records footprints "
         "and no times. Needs Clang or Flang.",
         .flag = &settings->memory},
        {"instr-omp", 0, "HOW",
         "How OpenMP is observed. Default: ompt with Clang and Flang, rewrite with GCC.",
         .text = &settings->omp, .choices = "ompt|rewrite|none"},
        {"instr-mpi", 0, "WHICH",
         "The MPI to find and to record. Default: the one that the command line names, or else "
         "that of the mpicc on the PATH.",
         .text = &settings->mpi, .choices = "openmpi|mpich|none"},
        {"instr-probes", 0, "HOW",
         "hooks uses -finstrument-functions. Default: plugin, where one fits the compiler.",
         .text = &settings->probes, .choices = "plugin|hooks"},
        {"instr-verbose", 0, NULL, "Print each command that is run.", .flag = &settings->verbose},
        {0},
    };
    const struct instr_cli cli = {
        .name = commands[language].name,
        .usage = "[--instr-OPTION[=VALUE]]... [COMPILER] ARGUMENT...",
        .description = "Compiles and links like the compiler underneath, and adds probes, so that "
                       "each run of the program leaves a trace. Finds and links MPI if the program "
                       "uses it. Every argument that does not start with --instr- goes to the "
                       "compiler, and so does --version: ours is --instr-version.",
        .example = commands[language].example,
        .options = options,
    };
    /* The parser reorders the array that it is given. */
    size_t count = settings->storage.count;
    char **argv = instr_alloc(count + 1, sizeof *argv);
    memcpy((void *)argv, (void *)settings->storage.items, count * sizeof *argv);
    instr_cli_parse(&cli, (int)count, argv);
    free((void *)argv);
}

void settings_parse(struct settings *settings, enum language language, int argc, char **argv,
                    words *others)
{
    *settings = (struct settings){0};
    instr_set_program_name(commands[language].name);

    words all = {0};
    struct instr_error err;
    for (int i = 1; i < argc; i++)
        if (expand_response_files(&all, argv[i], &err) < 0)
            exit(instr_error_print(&err));

    words_add(&settings->storage, commands[language].name);
    instr_vec_each (word, &all) {
        if (strcmp(*word, PREFIX "help") == 0 || strcmp(*word, PREFIX "version") == 0)
            words_adopt(&settings->storage, instr_format("--%s", *word + strlen(PREFIX)));
        else if (instr_starts_with(*word, PREFIX) || (all.count == 1 && !strcmp(*word, "--help")))
            words_add(&settings->storage, *word);
        else
            words_add(others, *word);
    }
    words_free(&all);
    parse_own(settings, language);
    if (settings->compiler && settings->compiler[strspn(settings->compiler, " \t\r\n\v\f")] == '\0')
        instr_usage_error(PREFIX "compiler needs a command");
}

void settings_free(struct settings *settings)
{
    words_free(&settings->storage);
}

bool setting_is(const char *setting, const char *value)
{
    return setting && strcmp(setting, value) == 0;
}
