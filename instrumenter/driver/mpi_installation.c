#include "instrumenter/driver/mpi_installation.h"

#include "common/path.h"
#include "common/text.h"
#include "config.h"
#include "instrumenter/driver/process.h"
#include "symbols/mpi_library.h"

/* The rest of what a wrapper tells the linker is the taste of whoever built the MPI. */
static void keep_linker_words(struct mpi_installation *mpi, const words *all)
{
    for (size_t i = 0; i < all->count; i++) {
        const char *word = all->items[i];
        if (instr_is_one_of(word, "-rpath --rpath -rpath-link") && i + 1 < all->count)
            words_adopt(&mpi->linker_words, instr_format("%s=%s", word, all->items[++i]));
        else if (instr_starts_with_one_of(word, "-rpath= --rpath= -rpath-link= --enable-new-dtags "
                                                "--disable-new-dtags --allow-shlib-undefined"))
            words_add(&mpi->linker_words, word);
    }
}

static void add_linker_words(const struct argument *argument, words *out)
{
    if (strcmp(argument->word, "-Xlinker") == 0)
        words_add(out, argument->next_word);
    if (!instr_starts_with(argument->word, "-Wl,"))
        return;
    for (const char *at = argument->word + strlen("-Wl"); *at; at += strcspn(at, ",")) {
        at++;
        words_adopt(out, instr_strndup(at, strcspn(at, ",")));
    }
}

void mpi_installation_read(struct mpi_installation *mpi, const char *command_line)
{
    words shown = {0}, for_linker = {0};
    words_split(&shown, command_line);
    struct invocation invocation;
    invocation_parse(&invocation, &shown);
    instr_vec_each (argument, &invocation.arguments) {
        const char *value;
        if ((value = argument_value(argument, "-I")) ||
            (value = argument_value(argument, "-isystem")))
            words_add_once(&mpi->includes, value);
        else if ((value = argument_value(argument, "-L")))
            words_add_once(&mpi->directories, value);
        else if ((value = argument_value(argument, "-l")))
            words_add_once(&mpi->libraries, value);
        else if (strcmp(argument->word, "-pthread") == 0)
            words_add_once(&mpi->libraries, "pthread");
        else if (instr_starts_with(argument->word, "-fallow-"))
            words_add_once(&mpi->allowances, argument->word);
        else if (argument->kind == ARGUMENT_OBJECT && strstr(argument->word, "/libmpi"))
            words_add_once(&mpi->libraries, argument->word);
        else
            add_linker_words(argument, &for_linker);
    }
    keep_linker_words(mpi, &for_linker);
    invocation_free(&invocation);
    words_free(&for_linker);
    words_free(&shown);
}

char *mpi_installation_file(const struct mpi_installation *mpi, const char *name)
{
    return strchr(name, '/') ? instr_strdup(name) : library_among(&mpi->directories, name);
}

/* The first of the blank-separated commands that lies beside `mpicc`, and is spelt like it. */
static char *find_sibling(const char *mpicc, const char *names)
{
    const char *base = instr_path_base(mpicc), *stem = strstr(base, "mpicc");
    words list = {0};
    words_split(&list, stem ? names : "");
    char *found = NULL;
    for (size_t i = 0; i < list.count && !found; i++) {
        char *path = instr_format("%.*s%s%s", (int)(stem - mpicc), mpicc, list.items[i],
                                  stem + strlen("mpicc"));
        found = instr_path_find_program(path);
        free(path);
    }
    words_free(&list);
    return found;
}

static void ask_wrapper(struct mpi_installation *mpi, const char *wrapper)
{
    char *answer;
    if (process_ask(wrapper, "-show", &answer) == 0)
        for (char *rest = answer; rest;) /* a banner's apostrophe must not quote the command */
            mpi_installation_read(mpi, strsep(&rest, "\n"));
    free(answer);
}

static void ask_sibling(struct mpi_installation *mpi, const char *names)
{
    char *wrapper = find_sibling(mpi->mpicc, names);
    if (wrapper)
        ask_wrapper(mpi, wrapper);
    free(wrapper);
}

/* Keeps the installation if its C library is the wished one. */
static bool settle(struct mpi_installation *mpi, const struct mpi_wish *wish)
{
    for (size_t i = 0; i < mpi->libraries.count && !mpi->abi; i++) {
        const char *name = mpi->libraries.items[i];
        free(mpi->library);
        mpi->library = mpi_installation_file(mpi, name);
        if (!mpi->library && instr_starts_with(name, "mpi"))
            mpi->library = compiler_library(wish->compiler, name);
        mpi->abi = instr_mpi_library_abi(mpi->library);
    }
    if (mpi->abi && (!wish->abi || strcmp(mpi->abi, wish->abi) == 0))
        return true;
    mpi_installation_free(mpi);
    return false;
}

static bool try_wrapper(struct mpi_installation *mpi, const char *mpicc,
                        const struct mpi_wish *wish)
{
    if (!*mpicc || !(mpi->mpicc = instr_path_find_program(mpicc)))
        return false;
    /* A language's own libraries come before the C library, which they need. */
    if (wish->fortran)
        ask_sibling(mpi, "mpifort mpif90");
    if (wish->cxx)
        ask_sibling(mpi, "mpicxx mpic++");
    ask_wrapper(mpi, mpi->mpicc);
    return settle(mpi, wish);
}

static bool try_flags_by_hand(struct mpi_installation *mpi, const struct mpi_wish *wish)
{
    if (wish->fortran)
        mpi_installation_read(mpi, INSTR_MPI_FORTRAN_BY_HAND);
    mpi_installation_read(mpi, INSTR_MPI_BY_HAND);
    return settle(mpi, wish);
}

/* Tries each mpicc on the PATH, since the first may be a link to our own wrapper. The system's is
 * there whether it is wanted or not, so it does not count as loaded. */
static bool try_path(struct mpi_installation *mpi, const struct mpi_wish *wish, bool of_system)
{
    words search = {0};
    words_add_directories(&search, "PATH");
    bool found = false;
    for (size_t i = 0; i < search.count && !found; i++) {
        const char *directory = search.items[i];
        char *mpicc = instr_format("%s/mpicc", directory);
        bool is_system =
            instr_path_is_same(directory, "/usr/bin") || instr_path_is_same(directory, "/bin");
        found = is_system == of_system && try_wrapper(mpi, mpicc, wish);
        free(mpicc);
    }
    words_free(&search);
    return found;
}

bool mpi_installation_find(struct mpi_installation *mpi, const struct mpi_wish *wish)
{
    *mpi = (struct mpi_installation){0};
    if (try_path(mpi, wish, false) || try_flags_by_hand(mpi, wish))
        return true;
    const char *abi = wish->abi ? wish->abi : INSTR_MPI_DEFAULT;
    return try_wrapper(mpi, strcmp(abi, "mpich") == 0 ? INSTR_MPICH_MPICC : INSTR_OPENMPI_MPICC,
                       wish) ||
           try_path(mpi, wish, true);
}

char *mpi_installation_hidden_launcher(const struct mpi_installation *mpi)
{
    char *first = instr_path_find_program("mpirun");
    char *own = first && mpi->mpicc ? find_sibling(mpi->mpicc, "mpirun mpiexec") : NULL;
    if (own && instr_path_is_same(own, first)) {
        free(own);
        own = NULL;
    }
    free(first);
    return own;
}

void mpi_installation_free(struct mpi_installation *mpi)
{
    free(mpi->mpicc);
    free(mpi->library);
    words_free(&mpi->includes);
    words_free(&mpi->directories);
    words_free(&mpi->allowances);
    words_free(&mpi->libraries);
    words_free(&mpi->linker_words);
    *mpi = (struct mpi_installation){0};
}
