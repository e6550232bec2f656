/* Notes on what was wrong with the trace. */
#include "analyzer/findings/notes.h"

#include "analyzer/findings/words.h"
#include "analyzer/postmortem/endings.h"
#include "common/terminal.h"
#include "trace/format/records.h"

#include <inttypes.h>

enum { MOST_DAMAGED_FILES = 5 };

static const struct {
    const char *one, *many;
    bool makes_partial;
} fault_words[FAULT_COUNT] = {
    [FAULT_UNBALANCED] = {"region was not entered and left in order",
                          "regions were not entered and left in order", true},
    [FAULT_UNDEFINED] = {"reference is undefined", "references are undefined", true},
    [FAULT_BACKWARD_TIME] = {"timestamp ran backwards and was held still",
                             "timestamps ran backwards and were held still", false},
    [FAULT_UNMATCHED_SEND] = {"message has no receive", "messages have no receive", true},
    [FAULT_UNMATCHED_RECEIVE] = {"receive has no send", "receives have no send", true},
    [FAULT_INCOMPLETE_MEETING] = {"collective lacks some ranks, or differs between them",
                                  "collectives lack some ranks, or differ between them", true},
    [FAULT_ORPHAN_THREAD] = {"thread joined a team that was never forked",
                             "threads joined teams that were never forked", true},
    [FAULT_TOO_DEEP] = {"call path was folded into its caller, being too deep",
                        "call paths were folded into their callers, being too deep", false},
    [FAULT_RECORDING_OFF] =
        {"stretch was run with recording off; its time lies with the open region",
         "stretches were run with recording off; their time lies with the open "
         "regions",
         false},
};

static void add_region(struct instr_text *text, const struct analysis *analysis, uint32_t region)
{
    if (analysis->labels[region])
        instr_text_add(text, analysis->labels[region]);
    else
        words_add_name(text, region_of(analysis->trace, region)->name, false);
    instr_text_add(text, " ");
}

static void add_example(struct instr_text *text, const struct analysis *analysis,
                        enum fault_kind kind, const struct fault *fault)
{
    const struct instr_trace *trace = analysis->trace;
    instr_text_add(text, fault->count > 1 ? " (the first: " : " (");
    if (kind == FAULT_UNMATCHED_SEND || kind == FAULT_UNMATCHED_RECEIVE) {
        uint32_t own = rank_of(analysis, fault->location),
                 peer = trace->processes[fault->detail].rank;
        bool is_send = kind == FAULT_UNMATCHED_SEND;
        instr_text_printf(text, "from rank %u to rank %u, tag %u)", is_send ? own : peer,
                          is_send ? peer : own, fault->extra);
        return;
    }
    if (fault->detail != NONE && kind == FAULT_UNDEFINED)
        instr_text_printf(text, "the peer of %s ", instr_record_name(fault->detail));
    else if (fault->detail != NONE)
        add_region(text, analysis, fault->detail);
    instr_text_printf(text, "on rank %u", rank_of(analysis, fault->location));
    if (trace->locations[fault->location].thread > 0)
        instr_text_printf(text, ", thread %u", trace->locations[fault->location].thread);
    instr_text_add(text, ")");
}

static void add_fault(struct notes *notes, const struct analysis *analysis, enum fault_kind kind)
{
    struct fault fault = analysis->faults[kind];
    bool is_under_way = kind == FAULT_UNMATCHED_SEND || kind == FAULT_UNMATCHED_RECEIVE ||
                        kind == FAULT_INCOMPLETE_MEETING;
    if (fault.count == 0 || (is_under_way && endings_are_to_come(analysis->trace)))
        return;
    struct instr_text text = {0};
    instr_text_printf(&text, "%" PRIu64 " %s", fault.count,
                      fault.count == 1 ? fault_words[kind].one : fault_words[kind].many);
    add_example(&text, analysis, kind, &fault);
    bool is_blind = kind == FAULT_RECORDING_OFF;
    notes_add(notes, fault_words[kind].makes_partial || is_blind, "%s.", text.data);
    notes->is_blind |= is_blind;
    notes->is_partial |= fault_words[kind].makes_partial;
    instr_text_free(&text);
}

static void add_damage(struct notes *notes, const struct analysis *analysis)
{
    size_t count = 0;
    for (uint32_t i = 0; i < analysis->trace->process_count; i++) {
        if (analysis->processes[i].damage.count > 0 && count++ < MOST_DAMAGED_FILES)
            notes_add(notes, true, "%s", analysis->processes[i].damage.items);
    }
    if (count > MOST_DAMAGED_FILES)
        notes_add(notes, true, "%zu more processes have missing or damaged files.",
                  count - MOST_DAMAGED_FILES);
    notes->is_partial |= count > 0;
}

static void add_clock_violations(struct notes *notes, const struct analysis *analysis)
{
    if (analysis->clock_violations == 0)
        return;
    char *what = instr_format("%" PRIu64 " %s received before %s sent, so the clocks disagree",
                              analysis->clock_violations,
                              analysis->clock_violations == 1 ? "message or collective was"
                                                              : "messages or collectives were",
                              analysis->clock_violations == 1 ? "it was" : "they were");
    double shift = analysis_seconds(analysis, (double)analysis->largest_shift);
    if (analysis->largest_shift > 0)
        notes_add(notes, false, "%s. Times were corrected by up to %s.", what,
                  instr_seconds_text(shift).text);
    else
        notes_add(notes, true, "%s. Waits may be off by as much.", what);
    free(what);
}

static void add_mispairings(struct notes *notes, const struct analysis *analysis)
{
    if (analysis->mispairings > 0)
        notes_add(notes, true,
                  "%" PRIu64 " %s paired with a later send, probably because the trace lacks some "
                  "messages. Waits for those partners may be wrong.",
                  analysis->mispairings,
                  analysis->mispairings == 1 ? "receive is" : "receives are");
}

static void add_skipped(struct notes *notes, const struct analysis *analysis)
{
    uint64_t counts[UINT8_MAX + 1] = {0}, total = 0;
    each_held_process (i, analysis)
        instr_vec_each (skipped, &analysis->processes[i].skipped)
            counts[skipped->kind] += skipped->count;
    exchange_sum(analysis->share.exchange, counts, INSTR_COUNT(counts));
    struct instr_text text = {0};
    for (unsigned kind = 0; kind < INSTR_COUNT(counts); kind++) {
        if (counts[kind] == 0)
            continue;
        total += counts[kind];
        instr_text_printf(&text, "%s%" PRIu64 " ", text.length ? ", " : "", counts[kind]);
        if (instr_record_name(kind))
            instr_text_add(&text, instr_record_name(kind));
        else
            instr_text_printf(&text, "of kind %u", kind);
    }
    if (total > 0)
        notes_add(notes, false, "%" PRIu64 " %s not analysed: %s.", total,
                  total == 1 ? "record was" : "records were", text.data);
    instr_text_free(&text);
}

void notes_add_faults(struct notes *notes, const struct analysis *analysis)
{
    add_damage(notes, analysis);
    notes_add_endings(notes, analysis);
    for (uint32_t i = 0; i < analysis->trace->warning_count; i++)
        notes_add(notes, true, "%s", analysis->trace->warnings[i]);
    for (enum fault_kind kind = 0; kind < FAULT_COUNT; kind++)
        add_fault(notes, analysis, kind);
    add_clock_violations(notes, analysis);
    add_mispairings(notes, analysis);
    add_skipped(notes, analysis);
}
