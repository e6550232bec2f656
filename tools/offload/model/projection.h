/* What the whole program would gain if a part of it ran faster. */
#pragma once

#include "common/cli.h"
#include "tools/offload/model/share.h"

enum projection_unit { BY_FUNCTION, BY_CALLPATH, BY_LOOP };

/** 2, 5, 10 and infinity. */
enum { PROJECTION_FACTOR_COUNT = 4 };
extern const double projection_factors[PROJECTION_FACTOR_COUNT];

struct projection_row {
    cube_id cnode; /* of a function or loop, the call path that takes longest */
    struct share share;
    double own; /* the share without the functions that it calls; NAN for a call path */
};

typedef INSTR_VEC(struct projection_row) projection_rows;

/** Those with at least the share `threshold`, largest first. */
projection_rows projection_of(const struct shares *shares, enum projection_unit unit,
                              double threshold);

/** A flag for each region, for the caller to free: whether `pattern` is its name, in full or as
 *  people say it. If it is the name of none, it may hold the shell's wildcards. */
bool *projection_regions_called(const struct shares *shares, const char *pattern);

/** Fails, saying that `file` has no such region and which name is nearest. */
int projection_fail_unknown(const struct cube *cube, const char *pattern, const char *file,
                            struct instr_error *err);

/** The share of all that `names` choose. Each is a pattern, or several for the end of a call path,
 *  such as "solve;sweep". Sets the flags of the chosen regions. `file` is for messages. */
int projection_of_names(const struct shares *shares, const instr_words *names, const char *file,
                        struct share *share, bool *is_region_chosen, struct instr_error *err);

/** The region's name as people say it, for the caller to free. */
char *projection_short_name(const struct cube_region *region);
