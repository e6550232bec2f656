#include "tools/machine/processor.h"

#include "common/input.h"
#include "common/lines.h"
#include "common/map.h"
#include "common/ranges.h"
#include "common/text.h"

#include <sched.h>
#include <stdio.h>
#include <sys/utsname.h>

enum { MOST_CACHES = 16 };

struct value {
    char text[512]; /* empty if the kernel does not say */
};

static struct value cpu_value(int cpu, const char *folder, const char *name)
{
    char *path = instr_format("/sys/devices/system/cpu/cpu%d/%s/%s", cpu, folder, name);
    char *text = instr_read_file(path, INSTR_TEXT_FILE_LIMIT, NULL, NULL);
    struct value value;
    snprintf(value.text, sizeof value.text, "%s", text ? instr_trim(text) : "");
    free(text);
    free(path);
    return value;
}

/* How many processors a list such as "0-3,8" names; at least one. */
static uint64_t count_listed(const char *list)
{
    uint64_t count = 0;
    for (struct instr_range range; instr_range_next(&list, &range);)
        count += (uint64_t)range.last - range.first + 1;
    return count ? count : 1;
}

static void find_cores(struct processor *processor)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
        instr_vec_push(&processor->cpus, sched_getcpu());
        return;
    }
    struct instr_map seen = {0};
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, &allowed))
            continue;
        struct value siblings = cpu_value(cpu, "topology", "thread_siblings_list");
        uint64_t core = *siblings.text ? strtoull(siblings.text, NULL, 10) : (uint64_t)cpu;
        if ((*instr_map_slot(&seen, core))++ == 0)
            instr_vec_push(&processor->cpus, cpu);
    }
    instr_map_free(&seen);
}

static void find_caches(struct processor *processor)
{
    int cpu = processor->cpus.items[0];
    uint64_t threads = count_listed(cpu_value(cpu, "topology", "thread_siblings_list").text);
    for (int index = 0; index < MOST_CACHES; index++) {
        char folder[32];
        snprintf(folder, sizeof folder, "cache/index%d", index);
        uint64_t bytes;
        if (!instr_parse_size(cpu_value(cpu, folder, "size").text, &bytes))
            return;
        if (strcmp(cpu_value(cpu, folder, "type").text, "Instruction") == 0)
            continue;
        uint64_t sharers = count_listed(cpu_value(cpu, folder, "shared_cpu_list").text);
        int level = (int)strtol(cpu_value(cpu, folder, "level").text, NULL, 10);
        instr_vec_push(&processor->caches,
                       (struct cache){level, bytes, (unsigned)((sharers + threads - 1) / threads)});
    }
}

static void find_name(struct processor *processor)
{
    struct utsname system;
    snprintf(processor->name, sizeof processor->name, "%s",
             uname(&system) == 0 ? system.machine : "unknown");

    struct instr_lines lines;
    if (instr_lines_open(&lines, "/proc/cpuinfo", NULL) < 0)
        return;
    for (char *line; (line = instr_lines_next(&lines));) {
        char *colon = strchr(line, ':');
        if (colon && instr_starts_with(line, "model name")) {
            snprintf(processor->name, sizeof processor->name, "%s", instr_trim(colon + 1));
            break;
        }
    }
    instr_lines_close(&lines);
}

void processor_describe(struct processor *processor)
{
    *processor = (struct processor){0};
    find_name(processor);
    find_cores(processor);
    find_caches(processor);
}

void processor_free(struct processor *processor)
{
    instr_vec_free(&processor->cpus);
    instr_vec_free(&processor->caches);
}
