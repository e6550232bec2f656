#include "result/paths.h"

/* Constructs and MPI calls keep paths of their own a little below the depth where functions fold.
 */
enum { CONSTRUCT_DEPTH = MAX_PATH_DEPTH + 16 };

int paths_check_limits(const struct instr_trace *trace, const char *name, struct instr_error *err)
{
    if (trace->region_count < MAX_REGIONS && trace->callsite_count < MAX_REGIONS)
        return 0;
    return instr_fail(err, name, 0, "more than %d regions or call sites", MAX_REGIONS - 1);
}

void paths_init(struct paths *paths, uint32_t column_count)
{
    *paths = (struct paths){.columns = (double **)instr_alloc(column_count, sizeof(double *)),
                            .column_count = column_count,
                            .master = NONE};
    for (int i = PATH_OUTSIDE; i <= PATH_ROOT; i++)
        instr_vec_push(paths, {.parent = NONE, .region = NONE, .site = NONE});
}

void paths_free(struct paths *paths)
{
    for (uint32_t i = 0; i < paths->column_count; i++)
        free(paths->columns[i]);
    free((void *)paths->columns);
    instr_map_free(&paths->children);
    instr_map_free(&paths->file_use_index);
    instr_vec_free(&paths->file_uses);
    instr_vec_free(paths);
}

void paths_trim(struct paths *paths)
{
    instr_map_free(&paths->children);
    paths->capacity = paths->count;
    paths->items = instr_realloc(paths->items, paths->count, sizeof *paths->items);
    for (uint32_t i = 0; i < paths->column_count; i++)
        if (paths->columns[i])
            paths->columns[i] = instr_realloc(paths->columns[i], paths->count, sizeof(double));
}

void paths_add_file_use(struct paths *paths, struct file_use use)
{
    uint64_t *place = instr_map_slot(&paths->file_use_index, (uint64_t)use.file << 32 | use.path);
    if (!*place) {
        instr_vec_push(&paths->file_uses, {.file = use.file, .path = use.path});
        *place = paths->file_uses.count;
    }
    file_use_add(&paths->file_uses.items[*place - 1], use, 1);
}

static uint32_t append(struct paths *paths, struct path path)
{
    size_t old = paths->capacity;
    instr_vec_push(paths, path);
    for (uint32_t i = 0; paths->capacity != old && i < paths->column_count; i++) {
        if (!paths->columns[i])
            continue;
        paths->columns[i] = instr_realloc(paths->columns[i], paths->capacity, sizeof(double));
        memset(paths->columns[i] + old, 0, (paths->capacity - old) * sizeof(double));
    }
    return paths->count - 1;
}

uint32_t paths_new_child(struct paths *paths, const struct region_traits *traits, uint32_t parent,
                         uint32_t region, uint32_t site)
{
    paths->is_full |= paths->count >= MAX_PATHS;
    if (paths->is_full)
        return parent;
    bool is_function =
        traits[region].kind == REGION_PLAIN && traits[region].time_class == METRIC_COMP;
    uint16_t depth = paths->items[parent].depth + 1;
    uint32_t child = parent;
    if (depth > (is_function ? MAX_PATH_DEPTH : CONSTRUCT_DEPTH)) {
        if (paths->too_deep++ == 0)
            paths->first_too_deep = region;
    } else if (traits[region].kind != REGION_THROTTLED) {
        child = append(paths, (struct path){parent, region, site, .depth = depth});
    }
    *instr_map_slot(&paths->children, child_key(parent, region, site)) = child;
    return child;
}
