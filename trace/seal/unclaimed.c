#include "trace/seal/unclaimed.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>

#include "common/path.h"
#include "common/text.h"
#include "trace/seal/liveness.h"
#include "trace/seal/run.h"
#include "trace/write/directory.h"

#define DEFAULT_PREFIX "instr-"

struct staged {
    char *path, *launch;
    uint32_t rank; /* or INSTR_NO_ID */
    uint64_t realtime;
};
typedef INSTR_VEC(struct staged) staged_list;

int instr_refuse_live(const char *path, char *reason, struct instr_recovery *recovery,
                      struct instr_error *err)
{
    recovery->is_live = true;
    instr_fail(err, path, 0, "%s. Wait for its end; if it is dead, use `instr recover --force`",
               reason);
    free(reason);
    return -1;
}

bool instr_is_staging(const char *path)
{
    return strstr(instr_path_base(path), INSTR_STAGING_INFIX) &&
           instr_directory_holds(path, INSTR_JOURNAL_FILE);
}

/* Takes over `path`. */
static struct staged describe(char *path)
{
    struct staged staged = {.path = path, .rank = INSTR_NO_ID};
    struct instr_journal_contents journal;
    if (instr_journal_load(&journal, path, NULL) < 0)
        return staged;
    const struct instr_definition *identity = instr_journal_last(&journal, INSTR_DEF_PROCESS);
    const struct instr_definition *rank = instr_journal_last(&journal, INSTR_DEF_RANK);
    if (identity) {
        staged.launch = instr_strdup(identity->process.launch);
        staged.rank = rank ? rank->rank.rank : identity->process.rank_hint;
        staged.realtime = identity->process.realtime;
    }
    instr_journal_contents_free(&journal);
    return staged;
}

static int newest_first(const void *left, const void *right)
{
    const struct staged *a = left, *b = right;
    return a->realtime != b->realtime ? INSTR_COMPARE(b->realtime, a->realtime)
                                      : strcmp(a->path, b->path);
}

/* Adds the staging directories of the wish `stem`, and keeps the list sorted. */
static void list_staged(const char *stem, staged_list *list)
{
    char *parent = *instr_path_base(stem) ? instr_path_directory(stem) : instr_strdup(stem);
    char *prefix = instr_format("%s" INSTR_STAGING_INFIX, instr_path_base(stem));
    int parent_length = (int)(instr_path_base(stem) - stem);
    DIR *listing = opendir(parent);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (instr_starts_with(entry->d_name, prefix))
            instr_vec_push(list,
                           describe(instr_format("%.*s%s", parent_length, stem, entry->d_name)));
    if (listing)
        closedir(listing);
    free(parent);
    free(prefix);
    instr_vec_sort(list, newest_first);
}

static void free_list(staged_list *list)
{
    instr_vec_each (staged, list) {
        free(staged->path);
        free(staged->launch);
    }
    instr_vec_free(list);
}

/* The length of "instr-app" in "instr-app-12", or 0 if `path` has no such number. */
static size_t length_before_number(const char *path)
{
    const char *dash = strrchr(instr_path_base(path), '-');
    bool is_numbered = dash && dash[1] && !dash[1 + strspn(dash + 1, "0123456789")];
    return is_numbered ? (size_t)(dash - path) : 0;
}

bool instr_unclaimed_find(const char *path, bool only_dead, char staging[PATH_MAX])
{
    staged_list list = {0};
    char *inside = instr_format("%s/", path);
    list_staged(inside, &list);
    free(inside);
    list_staged(path, &list);
    if (length_before_number(path) > 0) {
        char *stem = instr_strndup(path, length_before_number(path));
        list_staged(stem, &list);
        free(stem);
    }
    *staging = '\0';
    for (size_t i = 0; i < list.count && !*staging; i++) {
        char *reason = only_dead ? instr_process_liveness(list.items[i].path) : NULL;
        if (!reason)
            snprintf(staging, PATH_MAX, "%s", list.items[i].path);
        free(reason);
    }
    free_list(&list);
    return *staging;
}

/* Takes from `list` the newest process of each other rank that `job`'s launcher started. */
static void gather_job(staged_list *job, staged_list *list)
{
    struct staged first = job->items[0];
    struct instr_map ranks = {0};
    *instr_map_slot(&ranks, first.rank) = 1;
    instr_vec_each (staged, list) {
        if (!first.launch || first.rank >= INSTR_MAX_RANKS || !staged->launch ||
            staged->rank >= INSTR_MAX_RANKS || strcmp(staged->launch, first.launch) != 0 ||
            instr_map_find(&ranks, staged->rank))
            continue;
        *instr_map_slot(&ranks, staged->rank) = 1;
        instr_vec_push(job, *staged);
        *staged = (struct staged){0};
    }
    instr_map_free(&ranks);
}

static bool is_mpi_rank(const char *path)
{
    struct instr_journal_contents journal;
    if (instr_journal_load(&journal, path, NULL) < 0)
        return false;
    bool has_rank = instr_journal_last(&journal, INSTR_DEF_RANK);
    instr_journal_contents_free(&journal);
    return has_rank;
}

static int claim(const char *stem, const char *wanted, char *experiment, struct instr_error *err)
{
    struct instr_wish wish = {
        .numbered = !wanted && instr_starts_with(instr_path_base(stem), DEFAULT_PREFIX) &&
                    length_before_number(stem) == 0};
    snprintf(wish.path, sizeof wish.path, "%s", wanted ? wanted : stem);
    if (!wanted && !*instr_path_base(stem)) /* it was staged inside */
        snprintf(wish.path, sizeof wish.path, "%.*s", (int)strlen(stem) - 1, *stem ? stem : ".");

    /* Rank 0 may have died between claiming the name and moving in. */
    char *processes = instr_path_join(wish.path, INSTR_PROCESSES_DIR);
    bool is_claimed =
        wanted && instr_path_is_directory(processes) && !instr_is_plain_directory(wanted);
    free(processes);
    if (is_claimed)
        memcpy(experiment, wish.path, sizeof wish.path);
    else if (instr_experiment_claim(&wish, experiment) < 0)
        return instr_fail(err, wish.path, 0, "cannot create: %s", strerror(errno));
    return 0;
}

static int move_in(const staged_list *job, const char *experiment, struct instr_error *err)
{
    const struct staged *first = job->items;
    bool is_serial =
        job->count == 1 && (first->rank >= INSTR_MAX_RANKS || !is_mpi_rank(first->path));
    instr_vec_each (staged, job) {
        char *target =
            instr_format("%s/" INSTR_PROCESSES_DIR "/%u", experiment, is_serial ? 0 : staged->rank);
        int rc = rename(staged->path, target);
        if (rc < 0)
            instr_fail(err, staged->path, 0, "cannot move to %s: %s", target, strerror(errno));
        free(target);
        if (rc < 0)
            return -1;
    }
    return 0;
}

int instr_unclaimed_adopt(const char *staging, const char *wanted, bool force,
                          struct instr_recovery *recovery, struct instr_error *err)
{
    const char *infix = strstr(instr_path_base(staging), INSTR_STAGING_INFIX);
    char *stem = instr_strndup(staging, (size_t)(infix - staging));
    staged_list list = {0}, job = {0};
    instr_vec_push(&job, describe(instr_strdup(staging)));
    list_staged(stem, &list);
    gather_job(&job, &list);

    char *reason = NULL;
    for (size_t i = 0; i < job.count && !reason && !force; i++)
        reason = instr_process_liveness(job.items[i].path);
    int rc = reason ? instr_refuse_live(wanted ? wanted : staging, reason, recovery, err)
                    : claim(stem, wanted, recovery->directory, err);
    if (rc == 0)
        rc = move_in(&job, recovery->directory, err);
    free_list(&list);
    free_list(&job);
    free(stem);
    return rc;
}
