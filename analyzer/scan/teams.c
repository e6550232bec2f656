/* OpenMP teams and their barriers. Nothing links a team to its fork but order: the nth time that a
 * location begins a team with given members is the nth such team that was forked. */
#include "analyzer/scan/scanner.h"

static uint32_t series_of(struct process_scan *scan, uint32_t comm)
{
    const uint64_t *known = instr_map_find(&scan->series_of_comm, comm);
    if (known)
        return *known;
    *instr_map_slot(&scan->series_of_comm, comm) = scan->series.count;
    instr_vec_add(&scan->series);
    return scan->series.count - 1;
}

static struct team *team_of(const struct scanner *scanner, const struct membership *membership)
{
    if (membership->team == NONE)
        return NULL;
    return &scanner->scan->series.items[membership->series].teams.items[membership->team];
}

static struct membership *current_team(const struct scanner *scanner)
{
    return scanner->memberships.count ? &instr_vec_last(&scanner->memberships) : NULL;
}

bool scan_team_is_ready(struct scanner *scanner, uint32_t comm)
{
    if (scanner->is_forking)
        return true;
    uint32_t index = series_of(scanner->scan, comm);
    const struct team_series *series = &scanner->scan->series.items[index];
    uint64_t next = *instr_map_slot(&scanner->teams_begun, comm);
    return next < series->teams.count && series->teams.items[next].is_over;
}

static void lead_team(struct scanner *scanner, struct membership *membership)
{
    struct team_series *series = &scanner->scan->series.items[membership->series];
    struct team team = {.fork = scanner->fork_time,
                        .master = scanner->index,
                        .path = scanner_top(scanner)->anchor,
                        .first_meeting = series->meetings.count};
    membership->is_master = true;
    membership->team = series->teams.count;
    *instr_vec_add(&series->teams) = team;
    scanner->is_forking = false;
}

static void join_team(struct scanner *scanner, struct membership *membership, uint64_t number,
                      instr_ticks time)
{
    const struct team_series *series = &scanner->scan->series.items[membership->series];
    struct instr_level base = {NONE, PATH_OUTSIDE, PATH_ROOT};
    if (number < series->teams.count && !is_master(scanner->analysis, scanner->index)) {
        membership->team = number;
        const struct team *team = team_of(scanner, membership);
        /* A pool's thread may have begun as a POSIX thread. Between teams it is idle all the same.
         */
        scanner_top(scanner)->path = PATH_OUTSIDE;
        scanner_charge(scanner, ticks_min(time, ticks_max(scanner->now, team->fork)));
        base.anchor = scanner_graft(scanner, team->master, team->path);

        uint32_t leader = scanner->analysis->locations[team->master].paths.master;
        if (scanner->location->paths.master == NONE && leader != scanner->index)
            scanner->location->paths.master = leader == NONE ? team->master : leader;
    } else {
        scanner_fault(scanner, FAULT_ORPHAN_THREAD, NONE);
        scanner_charge(scanner, time);
    }
    instr_vec_push(&scanner->stack, base);
}

static void begin_team(struct scanner *scanner, uint32_t comm, instr_ticks time)
{
    struct membership membership = {
        .comm = comm,
        .series = series_of(scanner->scan, comm),
        .team = NONE,
        .path = NONE,
        .has_company = comm != NONE && series_size(scanner->analysis->trace, comm) > 1,
    };
    uint64_t number = (*instr_map_slot(&scanner->teams_begun, comm))++;
    instr_stack_begin_team(&scanner->stack);
    if (scanner->is_forking)
        lead_team(scanner, &membership);
    else
        join_team(scanner, &membership, number, time);
    instr_vec_push(&scanner->memberships, membership);
}

/* The master numbers the team's meetings, and the others follow. */
static void attend(struct scanner *scanner, struct membership *membership, struct point at,
                   enum wait_kind kind)
{
    struct team *team = team_of(scanner, membership);
    if (!team || !membership->has_company)
        return;
    struct process *process = scanner->scan->process;
    struct team_series *series = &scanner->scan->series.items[membership->series];
    if (membership->is_master) {
        instr_vec_push(&series->meetings, process->facts.team_meetings++);
        team->meeting_count++;
    }
    if (membership->meetings >= team->meeting_count)
        return;
    struct arrival arrival = {
        .op = scan_operation(scanner, at, kind),
        .series = membership->comm,
        .meeting = series->meetings.items[team->first_meeting + membership->meetings++],
        .is_root = membership->is_master,
    };
    arrival.op.state = OPERATION_UNMATCHED;
    *instr_vec_add(&process->arrivals) = arrival;
}

void scan_parallel_enter(struct scanner *scanner, uint32_t path, instr_ticks time)
{
    struct membership *membership = current_team(scanner);
    if (!membership || membership->path != NONE)
        return;
    membership->path = path;
    if (membership->team == NONE)
        return;
    location_add(scanner->location, METRIC_OMP_FORK, path, (double)(time - scanner->now));
    struct point at = {scanner->index, scanner_open_call(scanner, path)};
    scanner_close_call(scanner, time);
    instr_vec_last(&scanner->location->calls).starts_thread = !membership->is_master;
    attend(scanner, membership, at, MEETING_FORK);
}

static instr_ticks time_in(const struct scanner *scanner, uint32_t id)
{
    const struct path *path = &scanner->location->paths.items[id];
    return path->time + path->pending;
}

void scan_barrier_enter(struct scanner *scanner, uint32_t path)
{
    struct membership *membership = current_team(scanner);
    if (membership)
        membership->barrier_mark = time_in(scanner, path);
}

/* A thread arrives for good when its last task in the barrier ends. Its earlier time in the barrier
 * it spent waiting for tasks. */
void scan_barrier_leave(struct scanner *scanner, instr_ticks time)
{
    struct membership *membership = current_team(scanner);
    if (!membership || !membership->has_company)
        return;
    const struct instr_level *top = scanner_top(scanner);
    instr_ticks idle = ticks_between(membership->barrier_mark, time_in(scanner, top->path));
    if (idle > 0) {
        enum instr_metric where = scanner->analysis->traits[top->region].waits_as;
        scanner_count(scanner, wait_metric(MEETING_TEAM_BARRIER, where), (double)idle);
        scanner_count(scanner, METRIC_DELAY_UNEXPLAINED, (double)idle);
    }
    attend(scanner, membership, scanner_span(scanner, time), MEETING_TEAM_BARRIER);
}

/* From a thread's leaving the parallel region until the join, the time is the region's. In a trace
 * of EZTrace, the closing barrier lies there. */
static void charge_join(struct scanner *scanner, struct membership *membership, instr_ticks time)
{
    if (membership->path != NONE && scanner->analysis->trace->is_eztrace) {
        struct point at = {scanner->index, scanner_open_call(scanner, membership->path)};
        scanner_close_call(scanner, ticks_max(time, scanner->now));
        attend(scanner, membership, at, MEETING_TEAM_BARRIER);
    }
    if (membership->path == NONE || time <= scanner->now)
        return;
    location_add(scanner->location, METRIC_OMP_MANAGEMENT, membership->path,
                 (double)(time - scanner->now));
    scanner_charge_to(scanner, membership->path, time);
}

static void finish_join(struct scanner *scanner, instr_ticks time)
{
    if (!scanner->is_joining)
        return;
    charge_join(scanner, &scanner->ended_team, time);
    struct team *team = team_of(scanner, &scanner->ended_team);
    team->join = time;
    team->is_over = true;
    scanner->is_joining = false;
}

static void end_team(struct scanner *scanner)
{
    if (scanner->memberships.count == 0)
        return;
    finish_join(scanner, scanner->now);
    struct membership membership = scanner->memberships.items[--scanner->memberships.count];
    scanner_unwind(scanner, instr_stack_end_team(&scanner->stack));

    if (membership.is_master) {
        scanner->ended_team = membership;
        scanner->is_joining = true;
    } else if (membership.team != NONE) {
        charge_join(scanner, &membership, team_of(scanner, &membership)->join);
    }
}

bool scan_outlived_team(const struct scanner *scanner, instr_ticks *time)
{
    const struct membership *membership = current_team(scanner);
    const struct team *team = membership ? team_of(scanner, membership) : NULL;
    if (!team || !team->is_joined || team->join >= *time)
        return false;
    *time = ticks_max(scanner->now, team->join);
    return true;
}

void scan_teams_end(struct scanner *scanner)
{
    while (scanner->memberships.count > 0)
        end_team(scanner);
    finish_join(scanner, scanner->now);
}

bool scan_team_record(struct scanner *scanner, const struct instr_event *event)
{
    switch (event->record.kind) {
    case INSTR_RECORD_THREAD_FORK:
        finish_join(scanner, scanner->now);
        scanner_charge(scanner, event->time);
        scanner->is_forking = true;
        scanner->fork_time = event->time;
        return true;
    case INSTR_RECORD_THREAD_TEAM_BEGIN:
        begin_team(scanner, event->record.comm, event->time);
        return true;
    case INSTR_RECORD_THREAD_TEAM_END:
        end_team(scanner);
        return true;
    case INSTR_RECORD_THREAD_JOIN:
        scanner->is_forking = false;
        if (scanner->is_joining)
            team_of(scanner, &scanner->ended_team)->is_joined = true;
        finish_join(scanner, event->time);
        return true;
    default:
        return false;
    }
}
