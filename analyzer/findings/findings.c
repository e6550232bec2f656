#include "analyzer/findings/findings.h"

#include "analyzer/findings/estimates.h"

double work_ticks(const struct analysis *analysis)
{
    if (analysis->part.is_chosen)
        return analysis->part.without_start > 1 ? analysis->part.without_start : 1;
    instr_ticks work = ticks_between(analysis->work_begin, analysis->work_end);
    return (double)ticks_max(1, ticks_min(analysis->before_init + work + analysis->after_finalize,
                                          analysis->end - analysis->begin));
}

struct findings findings_choose(const struct result *result)
{
    struct loss losses[MAX_SUSPECTS];
    struct findings findings = {.count = losses_find(result, losses)};
    for (size_t i = 0; i < findings.count; i++)
        findings.items[i] =
            (struct finding){.loss = losses[i],
                             .cause = {.path = NONE, .scope = NONE, .call = NONE, .rival = NONE},
                             .reach = NONE};
    return findings;
}

static void trace_waits(struct findings *findings, struct analysis *analysis)
{
    struct suspect suspects[MAX_SUSPECTS];
    for (size_t i = 0; i < findings->count; i++) {
        const struct loss *loss = &findings->items[i].loss;
        suspects[i] =
            (struct suspect){loss->metric, loss->spread ? NONE : loss->path, .ticks = loss->ticks};
    }
    explain_delays(analysis, suspects, findings->count);
    for (size_t i = 0; i < findings->count; i++) {
        findings->items[i].suspect = suspects[i];
        cause_locate(&findings->items[i], analysis);
    }
}

void findings_explain(struct findings *findings, struct analysis *analysis)
{
    trace_waits(findings, analysis);
    findings_sift(findings, analysis);
    remedies_predict(findings, analysis);
    for (size_t i = 0; i < findings->count; i++)
        estimates_fit_gain(&findings->items[i], analysis);
    findings_unite(findings, analysis);
    for (size_t i = 0; i < findings->count; i++)
        cause_characterise(&findings->items[i], analysis);
    remedies_break_chains(findings, analysis);
    findings_rank(findings, analysis);
    if (findings->count == 0)
        remedies_sweep(findings, analysis);
}

void finding_free(struct finding *finding)
{
    instr_vec_free(&finding->echoes);
    instr_vec_free(&finding->suspect.exhibits);
    instr_vec_free(&finding->suspect.evidence);
    free(finding->suspect.blame);
    free(finding->cause.culprits);
    free(finding->remedy.region);
}

void findings_free(struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++)
        finding_free(&findings->items[i]);
    free(findings->sweep.region);
}
