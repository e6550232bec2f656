#include "cube/gate.h"

#include "common/json.h"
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
    char *sign = NULL; /* the last, since a C++ name may have some too */
    for (char *at = text; (at = strpbrk(at, "<>")); at++)
        sign = at;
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

/* What a condition is about, in one result. */
struct reading {
    double value;
    double whole; /* that a percentage is of; NAN if there is none */
    bool is_time, lacks_threads;
};

static const json_t *find_efficiency(const json_t *report, const char *name)
{
    const json_t *list = json_object_get(report, "efficiencies");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *keys[] = {instr_json_text_at(json_array_get(list, i), "name"),
                              instr_json_text_at(json_array_get(list, i), "title")};
        if ((keys[0] && strcasecmp(name, keys[0]) == 0) ||
            (keys[1] && strcasecmp(name, keys[1]) == 0))
            return json_object_get(json_array_get(list, i), "value");
    }
    return NULL;
}

static bool is_one_of(const char *name, const char *const *names, size_t count)
{
    while (count > 0 && strcasecmp(name, names[count - 1]) != 0)
        count--;
    return count > 0;
}

/* Returns 1 if the name is one of the findings', -1 if those lack it, and otherwise 0. */
static int read_findings(const struct cube *cube, const char *name, struct reading *reading,
                         struct instr_error *err)
{
    static const char *const step_times[] = {"step_time", "longest_step"};
    static const char *const efficiencies[] = {
        "parallel",         "load_balance",     "serialisation", "transfer",
        "file_io",          "mpi_load_balance", "mpi_parallel",  "omp_parallel",
        "omp_load_balance", "omp_communication"};
    const struct cube_member *member = cube_member(cube, CUBE_MEMBER_FINDINGS);
    json_t *report = member ? json_loadb(member->data, member->size, 0, NULL) : NULL;
    bool is_time = is_one_of(name, step_times, INSTR_COUNT(step_times));
    const json_t *value = is_time
                              ? json_object_get(json_object_get(report, "loop"),
                                                step_times[strcasecmp(name, step_times[0]) != 0])
                              : find_efficiency(report, name);
    int rc = json_is_number(value);
    *reading = (struct reading){json_number_value(value), is_time ? NAN : 1, is_time, false};
    json_decref(report);
    if (rc == 0 && is_time)
        return instr_fail(err, NULL, 0, "%s needs a main loop%s, and the result has none", name,
                          strcasecmp(name, step_times[0]) ? " that was traced whole" : "");
    if (rc == 0 && is_one_of(name, efficiencies, INSTR_COUNT(efficiencies)))
        return instr_fail(err, NULL, 0, "this run has no efficiency '%s'", name);
    return rc;
}

static int total_within(const struct cube *cube, cube_id metric, const char *steps, double *total,
                        struct instr_error *err)
{
    if (cube->metrics[metric].aggregation != CUBE_SUM)
        return instr_fail(err, NULL, 0, "%s does not add up over a call path",
                          cube->metrics[metric].name);
    bool *is_chosen = cube_lookup_calls(cube, steps, err);
    if (!is_chosen)
        return -1;
    *total = 0;
    for (cube_id i = 0; i < cube->cnode_count; i++)
        *total += is_chosen[i] ? cube_row_total(cube, metric, i) : 0;
    free(is_chosen);
    return 0;
}

static int read_metric(const struct cube *cube, cube_id id, const char *steps,
                       struct reading *reading, struct instr_error *err)
{
    const struct cube_metric *metric = &cube->metrics[id];
    *reading = (struct reading){cube_total(cube, id), 1, strcmp(metric->unit, "sec") == 0,
                                cube_lacks_threads(cube, id)};
    cube_id whole = reading->is_time && cube_find_metric(cube, "time") != CUBE_NONE
                        ? cube_find_metric(cube, "time")
                        : cube_root_metric(cube, id);
    if (metric->aggregation != CUBE_RATIO)
        reading->whole = whole == id && !steps ? NAN : cube_total(cube, whole);
    return steps ? total_within(cube, id, steps, &reading->value, err) : 0;
}

/* A metric goes before an efficiency of the same name, which "_efficiency" then tells from it. */
static int take_reading(const struct cube *cube, const char *text, struct reading *reading,
                        struct instr_error *err)
{
    static const char suffix[] = "_efficiency";
    cube_id id = cube_lookup_metric(cube, text, err);
    if (id != CUBE_NONE)
        return read_metric(cube, id, NULL, reading, err);
    const char *at = strchr(text, '@');
    size_t length = at ? (size_t)(at - text) : strlen(text);
    if (!at && instr_ends_with(text, suffix))
        length -= strlen(suffix);
    char *name = instr_strndup(text, length);
    int rc;
    if (!at)
        rc = read_findings(cube, name, reading, err) > 0 ? 0 : -1;
    else if ((id = cube_lookup_metric(cube, instr_trim(name), err)) == CUBE_NONE)
        rc = -1;
    else
        rc = read_metric(cube, id, at + 1 + strspn(at + 1, " "), reading, err);
    free(name);
    return rc;
}

static int measure(const struct cube_gate *gate, const struct cube *result,
                   const struct cube *baseline, struct reading *now, struct instr_error *err)
{
    if (take_reading(result, gate->metric, now, err) < 0)
        return -1;
    if (gate->unit == CUBE_GATE_SECONDS && !now->is_time)
        return instr_fail(err, NULL, 0, "%s is not a time", gate->metric);
    if (baseline) {
        struct reading before;
        if (take_reading(baseline, gate->metric, &before, err) < 0)
            return instr_fail(err, NULL, 0, "the baseline has no metric %s", gate->metric);
        now->value -= before.value;
        now->whole = before.value;
        now->lacks_threads |= before.lacks_threads;
    }
    if (gate->unit != CUBE_GATE_PERCENT)
        return 0;
    if (isnan(now->whole))
        return instr_fail(err, NULL, 0, "%s is always 100%% of itself; give a limit without %%",
                          gate->metric);
    now->value = percent(now->value, now->whole);
    return 0;
}

int cube_gate_check(const struct cube_gate *gate, const struct cube *result,
                    const struct cube *baseline, struct instr_error *err)
{
    struct reading reading;
    if (measure(gate, result, baseline, &reading, err) < 0)
        return instr_fail(err, NULL, 0, "--fail-if: %s", err->text);
    if (reading.lacks_threads) {
        instr_fail(err, NULL, 0, "failed: %s cannot pass, since some threads did not record it",
                   gate->metric);
        return 1;
    }
    double value = reading.value;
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
