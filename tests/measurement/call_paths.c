/* Prints a trace's call paths as "PATH THREAD VISITS SECONDS", the time with the callees, followed
 * by its notes, throttled regions and endings. Fails unless every location's visits nest. Paths are
 * cut after a few levels, so that deep recursion stays short. */
#include "common/keys.h"
#include "common/text.h"
#include "trace/read/decode.h"

#include <stdio.h>
#include <string.h>

enum { SHOWN_DEPTH = 5 };

struct sums {
    uint64_t visits, ticks;
};

struct open_visit {
    uint32_t region, path;
    uint64_t entered;
};

struct walk {
    const struct instr_trace *trace;
    struct instr_keys paths;
    INSTR_VEC(struct sums) sums;
    INSTR_VEC(struct open_visit) stack;
    struct instr_map children;
};

static uint32_t path_into(struct walk *walk, uint32_t region)
{
    size_t depth = walk->stack.count < SHOWN_DEPTH ? walk->stack.count : SHOWN_DEPTH - 1;
    uint32_t parent = depth ? walk->stack.items[depth - 1].path : INSTR_NO_KEY;
    uint64_t *known = instr_map_slot(&walk->children, (uint64_t)parent << 32 | region);
    if (!*known) {
        char *text = instr_format("%s%s%s", depth ? instr_keys_string(&walk->paths, parent) : "",
                                  depth ? ";" : "", walk->trace->regions[region].name);
        *known = instr_keys_add_string(&walk->paths, text) + 1;
        instr_vec_resize(&walk->sums, walk->paths.list.count);
        free(text);
    }
    return (uint32_t)*known - 1;
}

static bool take(struct walk *walk, const struct instr_event *event)
{
    if (event->record.kind == INSTR_RECORD_ENTER) {
        uint32_t path = path_into(walk, event->record.region);
        uint64_t visits = 1;
        instr_event_attribute(event, INSTR_ATTRIBUTE_POLL_COUNT, &visits);
        walk->sums.items[path].visits += visits;
        instr_vec_push(&walk->stack, (struct open_visit){event->record.region, path, event->time});
    } else if (event->record.kind == INSTR_RECORD_LEAVE) {
        if (!walk->stack.count || instr_vec_last(&walk->stack).region != event->record.region)
            return false;
        struct open_visit visit = walk->stack.items[--walk->stack.count];
        walk->sums.items[visit.path].ticks += event->time - visit.entered;
    }
    return true;
}

static int print_location(const struct instr_trace *trace, uint32_t location,
                          struct instr_error *err)
{
    struct instr_decoder decoder;
    if (instr_decoder_open(&decoder, trace, location, err) < 0)
        return -1;
    struct walk walk = {.trace = trace};
    struct instr_event event;
    int rc;
    while ((rc = instr_decoder_next(&decoder, &event, err)) > 0 && take(&walk, &event)) {
    }
    if (rc > 0 || (rc == 0 && (walk.stack.count || decoder.backward_steps)))
        rc = instr_fail(err, instr_decoder_path(&decoder), 0, "visits do not nest");
    for (uint32_t path = 0; path < walk.sums.count; path++)
        printf("%s\t%u\t%llu\t%.6f\n", instr_keys_string(&walk.paths, path),
               trace->locations[location].thread, (unsigned long long)walk.sums.items[path].visits,
               (double)walk.sums.items[path].ticks / (double)trace->ticks_per_second);

    instr_decoder_close(&decoder);
    instr_keys_free(&walk.paths);
    instr_vec_free(&walk.sums);
    instr_vec_free(&walk.stack);
    instr_map_free(&walk.children);
    return rc;
}

static void print_facts(const struct instr_trace *trace)
{
    printf("# locations %u\n", trace->location_count);
    printf("# ending %u code %d\n", trace->processes[0].ending, trace->processes[0].ending_code);
    for (uint32_t i = 0; i < trace->region_count; i++)
        if (trace->regions[i].throttled)
            printf("# throttled %s\n", trace->regions[i].name);
    for (uint32_t i = 0; i < trace->note_count; i++)
        printf("# note %s\n", trace->notes[i]);
    for (uint32_t i = 0; i < trace->metadata_count; i++)
        for (const char *line = trace->metadata[i].value; *line; line += *line == '\n') {
            int length = (int)strcspn(line, "\n");
            printf("# %s %.*s\n", trace->metadata[i].key, length, line);
            line += length;
        }
}

int main(int count, char **arguments)
{
    struct instr_error err;
    struct instr_trace *trace = instr_trace_open(count > 1 ? arguments[1] : ".", &err);
    if (!trace)
        return instr_error_print(&err);
    int rc = 0;
    for (uint32_t location = 0; location < trace->location_count && rc == 0; location++)
        rc = print_location(trace, location, &err);
    print_facts(trace);
    instr_trace_close(trace);
    return rc < 0 ? instr_error_print(&err) : 0;
}
