#include "trace/seal/pieces.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>

#include "common/path.h"
#include "common/text.h"
#include "trace/seal/liveness.h"
#include "trace/seal/run.h"
#include "trace/write/directory.h"

#define DEFAULT_PREFIX "instr-"

/* Processes that know of no job are taken for one if they started within this time. It is longer
 * if their launcher names the job. */
#define NANOSECONDS_APART UINT64_C(60000000000)
enum { NAMED_JOB_FACTOR = 60 };

/* What a process's journal says of its place. */
struct piece {
    char *path, *launch, *experiment;
    uint32_t rank; /* or INSTR_NO_ID */
    uint32_t size; /* of the job; 0 if it never began MPI_Init */
    uint32_t job;  /* the token, or 0 if it never came through MPI_Init */
    uint64_t realtime;
};

typedef INSTR_VEC(struct piece) piece_list;

char *instr_process_directory(const char *experiment, uint32_t rank)
{
    return instr_format("%s/" INSTR_PROCESSES_DIR "/%u", experiment, rank);
}

bool instr_is_staging(const char *path)
{
    return strstr(instr_path_base(path), INSTR_STAGING_INFIX) &&
           instr_directory_holds(path, INSTR_JOURNAL_FILE);
}

/* Takes over `path`. */
static struct piece describe(char *path)
{
    struct piece piece = {.path = path, .rank = INSTR_NO_ID};
    struct instr_journal_contents journal;
    if (instr_journal_load(&journal, path, NULL) < 0)
        return piece;
    const struct instr_definition *identity = instr_journal_last(&journal, INSTR_DEF_PROCESS);
    const struct instr_definition *rank = instr_journal_last(&journal, INSTR_DEF_RANK);
    const struct instr_definition *job = instr_journal_last(&journal, INSTR_DEF_JOB);
    if (identity) {
        piece.launch = instr_strdup(identity->process.launch);
        piece.rank = rank ? rank->rank.rank : identity->process.rank_hint;
        piece.rank = piece.rank < INSTR_MAX_RANKS ? piece.rank : INSTR_NO_ID;
        piece.realtime = identity->process.realtime;
    }
    if (rank && rank->rank.size <= INSTR_MAX_RANKS)
        piece.size = rank->rank.size;
    if (job) {
        piece.job = job->job.token;
        piece.experiment = instr_strdup(job->job.experiment);
    }
    instr_journal_contents_free(&journal);
    return piece;
}

static void free_piece(struct piece *piece)
{
    free(piece->path);
    free(piece->launch);
    free(piece->experiment);
    *piece = (struct piece){0};
}

static void free_list(piece_list *list)
{
    instr_vec_each (piece, list)
        free_piece(piece);
    instr_vec_free(list);
}

/* Adds the staging directories whose paths begin with `stem` and the infix. With `takes_all`, also
 * all others that lie beside those. */
static void list_staged(const char *stem, bool takes_all, piece_list *list)
{
    char *parent =
        *instr_path_base(stem) ? instr_path_directory(stem) : instr_strdup(*stem ? stem : ".");
    char *prefix = instr_format("%s" INSTR_STAGING_INFIX, instr_path_base(stem));
    int parent_length = (int)(instr_path_base(stem) - stem);
    DIR *listing = opendir(parent);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (takes_all ? strstr(entry->d_name, INSTR_STAGING_INFIX) != NULL
                      : instr_starts_with(entry->d_name, prefix))
            instr_vec_push(list,
                           describe(instr_format("%.*s%s", parent_length, stem, entry->d_name)));
    if (listing)
        closedir(listing);
    free(parent);
    free(prefix);
}

static void list_inside(const char *path, piece_list *list)
{
    char *inside = instr_format("%s/", path);
    list_staged(inside, false, list);
    free(inside);
}

static int newest_first(const void *left, const void *right)
{
    const struct piece *a = left, *b = right;
    return a->realtime != b->realtime ? INSTR_COMPARE(b->realtime, a->realtime)
                                      : strcmp(a->path, b->path);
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
    piece_list list = {0};
    list_inside(path, &list);
    list_staged(path, false, &list);
    if (length_before_number(path) > 0) {
        char *stem = instr_strndup(path, length_before_number(path));
        list_staged(stem, false, &list);
        free(stem);
    }
    instr_vec_sort(&list, newest_first);

    *staging = '\0';
    for (size_t i = 0; i < list.count && !*staging; i++)
        if (!only_dead || instr_process_liveness(list.items[i].path, NULL).life != INSTR_ALIVE)
            snprintf(staging, PATH_MAX, "%s", list.items[i].path);
    free_list(&list);
    return *staging;
}

static uint64_t time_apart(const struct piece *a, const struct piece *b)
{
    return a->realtime > b->realtime ? a->realtime - b->realtime : b->realtime - a->realtime;
}

static bool are_of_one_job(const struct piece *a, const struct piece *b)
{
    if (a->rank == INSTR_NO_ID || b->rank == INSTR_NO_ID)
        return false;
    if (a->job && b->job)
        return a->job == b->job;
    if ((a->size && b->size && a->size != b->size) || (a->size && b->rank >= a->size))
        return false;
    if (a->launch || b->launch)
        return a->launch && b->launch && strcmp(a->launch, b->launch) == 0 &&
               time_apart(a, b) < NAMED_JOB_FACTOR * NANOSECONDS_APART;
    return time_apart(a, b) < NANOSECONDS_APART;
}

static char **place_of(struct instr_pieces *pieces, uint32_t rank)
{
    if (pieces->directories.count <= rank)
        instr_vec_resize(&pieces->directories, rank + 1);
    return &pieces->directories.items[rank];
}

/* Fills each gap with the piece of `model`'s job that started nearest to it. */
static void add_strays(struct instr_pieces *pieces, const struct piece *model, piece_list *strays)
{
    struct instr_map chosen = {0}; /* by rank */
    instr_vec_each (stray, strays) {
        if (!are_of_one_job(model, stray) || *place_of(pieces, stray->rank))
            continue;
        uint64_t *slot = instr_map_slot(&chosen, stray->rank);
        const struct piece *rival = (const void *)(uintptr_t)*slot;
        if (!rival || time_apart(model, stray) < time_apart(model, rival))
            *slot = (uintptr_t)stray;
    }
    struct instr_map_entry entry;
    for (size_t at = 0; instr_map_next(&chosen, &at, &entry); pieces->stray_count++) {
        const struct piece *stray = (const void *)(uintptr_t)entry.value;
        *place_of(pieces, stray->rank) = instr_strdup(stray->path);
        if (stray->size > 0)
            place_of(pieces, stray->size - 1);
    }
    instr_map_free(&chosen);
}

static bool has_gaps(const struct instr_pieces *pieces)
{
    instr_vec_each (directory, &pieces->directories)
        if (!*directory)
            return true;
    return false;
}

static void list_ranks(struct instr_pieces *pieces, const char *experiment)
{
    char *path = instr_path_join(experiment, INSTR_PROCESSES_DIR);
    DIR *listing = opendir(path);
    free(path);
    long long rank;
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (instr_parse_integer(entry->d_name, 0, INSTR_MAX_RANKS - 1, &rank) &&
            !*place_of(pieces, (uint32_t)rank))
            *place_of(pieces, (uint32_t)rank) = instr_process_directory(experiment, (uint32_t)rank);
    if (listing)
        closedir(listing);
}

/* Returns the first rank that knows the size of its job, or else the last. */
static struct piece find_model(const struct instr_pieces *pieces)
{
    struct piece model = {0};
    for (size_t rank = 0; rank < pieces->directories.count && model.size == 0; rank++) {
        if (pieces->directories.items[rank]) {
            free_piece(&model);
            model = describe(instr_strdup(pieces->directories.items[rank]));
        }
    }
    return model;
}

/* Returns false if no process has moved in there, or if those that have are not of the job of
 * `stray`, which may be NULL. */
static bool take_experiment(struct instr_pieces *pieces, const char *path,
                            const struct piece *stray)
{
    list_ranks(pieces, path);
    struct piece model = find_model(pieces);
    bool is_taken = model.path && (!stray || model.job == stray->job);
    if (is_taken) {
        snprintf(pieces->name, sizeof pieces->name, "%s", path);
        pieces->is_claimed = true;
        pieces->uses_mpi = model.size > 0;
        place_of(pieces, model.size > 0 ? model.size - 1 : 0);
    } else {
        instr_pieces_free(pieces);
    }
    if (is_taken && has_gaps(pieces)) {
        piece_list strays = {0};
        list_inside(path, &strays);
        list_staged(path, true, &strays);
        if (stray)
            list_staged(stray->path, true, &strays);
        add_strays(pieces, &model, &strays);
        free_list(&strays);
    }
    free_piece(&model);
    return is_taken;
}

/* The experiment may have been moved since, together with the piece. */
static bool take_experiment_of(struct instr_pieces *pieces, const struct piece *stray)
{
    if (!stray->job || !stray->experiment)
        return false;
    char *around = instr_path_directory(stray->path);
    char *beside = instr_path_join(around, instr_path_base(stray->experiment));
    bool is_taken = take_experiment(pieces, beside, stray) ||
                    take_experiment(pieces, around, stray) ||
                    take_experiment(pieces, stray->experiment, stray);
    free(around);
    free(beside);
    return is_taken;
}

static void choose_name(struct instr_pieces *pieces, const char *staging, const char *wanted)
{
    const char *infix = strstr(instr_path_base(staging), INSTR_STAGING_INFIX);
    char *stem = instr_strndup(staging, (size_t)(infix - staging));
    pieces->is_numbered = !wanted && instr_starts_with(instr_path_base(stem), DEFAULT_PREFIX) &&
                          length_before_number(stem) == 0;
    snprintf(pieces->name, sizeof pieces->name, "%s", wanted ? wanted : stem);
    if (!wanted && !*instr_path_base(stem)) /* it was staged inside */
        snprintf(pieces->name, sizeof pieces->name, "%.*s", (int)strlen(stem) - 1,
                 *stem ? stem : ".");
    free(stem);

    /* Rank 0 may have died between claiming the name and moving in. */
    pieces->is_claimed = wanted && instr_directory_holds(wanted, INSTR_PROCESSES_DIR) &&
                         !instr_is_plain_directory(wanted);
}

static void take_staged(struct instr_pieces *pieces, const char *staging, const char *wanted)
{
    struct piece first = describe(instr_strdup(staging));
    if (!take_experiment_of(pieces, &first)) {
        choose_name(pieces, staging, wanted);
        piece_list strays = {0};
        list_staged(staging, true, &strays);
        add_strays(pieces, &first, &strays);
        free_list(&strays);
        pieces->uses_mpi = pieces->stray_count > 1 || (pieces->stray_count == 1 && first.size > 0);
    }
    if (!pieces->uses_mpi) {
        instr_vec_each (directory, &pieces->directories)
            free(*directory);
        pieces->directories.count = 0;
        instr_vec_push(&pieces->directories, instr_strdup(staging));
        pieces->stray_count = 1;
    }
    free_piece(&first);
}

int instr_pieces_find(struct instr_pieces *pieces, const char *path, bool prefers_dead,
                      struct instr_error *err)
{
    *pieces = (struct instr_pieces){0};
    char staging[PATH_MAX];
    if (instr_is_staging(path)) {
        take_staged(pieces, path, NULL);
    } else if (take_experiment(pieces, path, NULL)) {
        pieces->uses_mpi |= pieces->directories.count > 1;
    } else if (instr_is_sealed(path)) {
        snprintf(pieces->name, sizeof pieces->name, "%s", path);
        pieces->is_claimed = true;
    } else if (instr_unclaimed_find(path, prefers_dead, staging) ||
               instr_unclaimed_find(path, false, staging)) {
        take_staged(pieces, staging, path);
    } else {
        return instr_fail(err, path, 0, "%s",
                          instr_path_is_directory(path)
                              ? "holds no run of instr: no process has recorded there"
                              : "no such experiment, and no unfinished run was meant to become it");
    }
    return 0;
}

int instr_pieces_join(struct instr_pieces *pieces, struct instr_error *err)
{
    struct instr_wish wish = {.numbered = pieces->is_numbered};
    memcpy(wish.path, pieces->name, sizeof wish.path);
    if (!pieces->is_claimed && instr_experiment_claim(&wish, pieces->name) < 0)
        return instr_fail(err, wish.path, 0, "cannot create: %s", strerror(errno));
    pieces->is_claimed = true;

    for (uint32_t rank = 0; rank < pieces->directories.count && pieces->stray_count > 0; rank++) {
        char **directory = &pieces->directories.items[rank];
        char *target = instr_process_directory(pieces->name, rank);
        if (!*directory || strcmp(*directory, target) == 0) {
            free(target);
            continue;
        }
        /* Another recovery, or the process as it ended, may have come first. */
        bool is_moved =
            rename(*directory, target) == 0 || (errno == ENOENT && instr_path_is_directory(target));
        if (!is_moved)
            instr_fail(err, *directory, 0, "cannot move to %s: %s", target, strerror(errno));
        free(*directory);
        *directory = target;
        if (!is_moved)
            return -1;
        pieces->stray_count--;
    }
    return 0;
}

void instr_pieces_free(struct instr_pieces *pieces)
{
    instr_vec_each (directory, &pieces->directories)
        free(*directory);
    instr_vec_free(&pieces->directories);
    instr_vec_each (listing, &pieces->listings)
        free(listing->names);
    instr_vec_free(&pieces->listings);
    *pieces = (struct instr_pieces){0};
}
