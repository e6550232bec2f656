#include "cube/gate.h"

#include "common/text.h"
#include "cube/lookup.h"
#include "cube/counters.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool parse_limit(struct cube_gate *gate, char *text)
{
    static const struct {
        const char *suffix;
        int unit;
        double divisor;
    } units[] = {
        {"", CUBE_GATE_PLAIN, 1},       {"%", CUBE_GATE_PERCENT, 1},    {"s", CUBE_GATE_SECONDS, 1},
        {"ms", CUBE_GATE_SECONDS, 1e3}, {"us", CUBE_GATE_SECONDS, 1e6},
    };
    char *end;
    double value = strtod(text, &end);
    if (end == text || !isfinite(value))
        return false;
    const char *suffix = instr_trim(end);
    for (size_t i = 0; i < INSTR_COUNT(units); i++) {
        if (strcasecmp(suffix, units[i].suffix) == 0) {
            gate->unit = units[i].unit;
            gate->limit = value / units[i].divisor;
            return true;
        }
    }
    return false;
}

static bool parse(struct cube_gate *gate, char *text)
{
    char *sign = strpbrk(text, "<>");
    if (!sign)
        return false;
    gate->above = *sign == '>';
    gate->or_equal = sign[1] == '=';
    *sign = '\0';
    snprintf(gate->metric, sizeof gate->metric, "%s", instr_trim(text));
    return gate->metric[0] && parse_limit(gate, sign + 1 + gate->or_equal);
}

int cube_gate_parse(struct cube_gate *gate, const char *text, struct instr_error *err)
{
    char copy[sizeof gate->metric];
    if ((size_t)snprintf(copy, sizeof copy, "%s", text) < sizeof copy && parse(gate, copy))
        return 0;
    return instr_fail(err, NULL, 0,
                      "--fail-if '%s': expected a condition such as 'mpi_latesender>5%%' or "
                      "'time>2.5s', in quotes",
                      text);
}

static double percent(double part, double whole)
{
    return part == 0 ? 0 : 100 * part / fabs(whole);
}

static bool lacks_threads(const struct cube *cube, const char *name)
{
    cube_id metric = cube ? cube_lookup_metric(cube, name, NULL) : CUBE_NONE;
    return metric != CUBE_NONE && cube_lacks_threads(cube, metric);
}

static int measure(const struct cube_gate *gate, const struct cube *result,
                   const struct cube *baseline, double *value, struct instr_error *err)
{
    cube_id id = cube_lookup_metric(result, gate->metric, err);
    if (id == CUBE_NONE)
        return -1;
    const struct cube_metric *metric = &result->metrics[id];
    if (gate->unit == CUBE_GATE_SECONDS && strcmp(metric->unit, "sec") != 0)
        return instr_fail(err, NULL, 0, "%s is not a time", metric->name);
    *value = cube_total(result, id);

    if (baseline) {
        cube_id old = cube_find_metric(baseline, metric->name);
        if (old == CUBE_NONE)
            return instr_fail(err, NULL, 0, "the baseline has no metric %s", metric->name);
        double before = cube_total(baseline, old);
        *value =
            gate->unit == CUBE_GATE_PERCENT ? percent(*value - before, before) : *value - before;
        return 0;
    }
    if (gate->unit != CUBE_GATE_PERCENT)
        return 0;
    if (metric->aggregation == CUBE_RATIO) {
        *value *= 100;
        return 0;
    }
    cube_id whole = cube_root_metric(result, id);
    if (strcmp(metric->unit, "sec") == 0 && cube_find_metric(result, "time") != CUBE_NONE)
        whole = cube_find_metric(result, "time");
    if (whole == id)
        return instr_fail(err, NULL, 0, "%s is always 100%% of itself; give a limit without %%",
                          metric->name);
    *value = percent(*value, cube_total(result, whole));
    return 0;
}

int cube_gate_check(const struct cube_gate *gate, const struct cube *result,
                    const struct cube *baseline, struct instr_error *err)
{
    double value = 0;
    if (measure(gate, result, baseline, &value, err) < 0)
        return instr_fail(err, NULL, 0, "--fail-if: %s", err->text);
    if (lacks_threads(result, gate->metric) || lacks_threads(baseline, gate->metric)) {
        instr_fail(err, NULL, 0, "failed: %s cannot pass, since some threads did not record it",
                   gate->metric);
        return 1;
    }
    if (value == gate->limit ? !gate->or_equal : (value > gate->limit) != gate->above)
        return 0;

    static const char *const suffixes[] = {
        [CUBE_GATE_PLAIN] = "", [CUBE_GATE_PERCENT] = "%", [CUBE_GATE_SECONDS] = " s"};
    const char *suffix = suffixes[gate->unit];
    if (isinf(value)) {
        instr_fail(err, NULL, 0, "failed: %s was zero before, and is not now", gate->metric);
        return 1;
    }
    instr_fail(err, NULL, 0, "failed: %s %s %.6g%s, which is %s%s the limit of %.6g%s",
               gate->metric, baseline ? "changed by" : "is", value, suffix,
               gate->or_equal ? "at or " : "", gate->above ? "above" : "below", gate->limit,
               suffix);
    return 1;
}
