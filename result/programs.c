#include "result/programs.h"

#include "common/keys.h"
#include "common/map.h"
#include "common/path.h"
#include "common/text.h"

/* An ensemble may give each of its members a name of its own. */
enum { MOST_NAMED = 8 };

static char *name_job(const struct programs *programs)
{
    struct instr_text text = {0};
    size_t count = programs->names.count;
    for (size_t i = 0; i < count && i < MOST_NAMED; i++)
        instr_text_printf(&text, "%s%s", i ? " + " : "", programs->names.items[i]);
    if (count > MOST_NAMED)
        instr_text_printf(&text, " + %zu more", count - MOST_NAMED);
    return text.data;
}

/* NULL if nothing says. */
static const char *name_of(const struct instr_trace *trace, uint32_t process, const char *begun)
{
    const char *path = trace->processes[process].program;
    if (!path)
        path = begun ? begun : instr_trace_metadata(trace, INSTR_META_PROGRAM);
    return path && *instr_path_base(path) ? instr_path_base(path) : NULL;
}

struct programs programs_find(const struct instr_trace *trace, const char *const *begun)
{
    struct programs programs = {.of_process = instr_alloc(trace->process_count, sizeof(uint32_t))};
    struct instr_keys known = {0};
    struct instr_map by_rank = {0};
    for (uint32_t i = 0; i < trace->process_count; i++) {
        const struct instr_trace_process *process = &trace->processes[i];
        uint64_t *number = instr_map_slot(&by_rank, process->rank);
        const char *name = name_of(trace, i, begun ? begun[i] : NULL);
        if (name && !process->is_accelerator) {
            *number = instr_keys_add_string(&known, name);
            if (*number == programs.names.count)
                instr_vec_push(&programs.names, name);
        }
        programs.of_process[i] = (uint32_t)*number;
    }
    if (programs.names.count == 0)
        instr_vec_push(&programs.names, "program");
    programs.job = name_job(&programs);
    instr_map_free(&by_rank);
    instr_keys_free(&known);
    return programs;
}

void programs_free(struct programs *programs)
{
    instr_vec_free(&programs->names);
    free(programs->of_process);
    free(programs->job);
}
