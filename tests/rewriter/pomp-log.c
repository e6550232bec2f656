/* The POMP functions, for testing the rewriter without the measurement. Aborts on calls that do not
 * nest as instr/pomp.h says. At exit, writes each call path and its visits to the file $POMP_LOG.
 */
#include "instr/pomp.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_DEPTH 4096
#define MAX_PATHS 4096

enum opener { CONSTRUCT, BARRIER, FORK, TEAM, TASK, REGION };

struct frame {
    enum opener opener;
    int path;
};

static struct path {
    int parent;
    char name[100];
    long visits;
} paths[MAX_PATHS];
static int path_count = 1;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local struct frame stack[MAX_DEPTH];
static _Thread_local int depth;

static void require(int condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "POMP calls out of order: %s\n", what);
        abort();
    }
}

static int visit(int parent, const char *name)
{
    pthread_mutex_lock(&mutex);
    int path = 1;
    while (path < path_count &&
           (paths[path].parent != parent || strcmp(paths[path].name, name) != 0))
        path++;
    if (path == path_count) {
        require(++path_count < MAX_PATHS, "too many paths");
        paths[path].parent = parent;
        snprintf(paths[path].name, sizeof paths[path].name, "%s", name);
    }
    paths[path].visits++;
    pthread_mutex_unlock(&mutex);
    return path;
}

static int visit_site(int parent, const char *site, size_t length, const char *prefix)
{
    char text[1000], kind[30], name[60] = "", label[100];
    snprintf(text, sizeof text, "%.*s", (int)length, site);
    require(sscanf(text, "%*16[0-9a-f]|1|%29[^|]|%*[0-9]|%*[0-9]|%59[^|]", kind, name) >= 1, text);
    snprintf(label, sizeof label, "%s%s%s%s", prefix, kind, *name ? " " : "", name);
    return visit(parent, label);
}

static int here(void)
{
    return stack[depth].path;
}

static void push(enum opener opener, int path)
{
    require(depth + 1 < MAX_DEPTH, "too deep");
    stack[++depth] = (struct frame){opener, path};
}

static void pop(enum opener opener)
{
    require(depth > 0 && stack[depth].opener == opener, "it closes something else");
    depth--;
}

static void print_path(FILE *out, int path)
{
    if (paths[path].parent) {
        print_path(out, paths[path].parent);
        fputc(';', out);
    }
    fputs(paths[path].name, out);
}

__attribute__((destructor)) static void write_log(void)
{
    const char *path = getenv("POMP_LOG");
    FILE *out = path ? fopen(path, "w") : NULL;
    if (!out)
        return;
    for (int path = 1; path < path_count; path++) {
        print_path(out, path);
        fprintf(out, " %ld\n", paths[path].visits);
    }
    if (depth > 0)
        fputs("left open\n", out);
    fclose(out);
}

void pomp_enter_(const char *site, size_t length)
{
    push(CONSTRUCT, visit_site(here(), site, length, ""));
}

void pomp_enter_body_(void)
{
    push(CONSTRUCT, visit(here(), "sblock"));
}

void pomp_enter_barrier_(void)
{
    push(BARRIER, visit(here(), "implicit barrier"));
}

void pomp_leave_(void)
{
    pop(stack[depth].opener == BARRIER ? BARRIER : CONSTRUCT);
}

void pomp_passed_barrier_(void)
{
    if (stack[depth].opener != BARRIER)
        pomp_enter_barrier_();
    pop(BARRIER);
}

void pomp_fork_(const char *site, int64_t *team, size_t length)
{
    *team = visit_site(here(), site, length, "");
    push(FORK, *team);
}

void pomp_team_begin_(const int64_t *team)
{
    require(*team > 0 && *team < MAX_PATHS && !strcmp(paths[*team].name, "parallel"), "no team");
    push(TEAM, *team);
}

void pomp_team_end_(void)
{
    pop(TEAM);
}

void pomp_join_(void)
{
    pop(FORK);
}

void pomp_task_create_(const char *site, int64_t *task, size_t length)
{
    push(CONSTRUCT, visit_site(here(), site, length, "create "));
    *task = -here();
}

void pomp_task_begin_(const char *site, const int64_t *task, size_t length)
{
    require(*task < 0 && *task > -MAX_PATHS, "no task");
    push(TASK, visit_site(0, site, length, ""));
}

void pomp_task_end_(void)
{
    pop(TASK);
}

void pomp_iteration_begin_(const char *site, size_t length)
{
    push(TASK, visit_site(0, site, length, "iteration of "));
}

void pomp_iteration_end_(void)
{
    pop(TASK);
}

void pomp_region_begin_(const char *site, size_t length)
{
    push(REGION, visit_site(here(), site, length, ""));
}

void pomp_region_end_(const char *site, size_t length)
{
    require(length > POMP_KEY_LENGTH && site[POMP_KEY_LENGTH] == '|', "no site");
    pop(REGION);
}

void pomp_on_(void)
{
    visit(here(), "on");
}

void pomp_off_(void)
{
    visit(here(), "off");
}

#define PLAIN(c_name, fortran_name) \
    void c_name(void)               \
    {                               \
        fortran_name();             \
    }
PLAIN(POMP_Enter_body, pomp_enter_body_)
PLAIN(POMP_Enter_barrier, pomp_enter_barrier_)
PLAIN(POMP_Leave, pomp_leave_)
PLAIN(POMP_Passed_barrier, pomp_passed_barrier_)
PLAIN(POMP_Team_end, pomp_team_end_)
PLAIN(POMP_Join, pomp_join_)
PLAIN(POMP_Task_end, pomp_task_end_)
PLAIN(POMP_Iteration_end, pomp_iteration_end_)
PLAIN(POMP_On, pomp_on_)
PLAIN(POMP_Off, pomp_off_)

#define WITH_SITE(c_name, fortran_name)   \
    void c_name(const char *site)         \
    {                                     \
        fortran_name(site, strlen(site)); \
    }
WITH_SITE(POMP_Enter, pomp_enter_)
WITH_SITE(POMP_Iteration_begin, pomp_iteration_begin_)
WITH_SITE(POMP_Region_begin, pomp_region_begin_)
WITH_SITE(POMP_Region_end, pomp_region_end_)

#define WITH_HANDLE(c_name, fortran_name)          \
    POMP_Handle c_name(const char *site)           \
    {                                              \
        int64_t handle;                            \
        fortran_name(site, &handle, strlen(site)); \
        return handle;                             \
    }
WITH_HANDLE(POMP_Fork, pomp_fork_)
WITH_HANDLE(POMP_Task_create, pomp_task_create_)

void POMP_Team_begin(POMP_Handle team)
{
    pomp_team_begin_(&(int64_t){team});
}

void POMP_Task_begin(const char *site, POMP_Handle task)
{
    pomp_task_begin_(site, &(int64_t){task}, strlen(site));
}

#define LOCK(ours, real)      \
    void real(void *lock);    \
    void ours(void *lock)     \
    {                         \
        visit(here(), #real); \
        real(lock);           \
    }
LOCK(POMP_Set_lock, omp_set_lock)
LOCK(POMP_Unset_lock, omp_unset_lock)
LOCK(POMP_Set_nest_lock, omp_set_nest_lock)
LOCK(POMP_Unset_nest_lock, omp_unset_nest_lock)
LOCK(pomp_set_lock_, omp_set_lock_)
LOCK(pomp_unset_lock_, omp_unset_lock_)
LOCK(pomp_set_nest_lock_, omp_set_nest_lock_)
LOCK(pomp_unset_nest_lock_, omp_unset_nest_lock_)

#define TEST(ours, real)          \
    int real(void *lock);         \
    int ours(void *lock)          \
    {                             \
        int result = real(lock);  \
        if (result)               \
            visit(here(), #real); \
        return result;            \
    }
TEST(POMP_Test_lock, omp_test_lock)
TEST(POMP_Test_nest_lock, omp_test_nest_lock)
TEST(pomp_test_lock_, omp_test_lock_)
TEST(pomp_test_nest_lock_, omp_test_nest_lock_)
