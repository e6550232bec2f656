#include "trace/write/directory.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/entries.h"
#include "common/phrase.h"

static const char *base_name(const char *program)
{
    const char *slash = program ? strrchr(program, '/') : NULL;
    return slash ? slash + 1 : program ? program : "";
}

static void copy_program_name(char name[INSTR_MAX_PROGRAM_NAME + 1], const char *program)
{
    size_t length = strnlen(base_name(program), INSTR_MAX_PROGRAM_NAME);
    memcpy(name, base_name(program), length);
    name[length] = '\0';
}

static void add_default_name(struct instr_phrase *phrase, const char *program)
{
    char name[INSTR_MAX_PROGRAM_NAME + 1];
    copy_program_name(name, program);
    instr_phrase_add(phrase, "instr-");
    instr_phrase_add(phrase, *name ? name : "program");
}

/* "run/" and "run/." both become "run", so that a suffix makes a sibling. */
static void trim_path(char *path)
{
    size_t length = strlen(path);
    while (length > 1 &&
           (path[length - 1] == '/' || (path[length - 1] == '.' && path[length - 2] == '/')))
        path[--length] = '\0';
}

int instr_wish_init(struct instr_wish *wish, const char *directory, const char *program)
{
    struct instr_phrase phrase = instr_phrase_in(wish->path, sizeof wish->path);
    copy_program_name(wish->program, program);
    directory = directory ? directory : "";
    wish->numbered = !*directory;
    if (wish->numbered || *directory != '/') {
        if (!getcwd(wish->path, sizeof wish->path))
            return -1;
        phrase.length = strlen(wish->path);
        if (phrase.length > 1)
            instr_phrase_add(&phrase, "/");
    }
    if (wish->numbered)
        add_default_name(&phrase, program);
    else
        instr_phrase_add(&phrase, directory);
    trim_path(wish->path);
    return instr_phrase_check(&phrase);
}

static int make_directory(const char *path)
{
    return mkdir(path, 0777) == 0 || errno == EEXIST ? 0 : -1;
}

int instr_wish_beneath(struct instr_wish *wish, const char *parent, const char *program)
{
    char path[PATH_MAX];
    struct instr_phrase phrase = instr_phrase_in(path, sizeof path);
    instr_phrase_add(&phrase, parent);
    instr_phrase_add(&phrase, "/" INSTR_CHILDREN_DIR);
    if (instr_phrase_check(&phrase) < 0 || make_directory(path) < 0)
        return -1;
    instr_phrase_add(&phrase, "/");
    add_default_name(&phrase, program);
    if (instr_phrase_check(&phrase) < 0)
        return -1;
    memcpy(wish->path, path, phrase.length + 1);
    wish->numbered = true;
    return 0;
}

static bool leaves_the_name(int directory, const char *entry, void *unused)
{
    (void)directory, (void)unused;
    return strcmp(entry, "lost+found") == 0 ||
           strncmp(entry, INSTR_STAGING_INFIX, strlen(INSTR_STAGING_INFIX)) == 0;
}

static bool belongs_in_processes(int directory, const char *entry, void *unused)
{
    return leaves_the_name(directory, entry, unused) || !entry[strspn(entry, "0123456789")] ||
           strncmp(entry, INSTR_SEALING_PREFIX, strlen(INSTR_SEALING_PREFIX)) == 0 ||
           strncmp(entry, INSTR_SAID_PREFIX, strlen(INSTR_SAID_PREFIX)) == 0;
}

struct check {
    bool (*fits)(int directory, const char *entry, void *unused);
    size_t looks; /* that are left */
    bool all_fit;
};

static bool check_entry(int directory, const char *entry, void *data)
{
    struct check *check = data;
    check->all_fit = check->fits(directory, entry, NULL);
    return check->all_fit && --check->looks > 0;
}

static bool holds_only(const char *path, bool (*fits)(int directory, const char *entry, void *),
                       size_t looks)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return false;
    struct check check = {fits, looks, true};
    bool has_ended = instr_each_entry(fd, check_entry, &check) || check.looks == 0;
    close(fd);
    return has_ended && check.all_fit;
}

/* Sealing removes processes/ after it has written the result, so this order misses no run. */
static bool is_plain(const char *path, size_t looks)
{
    char processes[PATH_MAX];
    return instr_directory_holds(path, ".") &&
           instr_path_in(processes, path, INSTR_PROCESSES_DIR) == 0 &&
           !holds_only(processes, belongs_in_processes, looks) && !instr_is_sealed(path);
}

bool instr_is_plain_directory(const char *path)
{
    return is_plain(path, SIZE_MAX);
}

bool instr_seems_plain_directory(const char *path)
{
    enum { FEW = 16 };
    return is_plain(path, FEW);
}

/* Whoever creates processes/ owns the name, which also settles a race for an empty directory.
 * Returns 1 if we do, 0 if it is taken, or -1. */
static int try_claim(struct instr_phrase *name)
{
    if (mkdir(name->text, 0777) < 0) {
        if (errno != EEXIST)
            return -1;
        if (!holds_only(name->text, leaves_the_name, SIZE_MAX))
            return 0;
    }
    size_t length = name->length;
    instr_phrase_add(name, "/" INSTR_PROCESSES_DIR);
    if (instr_phrase_check(name) < 0)
        return -1;
    int rc = mkdir(name->text, 0777);
    name->text[length] = '\0';
    if (rc == 0)
        return 1;
    return errno == EEXIST ? 0 : -1;
}

static int number_name(struct instr_phrase *name, struct instr_phrase stem, uint64_t number)
{
    *name = stem;
    instr_phrase_add(name, "-");
    instr_phrase_add_number(name, number);
    return instr_phrase_check(name);
}

static bool is_taken(struct instr_phrase stem, uint64_t number)
{
    struct instr_phrase name;
    return number_name(&name, stem, number) == 0 && access(name.text, F_OK) == 0;
}

/* Returns the end of a row of taken numbers, from `taken` on, by doubling and then halving. */
static uint64_t skip_taken(struct instr_phrase stem, uint64_t taken)
{
    uint64_t step = 1;
    for (; step < UINT32_MAX && is_taken(stem, taken + step); step *= 2)
        taken += step;
    while (step /= 2)
        taken += is_taken(stem, taken + step) ? step : 0;
    return taken;
}

/* Appends a free number, from `number` on, to `name`. Trying each would take a program that has
 * thousands of children quadratic time, so only among the low numbers is it surely the first. */
static int claim_numbered(struct instr_phrase *name, uint64_t number)
{
    enum { TRIED_IN_TURN = 16 };
    for (struct instr_phrase stem = *name;; number++) {
        int claimed = number_name(name, stem, number) < 0 ? -1 : try_claim(name);
        if (claimed != 0)
            return claimed < 0 ? -1 : 0;
        if (number >= TRIED_IN_TURN)
            number = skip_taken(stem, number);
    }
}

int instr_experiment_claim(const struct instr_wish *wish, char experiment[PATH_MAX])
{
    struct instr_phrase name = instr_phrase_in(experiment, PATH_MAX);
    instr_phrase_add(&name, wish->path);
    if (wish->numbered)
        return claim_numbered(&name, 1);
    int claimed = instr_phrase_check(&name) < 0 ? -1 : try_claim(&name);
    if (claimed != 0)
        return claimed < 0 ? -1 : INSTR_CLAIMED_AS_WISHED;

    name = instr_phrase_in(experiment, PATH_MAX);
    instr_phrase_add(&name, wish->path);
    if (!instr_is_plain_directory(wish->path))
        return claim_numbered(&name, 2) < 0 ? -1 : INSTR_CLAIMED_BESIDE;
    instr_phrase_add(&name, "/");
    add_default_name(&name, wish->program);
    return claim_numbered(&name, 1) < 0 ? -1 : INSTR_CLAIMED_INSIDE;
}
