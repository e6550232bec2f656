#include "wrappers/omp/construct.h"

#include "common/path.h"
#include "common/utf8.h"
#include "instr/pomp.h"
#include "measurement/api/define.h"
#include "measurement/api/job.h"
#include "measurement/api/room.h"
#include "trace/format/unseen.h"
#include "wrappers/omp/site.h"

#include <stdio.h>
#include <string.h>

#define PREFIX "!$omp "

struct region_form {
    const char *name;
    uint8_t role;
};

struct kind_form {
    struct region_form whole, part;
};

static const struct kind_form forms[OMP_KIND_COUNT] = {
    [OMP_PARALLEL] = {.whole = {PREFIX "parallel", INSTR_ROLE_PARALLEL}},
    [OMP_TEAMS] = {.whole = {PREFIX "teams", INSTR_ROLE_PARALLEL}},
    [OMP_FOR] = {.whole = {PREFIX "for", INSTR_ROLE_LOOP}},
    [OMP_DO] = {.whole = {PREFIX "do", INSTR_ROLE_LOOP}},
    [OMP_SECTIONS] = {.whole = {PREFIX "sections", INSTR_ROLE_SECTIONS}},
    [OMP_SINGLE] = {{PREFIX "single", INSTR_ROLE_SINGLE},
                    {PREFIX "single sblock", INSTR_ROLE_SINGLE_SBLOCK}},
    [OMP_WORKSHARE] = {.whole = {PREFIX "workshare", INSTR_ROLE_WORKSHARE}},
    [OMP_DISTRIBUTE] = {.whole = {PREFIX "distribute", INSTR_ROLE_LOOP}},
    [OMP_SECTION] = {.whole = {PREFIX "section", INSTR_ROLE_SECTION}},
    [OMP_MASTER] = {.whole = {PREFIX "master", INSTR_ROLE_MASTER}},
    [OMP_BARRIER] = {.whole = {PREFIX "barrier", INSTR_ROLE_BARRIER}},
    [OMP_IMPLICIT_BARRIER] = {.whole = {PREFIX "implicit barrier", INSTR_ROLE_IMPLICIT_BARRIER}},
    [OMP_CRITICAL] = {{PREFIX "critical", INSTR_ROLE_CRITICAL},
                      {PREFIX "critical sblock", INSTR_ROLE_CRITICAL_SBLOCK}},
    [OMP_ATOMIC] = {.whole = {PREFIX "atomic", INSTR_ROLE_ATOMIC}},
    [OMP_FLUSH] = {.whole = {PREFIX "flush", INSTR_ROLE_FLUSH}},
    [OMP_ORDERED] = {{PREFIX "ordered", INSTR_ROLE_ORDERED},
                     {PREFIX "ordered sblock", INSTR_ROLE_ORDERED_SBLOCK}},
    [OMP_TASK] = {{PREFIX "task", INSTR_ROLE_TASK}, {PREFIX "create task", INSTR_ROLE_TASK_CREATE}},
    [OMP_UNTIED_TASK] = {{PREFIX "untied task", INSTR_ROLE_TASK_UNTIED},
                         {PREFIX "create untied", INSTR_ROLE_TASK_CREATE}},
    [OMP_TASKWAIT] = {.whole = {PREFIX "taskwait", INSTR_ROLE_TASK_WAIT}},
    [OMP_TASKGROUP] = {.whole = {PREFIX "taskgroup", INSTR_ROLE_CODE}},
    [OMP_TASKLOOP] = {{PREFIX "taskloop", INSTR_ROLE_TASK_CREATE},
                      {PREFIX "task", INSTR_ROLE_TASK}},
    [OMP_USER_REGION] = {.whole = {PREFIX "user", INSTR_ROLE_CODE}},
    [OMP_LOCK_FUNCTION] = {.whole = {PREFIX "lock", INSTR_ROLE_WRAPPER}},
};

static registry by_site, by_address;
static const struct omp_construct *_Atomic task_constructs[1 << OMP_TASK_NUMBER_BITS];
static _Atomic uint32_t task_construct_count;

/* Where a construct is: at `address`, or else as the rest says. */
struct place {
    const void *address;
    const char *name, *file;
    unsigned first_line, last_line;
};

static __attribute__((noinline)) struct instr_region *
make_rewritten_region(struct region_form form, const struct place *place, const char *name)
{
    char text[512];
    const char *file = instr_path_base(place->file);
    snprintf(text, sizeof text, "%s%s%.*s%s @%.*s:%u", form.name, *name ? " (" : "",
             instr_utf8_prefix(name, 200), name, *name ? ")" : "", instr_utf8_prefix(file, 200),
             file, place->first_line);
    return instr_region_new(&(struct instr_region_def){.name = text,
                                                       .file = place->file,
                                                       .begin_line = place->first_line,
                                                       .end_line = place->last_line,
                                                       .role = form.role,
                                                       .paradigm = INSTR_PARADIGM_OPENMP},
                            0);
}

static struct instr_region *make_region(struct region_form form, const struct place *place,
                                        const char *name)
{
    if (!form.name)
        return NULL;
    return place->file
               ? make_rewritten_region(form, place, name)
               : instr_region_at(place->address, form.name, form.role, INSTR_PARADIGM_OPENMP);
}

static struct instr_region *make_named_region(enum omp_kind kind, const struct place *place)
{
    struct instr_region_def region = {.name = place->name, .role = forms[kind].whole.role};
    if (kind == OMP_LOCK_FUNCTION) {
        region.file = "OMP";
        region.paradigm = INSTR_PARADIGM_OPENMP;
        return instr_region_new(&region, 0);
    }
    region.file = place->file;
    region.begin_line = place->first_line;
    region.end_line = place->last_line;
    region.paradigm = INSTR_PARADIGM_USER;
    return instr_region_new(&region, INSTR_REGION_USER_NAMED);
}

static void make_regions(struct omp_construct *construct, const struct place *place)
{
    enum omp_kind kind = construct->kind;
    uint32_t unloads = instr_unload_count();
    if (kind == OMP_USER_REGION || kind == OMP_LOCK_FUNCTION) {
        construct->region = make_named_region(kind, place);
    } else {
        construct->region = make_region(forms[kind].whole, place, place->name);
        construct->part = make_region(forms[kind].part, place, "");
    }
    if (kind == OMP_PARALLEL || kind == OMP_TEAMS || omp_shares_work(kind))
        construct->barrier = make_region(forms[OMP_IMPLICIT_BARRIER].whole, place, "");
    atomic_store(&construct->unloads, unloads);
}

static struct omp_construct *make_construct(uint64_t key, enum omp_kind kind,
                                            const struct place *place)
{
    struct omp_construct *construct = registry_allocate(sizeof *construct, key);
    if (!construct)
        return NULL;
    construct->kind = kind;
    construct->address = place->address;
    make_regions(construct, place);
    return construct;
}

static enum omp_kind kind_named(const char *name)
{
    enum omp_kind kind = 0;
    while (kind < OMP_KIND_COUNT && strcmp(forms[kind].whole.name + strlen(PREFIX), name) != 0)
        kind++;
    return kind;
}

struct new_site {
    uint64_t key;
    const char *text;
    size_t length;
};

static void add_site(void *data)
{
    const struct new_site *site = data;
    char copy[PATH_MAX + 512];
    snprintf(copy, sizeof copy, "%.*s", (int)strnlen(site->text, site->length), site->text);
    struct omp_site fields = {0};
    enum omp_kind kind = omp_site_parse(&fields, copy) ? kind_named(fields.kind) : OMP_KIND_COUNT;
    if (kind == OMP_KIND_COUNT) {
        instr_say_once("this program holds OpenMP constructs that a later version of instr "
                       "rewrote; they are not recorded");
        instr_note(INSTR_UNSEEN "OpenMP constructs that a later version of instr rewrote.");
        return;
    }

    struct place place = {.name = fields.name,
                          .file = fields.file,
                          .first_line = fields.first_line,
                          .last_line = fields.last_line};
    struct omp_construct *construct = make_construct(site->key, kind, &place);
    if (!construct)
        return;
    /* All critical sections of one name share a lock. The top bit keeps it from any address. */
    if (kind == OMP_CRITICAL)
        construct->lock = lock_of(instr_hash_bytes(place.name, strlen(place.name)) | 1ull << 63,
                                  INSTR_PARADIGM_OPENMP);
    registry_add(&by_site, &construct->entry);
}

const struct omp_construct *omp_construct_of_site(const char *site, size_t length)
{
    uint64_t digits[POMP_KEY_LENGTH / sizeof(uint64_t)];
    memcpy(digits, site, sizeof digits);
    uint64_t key = instr_hash(digits[0]) ^ digits[1];
    const struct omp_construct *construct = registry_find(&by_site, key);
    if (construct)
        return construct;
    instr_call_with_room(add_site, &(struct new_site){key, site, length});
    return registry_find(&by_site, key);
}

const struct omp_construct *omp_construct_at(const void *address, enum omp_kind kind)
{
    uint64_t key = (uintptr_t)address * OMP_KIND_COUNT + kind;
    struct omp_construct *construct = registry_find(&by_address, key);
    if (construct && omp_construct_is_current(construct))
        return construct;

    const struct place place = {.address = address, .name = ""};
    if (construct) {
        /* Threads that race here store the same. */
        make_regions(construct, &place);
        return construct;
    }
    construct = make_construct(key, kind, &place);
    if (!construct)
        return NULL;
    if (kind != OMP_TASK && kind != OMP_UNTIED_TASK)
        return registry_add(&by_address, &construct->entry);

    uint32_t number = atomic_fetch_add(&task_construct_count, 1) + 1;
    construct->number = number < INSTR_COUNT(task_constructs) ? number : 0;
    /* Whoever finds it in the registry may use its number at once. If it then loses the race
     * to be added, nobody has that number. */
    atomic_store(&task_constructs[construct->number], construct);
    return registry_add(&by_address, &construct->entry);
}

const struct omp_construct *omp_task_construct(uint32_t number)
{
    return atomic_load_explicit(&task_constructs[number], memory_order_acquire);
}
