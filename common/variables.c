#include "common/variables.h"

#include "common/suggest.h"
#include "common/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define PREFIX "INSTR_"

const struct instr_variable instr_variables[INSTR_VARIABLE_COUNT] = {
#define X(name, values, fallback, meaning) {PREFIX #name, values, fallback, meaning},
#include "common/variables.def"
#undef X
};

const char *instr_variable_text(enum instr_variable_id id)
{
    const char *value = getenv(instr_variables[id].name);
    return value && *value ? value : instr_variables[id].fallback;
}

/* Returns the choice that the variable names, or NULL. */
static const char *given_choice(enum instr_variable_id id)
{
    const char *value = instr_variable_text(id);
    if (instr_find_choice("1|yes|true", value))
        value = "on";
    else if (instr_find_choice("0|no|false", value))
        value = "off";
    return instr_find_choice(instr_variables[id].values, value);
}

bool instr_variable_is(enum instr_variable_id id, const char *choice)
{
    const char *given = given_choice(id);
    if (!given)
        return strcasecmp(instr_variables[id].fallback, choice) == 0;
    return given == instr_find_choice(instr_variables[id].values, choice);
}

static void check_name(const char *entry, void (*report)(const char *message))
{
    char name[128];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(entry, "="), entry);

    struct instr_suggestion suggestion = {.typed = name + strlen(PREFIX)};
    for (size_t i = 0; i < INSTR_VARIABLE_COUNT; i++) {
        if (strcmp(instr_variables[i].name, name) == 0)
            return;
        if (instr_variables[i].meaning)
            instr_suggest(&suggestion, instr_variables[i].name + strlen(PREFIX));
    }
    if (suggestion.best)
        suggestion.best -= strlen(PREFIX);

    char message[512];
    snprintf(message, sizeof message, "unknown variable %s is ignored%s", name,
             instr_suggestion_text(&suggestion));
    report(message);
}

void instr_variables_check(void (*report)(const char *message))
{
    for (char **entry = environ; entry && *entry; entry++)
        if (strncmp(*entry, PREFIX, strlen(PREFIX)) == 0)
            check_name(*entry, report);

    for (enum instr_variable_id id = 0; id < INSTR_VARIABLE_COUNT; id++) {
        const struct instr_variable *variable = &instr_variables[id];
        if (!strchr(variable->values, '|') || given_choice(id))
            continue;
        char message[512];
        snprintf(message, sizeof message, "%s takes %s, not '%.100s'; using %s", variable->name,
                 variable->values, instr_variable_text(id), variable->fallback);
        report(message);
    }
}
