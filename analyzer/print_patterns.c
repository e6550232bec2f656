/* Prints docs/patterns.md from the metric table. */
#include "cube/catalog.h"

#include <assert.h>
#include <stdio.h>

#define LATECOMER "the enter of a [latecomer](mpi.md#who-waits-for-whom)"
#define ALL_OR_LATECOMER \
    ("Last enter − own enter, if no rank left before that; else until " LATECOMER)
#define AFTER_OTHER ", from the end of any other wait in the call, if this part is the longer"

/* The formulas are the analyzer's, in detect/, so they are told here and not in the table. */
static const char *const formulas[METRIC_COUNT] = {
    [METRIC_INIT_WAIT] = "Last enter − own enter",
    [METRIC_FINALIZE_WAIT] = "Last enter − own enter",
    [METRIC_WAIT_AT_CREATE] = "Last enter − own enter, if no rank left before that",
    [METRIC_WAIT_AT_FREE] = "Last enter − own enter, if no rank left before that",
    [METRIC_COMM_WAIT] = ALL_OR_LATECOMER,
    [METRIC_FILE_WAIT] = ALL_OR_LATECOMER,
    [METRIC_IO_WAIT] = ALL_OR_LATECOMER,
    [METRIC_WINDOW_LATECOMER] = ("Until " LATECOMER),
    [METRIC_FENCE_LATECOMER] = ("Until " LATECOMER),
    [METRIC_LATECOMER_WAIT] = ("Until " LATECOMER AFTER_OTHER),
    [METRIC_PROGRESS_WAIT] = ("Until " LATECOMER AFTER_OTHER),
    [METRIC_EXCHANGE_WAIT] = ("Until the posting of the receive" AFTER_OTHER),
    [METRIC_STALL_WAIT] = ("Until the enter of the partner's wait" AFTER_OTHER),
    [METRIC_NEIGHBOR_WAIT] = "Last enter of a neighbour − own enter",
    [METRIC_DETACH_WAIT] = "Last posting of a receive − own enter",
    [METRIC_BARRIER_WAIT] = "Last enter − own enter",
    [METRIC_LATE_POST] = "Enter of the last target's post − own enter",
    [METRIC_EARLY_WAIT] = "Enter of the last origin's complete − own enter",
    [METRIC_LATE_COMPLETE] = "The same, from the end of the last transfer",
    [METRIC_WAIT_AT_FENCE] = "Last enter − own enter, if no rank left before that",
    [METRIC_RMA_SYNC_LOCK_CONTENTION] = "Leave of the holder's unlock − own enter",
    [METRIC_RMA_SYNC_PROGRESS] = "The target's return to MPI − own enter",
    [METRIC_LATE_SENDER] = "Enter of the send − enter of the call that completes the receive",
    [METRIC_WRONG_ORDER] = "A Late Sender, in full, if a later receive takes an older message",
    [METRIC_LATE_RECEIVER] =
        ("Posting of the receive − enter of the call that completes the send, if "
         "that call had not returned and has no Late Sender"),
    [METRIC_PROBE_WAIT] = "Enter of the send − enter of the probe",
    [METRIC_NONBLOCKING_WAIT] = "Last start that it needs − enter of the completing call",
    [METRIC_POLLING_WAIT] = "The failed polls before a completion, until the partner's start",
    [METRIC_EARLY_REDUCE] = "Last sender's enter − the root's enter",
    [METRIC_EARLY_SCAN] = "Last enter of a lower rank − own enter",
    [METRIC_LATE_BROADCAST] = "The root's enter − own enter",
    [METRIC_NXN_WAIT] = "Last enter − own enter",
    [METRIC_IRREGULAR_WAIT] = "Last enter − own enter, if no rank left before that",
    [METRIC_RMA_COMM_LATE_POST] = "Enter of the last target's post − own enter",
    [METRIC_RMA_COMM_LOCK_CONTENTION] = "Leave of the holder's unlock − own enter",
    [METRIC_RMA_COMM_PROGRESS] = "The target's return to MPI − own enter",
    [METRIC_OMP_EBARRIER_WAIT] = "Last enter or end of a task there − own enter − own tasks",
    [METRIC_OMP_IBARRIER_WAIT] = "Last enter or end of a task there − own enter − own tasks",
    [METRIC_CRITICAL_CONTENTION] = "The previous holder's release − own enter",
    [METRIC_LOCK_CONTENTION] = "The previous holder's release − own enter",
    [METRIC_TASK_WAIT] =
        "The end or creation of a task elsewhere − the start of idling, from 0.1 ms",
    [METRIC_JOIN_WAIT] = "The thread's end − own enter",
    [METRIC_MUTEX_CONTENTION] = "The previous holder's release − own enter",
    [METRIC_CONDITION_CONTENTION] = "The previous holder's release of the mutex − own release",
};

static void print_formulas(void)
{
    puts("## Wait states\n\n"
         "A wait ends, at the latest, when its call does. A call that completes several operations "
         "is\n"
         "charged only the longest of their waits, and a test that succeeds never waits.\n\n"
         "| Wait state | Name | Length |\n|---|---|---|");
    for (enum instr_metric metric = 0; metric < METRIC_COUNT; metric++) {
        const struct instr_metric_info *info = &instr_catalog[metric];
        assert(info->kind != METRIC_IS_WAIT || formulas[metric]);
        if (formulas[metric])
            printf("| %s | `%s` | %s |\n", info->title, info->name, formulas[metric]);
    }
}

static void print_metric(const struct instr_metric_info *info)
{
    for (enum instr_metric up = info->parent; up != METRIC_NONE; up = instr_catalog[up].parent)
        fputs("  ", stdout);
    printf("- **%s** (`%s`). %s", info->title, info->name, info->meaning);
    if (*info->advice)
        printf(" *%s*", info->advice);
    putchar('\n');
}

int main(void)
{
    puts("# Patterns and metrics\n\n"
         "<!-- Generated from cube/catalog.def by `make update-patterns`. -->\n\n"
         "A metric's value includes those of its children. Where Scalasca has a metric of the same "
         "name,\n"
         "it means the same. [The analyzer's page](analyzer.md) says how they are found.\n");
    print_formulas();
    for (enum instr_metric metric = 0; metric < METRIC_COUNT; metric++) {
        if (instr_catalog[metric].parent == METRIC_NONE)
            printf("\n## %s\n\nUnit: `%s`.\n\n", instr_catalog[metric].title,
                   instr_catalog_unit(metric));
        print_metric(&instr_catalog[metric]);
    }
    return 0;
}
