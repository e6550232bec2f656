/* How the first process, which reads the options and recovers the run, calls the others to work. */
#pragma once

#include "analyzer/model.h"

#include <limits.h>

struct summons {
    char anchor[PATH_MAX];    /* empty if the others are not needed */
    char directory[PATH_MAX]; /* to which it is relative, so that messages name files alike */
    int processes;
};

/** On the first: narrows the exchange to the processes that are of use, or with `uses_all` to those
 *  that get a rank. Fails if one of them cannot open the trace. A private one only the first sees.
 */
int summons_issue(struct exchange *exchange, const struct instr_trace *trace, bool is_private,
                  bool uses_all, struct instr_error *err);

/** Lets the others go, unless they have been summoned. */
void summons_dismiss(struct exchange *exchange);

/** On the others: returns whether this one takes part. If so, it calls summons_follow() next. */
bool summons_await(struct exchange *exchange, struct summons *summons);

/** Returns the trace, or NULL if any process cannot open it. */
struct instr_trace *summons_follow(const struct exchange *exchange, const struct summons *summons);
