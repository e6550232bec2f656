#include "analyzer/postmortem/endings.h"

#include "analyzer/findings/words.h"

#include <signal.h>

enum { MOST_WAYS = 12 };

static const struct {
    const char *words; /* NULL for an orderly end */
    bool has_code;
} ways[INSTR_ENDING_COUNT] = {
    [INSTR_ENDED_UNKNOWN] = {"The run was killed", false},
    [INSTR_ENDED_SIGNAL] = {"The run was ended by signal", true},
    [INSTR_ENDED_ABORT] = {"The run called MPI_Abort with code", true},
    [INSTR_ENDED_STOPPED] = {"Recording stopped early", false},
    [INSTR_ENDED_MISSING] = {"Nothing was recorded", false},
    [INSTR_ENDED_UNFINALIZED] = {"The run exited before MPI_Finalize with status", true},
    [INSTR_ENDED_NOT_YET] = {"The run is still going", false},
};

static bool may_have_exited(const struct instr_trace_process *process)
{
    return process->ending == INSTR_ENDED_UNKNOWN && process->ending_code == INSTR_EXITS_UNSEEN;
}

static bool has_ending(const struct instr_trace *trace, enum instr_ending ending)
{
    for (uint32_t i = 0; i < trace->process_count; i++)
        if (trace->processes[i].ending == ending)
            return true;
    return false;
}

bool endings_are_to_come(const struct instr_trace *trace)
{
    return has_ending(trace, INSTR_ENDED_NOT_YET);
}

/* Launchers, batch systems and terminals send these to all ranks, in no telling order. */
static bool was_told_to_stop(const struct instr_trace_process *process)
{
    int code = process->ending_code;
    return process->ending == INSTR_ENDED_SIGNAL &&
           (code == SIGTERM || code == SIGINT || code == SIGHUP || code == SIGQUIT ||
            code == SIGUSR1 || code == SIGUSR2);
}

uint32_t endings_find_cause(const struct instr_trace *trace)
{
    uint32_t first = NONE, killed = NONE, killed_count = 0;
    for (uint32_t i = 0; i < trace->process_count; i++) {
        const struct instr_trace_process *process = &trace->processes[i];
        if (process->ending == INSTR_ENDED_UNKNOWN && killed_count++ == 0)
            killed = i;
        if (ways[process->ending].has_code && process->ending_time &&
            (first == NONE || process->ending_time < trace->processes[first].ending_time))
            first = i;
    }
    if (first == NONE || !was_told_to_stop(&trace->processes[first]))
        return first;
    return killed_count == 1 ? killed : NONE;
}

void endings_add_manner(struct instr_text *text, const struct instr_trace_process *process,
                        bool is_in_mpi)
{
    int code = process->ending_code;
    if (process->ending == INSTR_ENDED_SIGNAL)
        instr_text_printf(text, " died of signal %d (%s)", code, strsignal(code));
    else if (process->ending == INSTR_ENDED_ABORT)
        instr_text_printf(text, " aborted the job with code %d", code);
    else if (may_have_exited(process))
        instr_text_add(text, " ended without notice, by _exit, exec or a kill");
    else if (process->ending == INSTR_ENDED_UNKNOWN)
        instr_text_add(text, " was killed at an unknown time, as by SIGKILL or for lack of memory");
    else if (is_in_mpi)
        instr_text_printf(text, " failed inside an MPI call and exited with status %d", code);
    else
        instr_text_printf(text, " exited with status %d without calling MPI_Finalize", code);
}

/* Warns of all processes that ended as `example` did, and marks them in `is_told`. */
static void add_way(struct notes *notes, const struct analysis *analysis, uint32_t example,
                    bool *is_told)
{
    const struct instr_trace *trace = analysis->trace;
    const struct instr_trace_process *model = &trace->processes[example];
    bool has_code = ways[model->ending].has_code;
    bool *chosen = instr_alloc(trace->location_count, sizeof *chosen);
    for (uint32_t i = 0; i < trace->location_count; i++) {
        uint32_t index = trace->locations[i].process;
        const struct instr_trace_process *process = &trace->processes[index];
        chosen[i] = process->ending == model->ending &&
                    (!has_code || process->ending_code == model->ending_code);
        is_told[index] |= chosen[i];
    }
    struct instr_text text = {0};
    instr_text_add(&text, may_have_exited(model)
                              ? "The run ended without notice, by _exit, exec or a kill"
                              : ways[model->ending].words);
    if (has_code)
        instr_text_printf(&text, " %d", model->ending_code);
    /* The trace does not say whether a rank that has stopped recording still runs. */
    if (analysis->master_count > 1 &&
        (model->ending != INSTR_ENDED_NOT_YET || !has_ending(trace, INSTR_ENDED_STOPPED))) {
        instr_text_add(&text, " on ");
        words_add_locations(&text, analysis, chosen, false);
    }
    if (model->ending == INSTR_ENDED_UNKNOWN)
        instr_text_add(&text, ". How long it went on after the last recorded event is unknown, and "
                              "that time may be missing from all figures");
    if (model->ending == INSTR_ENDED_NOT_YET)
        instr_text_add(&text, ". This is the run so far");
    notes_add(notes, true, "%s.", text.data);
    notes->is_partial = true;
    instr_text_free(&text);
    free(chosen);
}

void notes_add_endings(struct notes *notes, const struct analysis *analysis)
{
    const struct instr_trace *trace = analysis->trace;
    bool *is_told = instr_alloc(trace->process_count, sizeof *is_told);
    uint32_t cause = endings_find_cause(trace);
    if (cause != NONE)
        add_way(notes, analysis, cause, is_told);
    for (uint32_t i = 0, count = 0; i < trace->process_count && count < MOST_WAYS; i++) {
        if (!is_told[i] && ways[trace->processes[i].ending].words) {
            add_way(notes, analysis, i, is_told);
            count++;
        }
    }
    free(is_told);
}
