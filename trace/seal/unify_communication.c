/* Unifies groups, communicators, thread teams, windows, files and topologies.
 *
 * Until all journals are in, the members of an MPI group are world ranks, since a later rank's
 * master has no index yet. */
#include "trace/seal/run.h"

enum { MAX_DIMENSIONS = UINT8_MAX };

/* These follow enum instr_comm_form in the keys of communicators. */
enum { FORM_TEAM = 10, FORM_CONTINGENT, FORM_ALL_THREADS };
enum group_form { GROUP_LIST, GROUP_SELF, GROUP_MEMBERS };

static uint32_t add_group(struct instr_run *run, uint8_t paradigm, enum group_form form,
                          const uint32_t *members, uint32_t size)
{
    struct instr_trace *trace = run->trace;
    uint32_t *key = instr_alloc((size_t)size + 2, sizeof *key);
    key[0] = paradigm;
    key[1] = form;
    if (size > 0)
        memcpy(key + 2, members, size * sizeof *members);
    uint32_t index;
    if (instr_run_is_new(run, INSTR_DEF_GROUP, key, ((size_t)size + 2) * sizeof *key, &index)) {
        uint32_t *copy = instr_trace_alloc(trace, size, sizeof *copy);
        memcpy(copy, key + 2, size * sizeof *copy);
        instr_append(trace->groups, trace->group_count, {paradigm, form == GROUP_SELF, size, copy});
    }
    free(key);
    return index;
}

/* OTF2 wants the list of a paradigm's locations before its other groups. */
static uint32_t unify_group(struct instr_run *run, uint8_t paradigm, enum group_form form,
                            const uint32_t *members, uint32_t size)
{
    add_group(run, paradigm, GROUP_LIST, NULL, 0);
    return add_group(run, paradigm, form, members, size);
}

static uint32_t unify_ranks(struct instr_run *run, struct instr_ids ranks)
{
    for (uint32_t i = 0; i < ranks.count; i++)
        if (ranks.items[i] >= run->processes.count)
            return INSTR_NO_ID; /* a process of another job, as after MPI_Comm_spawn */
    return unify_group(run, INSTR_PARADIGM_MPI, GROUP_MEMBERS, ranks.items, ranks.count);
}

static uint32_t unify_sequence(struct instr_run *run, uint8_t paradigm, uint32_t first,
                               uint32_t count)
{
    uint32_t *members = instr_alloc(count, sizeof *members);
    for (uint32_t i = 0; i < count; i++)
        members[i] = first + i;
    uint32_t group = unify_group(run, paradigm, GROUP_MEMBERS, members, count);
    free(members);
    return group;
}

/* Finds or adds a communicator. A new one has no group yet. */
static uint32_t find_comm(struct instr_run *run, uint32_t form, uint32_t parent, uint64_t ordinal,
                          uint32_t leader)
{
    uint64_t key[] = {form, parent, ordinal, leader};
    uint32_t index;
    if (instr_run_is_new(run, INSTR_DEF_COMM, key, sizeof key, &index))
        instr_append(run->trace->comms, run->trace->comm_count,
                     {"", INSTR_NO_ID, INSTR_NO_ID, parent});
    return index;
}

static uint32_t unify_predefined(struct instr_run *run, uint32_t form)
{
    uint32_t index = find_comm(run, form, INSTR_NO_ID, 0, 0);
    struct instr_trace_comm *comm = &run->trace->comms[index];
    if (comm->group != INSTR_NO_ID)
        return index;
    bool is_world = form == INSTR_COMM_WORLD;
    comm->name = is_world ? "MPI_COMM_WORLD" : "MPI_COMM_SELF";
    comm->group = is_world ? unify_sequence(run, INSTR_PARADIGM_MPI, 0, run->processes.count)
                           : unify_group(run, INSTR_PARADIGM_MPI, GROUP_SELF, NULL, 0);
    return index;
}

static uint32_t unify_comm(struct instr_unifying *unifying, const struct instr_comm_def *given)
{
    struct instr_run *run = unifying->run;
    if (given->form == INSTR_COMM_WORLD || given->form == INSTR_COMM_SELF)
        return unify_predefined(run, given->form);
    bool is_inter = given->form == INSTR_COMM_INTER;
    uint32_t parent = instr_unifying_map(unifying, INSTR_DEF_COMM, given->parent);
    uint32_t index = find_comm(run, is_inter ? INSTR_COMM_INTER : INSTR_COMM_INTRA, parent,
                               given->ordinal, given->leader);
    if (given->leader == INSTR_NO_ID && parent != INSTR_NO_ID)
        return index; /* a channel, which gets its parent's groups once those are settled */
    struct instr_trace_comm *comm = &run->trace->comms[index];
    if (comm->group == INSTR_NO_ID && given->members.count > 0) {
        comm->group = unify_ranks(run, given->members);
        if (is_inter)
            comm->other_group = unify_ranks(run, given->remote_members);
    }
    if (comm->group == INSTR_NO_ID || (is_inter && comm->other_group == INSTR_NO_ID))
        instr_vec_push(&run->claims,
                       {index, unifying->process, is_inter ? INSTR_NO_ID : given->rank, given->size,
                        given->leader});
    return index;
}

static uint32_t location_of(const struct instr_unifying *unifying, uint64_t thread)
{
    const uint64_t *location = instr_map_find(&unifying->locations, thread);
    return location ? (uint32_t)*location : INSTR_NO_ID;
}

static uint32_t unify_team(struct instr_unifying *unifying, uint32_t id,
                           const struct instr_team_def *team)
{
    struct instr_run *run = unifying->run;
    const struct instr_trace_process *process = &run->trace->processes[unifying->process];
    instr_indices members = {0};
    uint64_t claimed = *instr_map_slot(&unifying->team_sizes, id);
    uint32_t size = team->threads.count                 ? team->threads.count
                    : claimed < process->location_count ? (uint32_t)claimed
                                                        : process->location_count;
    for (uint32_t i = 0; i < size; i++) {
        const uint64_t *joined = instr_map_find(&unifying->members, (uint64_t)id << 32 | i);
        uint64_t thread = team->threads.count ? team->threads.items[i]
                          : joined            ? *joined
                                              : UINT64_MAX;
        if (location_of(unifying, thread) != INSTR_NO_ID)
            instr_vec_push(&members, location_of(unifying, thread));
    }
    if (members.count == 0)
        instr_vec_push(&members, process->first_location);
    uint32_t group =
        unify_group(run, INSTR_PARADIGM_OPENMP, GROUP_MEMBERS, members.items, members.count);
    instr_vec_free(&members);

    uint32_t parent = instr_unifying_map(unifying, INSTR_DEF_COMM, team->parent);
    uint32_t index = find_comm(run, FORM_TEAM, parent, group, 0);
    run->trace->comms[index].group = group;
    return index;
}

static uint32_t unify_contingent(struct instr_unifying *unifying)
{
    struct instr_run *run = unifying->run;
    const struct instr_trace_process *process = &run->trace->processes[unifying->process];
    uint32_t index = find_comm(run, FORM_CONTINGENT, INSTR_NO_ID, 0, unifying->process);
    run->trace->comms[index].group = unify_sequence(
        run, INSTR_PARADIGM_PTHREAD, process->first_location, process->location_count);
    return index;
}

/* What lies on MPI_COMM_SELF is each process's own. */
static uint32_t owner_of(const struct instr_unifying *unifying, uint32_t comm)
{
    const struct instr_trace *trace = unifying->run->trace;
    uint32_t group = trace->comms[comm].group;
    return group != INSTR_NO_ID && trace->groups[group].is_self ? unifying->process : INSTR_NO_ID;
}

static uint32_t unify_handle(struct instr_unifying *unifying, unsigned kind,
                             const struct instr_handle_def *given)
{
    struct instr_trace *trace = unifying->run->trace;
    uint32_t index, comm = instr_unifying_map(unifying, INSTR_DEF_COMM, given->comm);
    if (comm == INSTR_NO_ID)
        comm = unify_predefined(unifying->run, INSTR_COMM_SELF);
    uint64_t key[] = {comm, given->ordinal, owner_of(unifying, comm)};
    if (!instr_run_is_new(unifying->run, kind, key, sizeof key, &index))
        return index;
    struct instr_trace_handle handle = {instr_trace_text(trace, given->name), comm};
    if (kind == INSTR_DEF_WINDOW)
        return instr_append(trace->windows, trace->window_count, handle);
    return instr_append(trace->files, trace->file_count, handle);
}

static uint32_t unify_topology(struct instr_unifying *unifying,
                               const struct instr_topology_def *given)
{
    struct instr_run *run = unifying->run;
    struct instr_trace *trace = run->trace;
    uint32_t index, count = given->sizes.count;
    uint32_t comm = given->comm == INSTR_NO_ID
                        ? INSTR_NO_ID
                        : instr_unifying_map(unifying, INSTR_DEF_COMM, given->comm);
    if (count == 0 || count > MAX_DIMENSIONS || (comm == INSTR_NO_ID && given->comm != INSTR_NO_ID))
        return INSTR_NO_ID;
    if (comm == INSTR_NO_ID)
        comm = find_comm(run, FORM_ALL_THREADS, INSTR_NO_ID, 0, 0);

    const char *name = instr_trace_text(trace, given->name);
    uint64_t key[] = {comm, (uintptr_t)name, count};
    if (!instr_run_is_new(run, INSTR_DEF_TOPOLOGY, key, sizeof key, &index))
        return index;
    struct instr_trace_dimension *dimensions = instr_trace_alloc(trace, count, sizeof *dimensions);
    for (uint32_t i = 0; i < count; i++)
        dimensions[i] = (struct instr_trace_dimension){
            instr_trace_format(trace, "dimension %u", i), given->sizes.items[i],
            i < given->periodic.count && given->periodic.items[i]};
    return instr_append(
        trace->topologies, trace->topology_count,
        {.name = name, .comm = comm, .dimension_count = count, .dimensions = dimensions});
}

static void add_coordinate(struct instr_unifying *unifying,
                           const struct instr_coordinate_def *given)
{
    struct instr_run *run = unifying->run;
    uint32_t index = instr_unifying_map(unifying, INSTR_DEF_TOPOLOGY, given->topology);
    uint32_t location = location_of(unifying, given->thread);
    if (index == INSTR_NO_ID || location == INSTR_NO_ID)
        return;
    struct instr_trace_topology *topology = &run->trace->topologies[index];
    uint64_t declared[] = {FORM_ALL_THREADS, INSTR_NO_ID, 0, 0};
    if (given->position.count != topology->dimension_count ||
        topology->comm !=
            instr_keys_find(&run->distinct[INSTR_DEF_COMM], declared, sizeof declared))
        return;
    for (uint32_t i = 0; i < topology->dimension_count; i++)
        if (given->position.items[i] >= topology->dimensions[i].size)
            return;

    /* A thread has one place: its last. */
    uint64_t *point = instr_map_slot(&unifying->points, (uint64_t)index << 32 | location);
    if (*point) {
        memcpy(topology->coordinates + (*point - 1) * topology->dimension_count,
               given->position.items, given->position.count * sizeof(uint32_t));
        return;
    }
    instr_topology_add_point(topology, location, given->position.items);
    *point = topology->point_count;
}

static void set_name(struct instr_unifying *unifying, unsigned kind,
                     const struct instr_name_def *given)
{
    struct instr_trace *trace = unifying->run->trace;
    uint32_t index = instr_unifying_map(unifying, kind, given->id);
    if (index == INSTR_NO_ID)
        return;
    const char **name =
        kind == INSTR_DEF_COMM ? &trace->comms[index].name : &trace->windows[index].name;
    /* Other tools know the two predefined communicators by their names. */
    if (strcmp(*name, "MPI_COMM_WORLD") != 0 && strcmp(*name, "MPI_COMM_SELF") != 0)
        *name = instr_trace_text(trace, given->name);
}

uint32_t instr_unify_communication(struct instr_unifying *unifying, const struct instr_entry *entry)
{
    const struct instr_definition *given = &entry->definition;
    switch (given->kind) {
    case INSTR_DEF_GROUP: {
        uint32_t group = unify_ranks(unifying->run, given->group);
        return group != INSTR_NO_ID ? group : unify_ranks(unifying->run, (struct instr_ids){0});
    }
    case INSTR_DEF_COMM:
        return unify_comm(unifying, &given->comm);
    case INSTR_DEF_TEAM:
        return unify_team(unifying, entry->id, &given->team);
    case INSTR_DEF_CONTINGENT:
        return unify_contingent(unifying);
    case INSTR_DEF_WINDOW:
    case INSTR_DEF_FILE:
        return unify_handle(unifying, given->kind, &given->window);
    case INSTR_DEF_TOPOLOGY:
        return unify_topology(unifying, &given->topology);
    case INSTR_DEF_COORDINATE:
        add_coordinate(unifying, &given->coordinate);
        break;
    case INSTR_DEF_COMM_NAME:
        set_name(unifying, INSTR_DEF_COMM, &given->comm_name);
        break;
    case INSTR_DEF_WINDOW_NAME:
        set_name(unifying, INSTR_DEF_WINDOW, &given->window_name);
        break;
    }
    return INSTR_NO_ID;
}

static int compare_claims(const void *left, const void *right)
{
    const struct instr_comm_claim *a = left, *b = right;
    return a->comm != b->comm ? INSTR_COMPARE(a->comm, b->comm)
                              : INSTR_COMPARE(a->process, b->process);
}

/* The leader's list is lost: each member takes the place that it claims, and the leader, which
 * recorded no events there, stands in for the rest. Members of an inter-communicator cannot say
 * which side they are on, so there it stands in for all. */
static void group_from_claims(struct instr_run *run, const struct instr_comm_claim *claims,
                              size_t count)
{
    struct instr_trace_comm *comm = &run->trace->comms[claims->comm];
    bool is_inter = claims->rank == INSTR_NO_ID;
    if (comm->group != INSTR_NO_ID && (!is_inter || comm->other_group != INSTR_NO_ID))
        return;
    uint32_t world = (uint32_t)run->processes.count;
    uint32_t size = is_inter || claims->size == 0 || claims->size > world ? world : claims->size;
    uint32_t *members = instr_alloc(size, sizeof *members);
    for (uint32_t i = 0; i < size; i++)
        members[i] = claims->leader < world ? claims->leader : claims->process;
    for (size_t i = 0; i < count; i++)
        if (claims[i].rank < size)
            members[claims[i].rank] = claims[i].process;
    uint32_t group = unify_group(run, INSTR_PARADIGM_MPI, GROUP_MEMBERS, members, size);
    if (comm->group == INSTR_NO_ID)
        comm->group = group;
    if (is_inter)
        comm->other_group = group;
    free(members);
}

static void settle_claims(struct instr_run *run)
{
    instr_vec_sort(&run->claims, compare_claims);
    const struct instr_comm_claim *claims = run->claims.items;
    for (size_t first = 0, end = 0; first < run->claims.count; first = end) {
        while (end < run->claims.count && claims[end].comm == claims[first].comm)
            end++;
        group_from_claims(run, claims + first, end - first);
    }
}

static void locate_members(struct instr_run *run)
{
    struct instr_trace *trace = run->trace;
    bool has_list[UINT8_MAX + 1] = {false};
    for (uint32_t i = 0; i < trace->group_count; i++) {
        struct instr_trace_group *group = &trace->groups[i];
        bool is_mpi = group->paradigm == INSTR_PARADIGM_MPI;
        uint32_t *members = (uint32_t *)group->locations;
        if (!has_list[group->paradigm]) {
            has_list[group->paradigm] = true;
            group->size = is_mpi ? trace->process_count : trace->location_count;
            group->locations = members = instr_trace_alloc(trace, group->size, sizeof *members);
            for (uint32_t member = 0; member < group->size; member++)
                members[member] = member;
        }
        for (uint32_t member = 0; is_mpi && member < group->size; member++)
            members[member] = trace->processes[members[member]].first_location;
    }
}

static void fill_grid(struct instr_trace_topology *topology, const struct instr_trace_group *group)
{
    uint32_t position[MAX_DIMENSIONS];
    for (uint32_t rank = 0; rank < group->size; rank++) {
        uint32_t rest = rank;
        for (uint32_t i = topology->dimension_count; i-- > 0;) {
            uint32_t size = topology->dimensions[i].size;
            if (size == 0)
                return;
            position[i] = rest % size;
            rest /= size;
        }
        if (rest > 0)
            return;
        instr_topology_add_point(topology, group->locations[rank], position);
    }
}

void instr_unify_finish_communication(struct instr_run *run)
{
    struct instr_trace *trace = run->trace;
    if (trace->mpi_size > 0)
        unify_predefined(run, INSTR_COMM_WORLD);
    settle_claims(run);
    for (uint32_t i = 0; i < trace->comm_count; i++) {
        struct instr_trace_comm *comm = &trace->comms[i];
        if (comm->group == INSTR_NO_ID && comm->parent != INSTR_NO_ID) {
            comm->group = trace->comms[comm->parent].group;
            comm->other_group = trace->comms[comm->parent].other_group;
        } else if (comm->group == INSTR_NO_ID) {
            comm->name = "All threads";
            comm->group = unify_sequence(run, INSTR_PARADIGM_USER, 0, trace->location_count);
        }
    }
    locate_members(run);
    for (uint32_t i = 0; i < trace->topology_count; i++) {
        struct instr_trace_topology *topology = &trace->topologies[i];
        const struct instr_trace_group *group = &trace->groups[trace->comms[topology->comm].group];
        if (group->paradigm == INSTR_PARADIGM_MPI)
            fill_grid(topology, group);
    }
}
