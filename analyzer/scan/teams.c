/* OpenMP teams and their barriers. Nothing links a team to its fork but order: the nth time that a
 * location begins a team with given members is the nth such team that was forked. Gaps say how many
 * teams and barriers they hold, and a team's origin says where it was forked. */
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

bool scan_team_is_ready(struct scanner *scanner, const struct instr_event *event)
{
    if (scanner->is_forking)
        return true;
    uint32_t index = series_of(scanner->scan, event->record.comm);
    const struct team_series *series = &scanner->scan->series.items[index];
    uint64_t next = *instr_map_slot(&scanner->teams_begun, event->record.comm);
    if (scanner->analysis->may_have_gaps)
        return scan_origin(scanner, event, false) && (scanner->gap.is_open || next < series->ended);
    return next < series->teams.count && series->teams.items[next].is_over;
}

static uint64_t team_key(const struct membership *membership)
{
    return instr_hash(instr_hash(membership->series) + membership->number);
}

static void lead_team(struct scanner *scanner, struct membership *membership,
                      const struct instr_event *event)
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
    uint64_t *origin = scan_origin(scanner, event, true);
    if (origin)
        *origin = point_pack((struct point){team.master, team.path});
    if (origin && !scanner->gap.is_open)
        *instr_map_slot(&scanner->scan->team_of_number, team_key(membership)) = membership->team;
}

/* The team that a worker joins, if the trace shows its fork. */
static uint32_t find_team(const struct scanner *scanner, const struct membership *membership)
{
    if (!scanner->analysis->may_have_gaps)
        return membership->number < scanner->scan->series.items[membership->series].teams.count
                   ? membership->number
                   : NONE;
    const uint64_t *known = instr_map_find(&scanner->scan->team_of_number, team_key(membership));
    return known && !scanner->gap.is_open ? *known : NONE;
}

static void join_team(struct scanner *scanner, struct membership *membership,
                      const struct instr_event *event)
{
    struct instr_level base = {NONE, PATH_OUTSIDE, PATH_ROOT};
    bool is_worker = !is_master(scanner->analysis, scanner->index);
    membership->team = is_worker ? find_team(scanner, membership) : NONE;
    const struct team *team = team_of(scanner, membership);
    const uint64_t *origin = is_worker ? scan_origin(scanner, event, false) : NULL;
    if (team || origin) {
        struct point above =
            team ? (struct point){team->master, team->path} : point_unpack(*origin);
        /* A pool's thread may have begun as a POSIX thread. Between teams it is idle all the same.
         */
        scanner_top(scanner)->path = PATH_OUTSIDE;
        scanner_charge(scanner, team ? ticks_min(event->time, ticks_max(scanner->now, team->fork))
                                     : event->time);
        base.anchor = scanner_graft(scanner, above.location, above.call);

        uint32_t leader = scanner->analysis->locations[above.location].paths.master;
        if (scanner->location->paths.master == NONE && leader != scanner->index &&
            above.location != scanner->index)
            scanner->location->paths.master = leader == NONE ? above.location : leader;
    } else {
        scanner_fault(scanner, FAULT_ORPHAN_THREAD, NONE);
        scanner_charge(scanner, event->time);
    }
    instr_vec_push(&scanner->stack, base);
}

static void begin_team(struct scanner *scanner, const struct instr_event *event)
{
    uint32_t comm = event->record.comm;
    uint64_t barriers = 0;
    if (scanner->gap.is_open)
        instr_event_attribute(event, INSTR_ATTRIBUTE_BARRIERS, &barriers);
    struct membership membership = {
        .comm = comm,
        .series = series_of(scanner->scan, comm),
        .team = NONE,
        .path = NONE,
        .number = (*instr_map_slot(&scanner->teams_begun, comm) += scanner->times) - 1,
        .meetings = (uint32_t)barriers,
        .has_company = comm != NONE && series_size(scanner->analysis->trace, comm) > 1,
    };
    instr_stack_begin_team(&scanner->stack);
    if (scanner->is_forking)
        lead_team(scanner, &membership, event);
    else
        join_team(scanner, &membership, event);
    instr_vec_push(&scanner->memberships, membership);
}

/* With gaps, whoever comes first numbers a meeting. The fork is apart from the count of barriers.
 */
static uint32_t meeting_among_gaps(struct scanner *scanner, struct membership *membership,
                                   enum wait_kind kind)
{
    uint64_t ordinal = kind == MEETING_FORK ? 0 : ++membership->meetings;
    uint64_t *slot =
        instr_map_slot(&scanner->scan->meeting_of_number, team_key(membership) + ordinal);
    *slot = *slot ? *slot : ++scanner->scan->process->facts.team_meetings;
    return *slot - 1;
}

/* The master numbers the team's meetings, and the others follow. */
static uint32_t next_meeting(struct scanner *scanner, struct membership *membership)
{
    struct team *team = team_of(scanner, membership);
    struct team_series *series = &scanner->scan->series.items[membership->series];
    if (membership->is_master) {
        instr_vec_push(&series->meetings, scanner->scan->process->facts.team_meetings++);
        team->meeting_count++;
    }
    return team && membership->meetings < team->meeting_count
               ? series->meetings.items[team->first_meeting + membership->meetings++]
               : NONE;
}

static void attend(struct scanner *scanner, struct membership *membership, struct point at,
                   enum wait_kind kind)
{
    if (!membership->has_company || scanner->gap.is_open)
        return;
    struct arrival arrival = {
        .op = scan_operation(scanner, at, kind),
        .series = membership->comm,
        .meeting = scanner->analysis->may_have_gaps ? meeting_among_gaps(scanner, membership, kind)
                                                    : next_meeting(scanner, membership),
        .is_root = membership->is_master,
    };
    arrival.op.state = OPERATION_UNMATCHED;
    if (arrival.meeting != NONE)
        *instr_vec_add(&scanner->scan->process->arrivals) = arrival;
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
    instr_vec_last(&scanner->location->calls).starts_thread |= !membership->is_master;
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
    if (!membership || !membership->has_company || scanner->gap.is_open)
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
    team->join = scanner->gap.is_open ? 0 : time;
    scanner->scan->series.items[scanner->ended_team.series].ended =
        ticks_max(scanner->scan->series.items[scanner->ended_team.series].ended,
                  scanner->ended_team.number + 1);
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
    } else if (membership.team != NONE && !scanner->gap.is_open) {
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
        begin_team(scanner, event);
        return true;
    case INSTR_RECORD_THREAD_TEAM_END:
        end_team(scanner);
        return true;
    case INSTR_RECORD_THREAD_JOIN:
        scanner->is_forking = false;
        if (scanner->is_joining)
            team_of(scanner, &scanner->ended_team)->is_joined = !scanner->gap.is_open;
        finish_join(scanner, event->time);
        return true;
    default:
        return false;
    }
}
