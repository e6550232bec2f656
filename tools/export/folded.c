/* Folded stacks for flame graphs: each call path with its own nanoseconds over all locations. */
#include "common/utf8.h"
#include "tools/export/format.h"

struct path {
    uint32_t parent, region;
    int64_t own;
};

/* Path 0 stands for the caller of the outermost regions. A visit's value is its path. */
struct paths {
    INSTR_VEC(struct path) list;
    struct instr_map by_call;
    INSTR_VEC(uint32_t) regions; /* of the path being printed, innermost first */
};

static void start(struct export_job *job)
{
    struct paths *paths = job->state = instr_alloc(1, sizeof *paths);
    instr_vec_push(&paths->list, (struct path){0});
}

static void enter(void *context, struct instr_visit *visit)
{
    struct paths *paths = ((struct export_job *)context)->state;
    uint64_t *known = instr_map_slot(&paths->by_call, visit->value << 32 | visit->region);
    if (!*known) {
        *known = paths->list.count;
        instr_vec_push(&paths->list, (struct path){(uint32_t)visit->value, visit->region, 0});
    }
    visit->value = *known;
}

static void leave(void *context, const struct instr_visit *visit)
{
    const struct export_job *job = context;
    struct path *list = ((struct paths *)job->state)->list.items;
    int64_t time = export_nanoseconds(job, visit->leave) - export_nanoseconds(job, visit->enter);
    list[visit->value].own += time;
    list[list[visit->value].parent].own -= time;
}

/* The format has no way to escape its separators. */
static void put_frame(FILE *out, const char *name)
{
    char *valid = instr_utf8_repair(name, strlen(name));
    for (const unsigned char *at = (const unsigned char *)valid; *at; at++)
        putc_unlocked(*at == ';' ? ':' : *at < ' ' ? ' ' : *at, out);
    free(valid);
}

static void put_path(const struct export_job *job, struct paths *paths, const struct path *path)
{
    for (const struct path *at = path; at != paths->list.items; at = &paths->list.items[at->parent])
        instr_vec_push(&paths->regions, at->region);
    while (paths->regions.count > 0) {
        put_frame(job->out, job->trace->regions[paths->regions.items[--paths->regions.count]].name);
        putc_unlocked(paths->regions.count > 0 ? ';' : ' ', job->out);
    }
    export_put_fixed(job->out, path->own, 0);
    putc_unlocked('\n', job->out);
}

static void finish(struct export_job *job)
{
    struct paths *paths = job->state;
    for (size_t i = 1; i < paths->list.count; i++) {
        if (paths->list.items[i].own > 0)
            put_path(job, paths, &paths->list.items[i]);
    }
    instr_vec_free(&paths->list);
    instr_vec_free(&paths->regions);
    instr_map_free(&paths->by_call);
    free(paths);
}

const struct export_format export_folded = {
    .name = "folded",
    .start = start,
    .walk = {.enter = enter, .leave = leave},
    .finish = finish,
};
