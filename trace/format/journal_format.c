#include "trace/format/journal_format.h"

/* The member's own type picks the encoding, so the table cannot disagree with the struct. */
/* clang-format off */
#define F(member) { \
    _Generic(((struct instr_definition *)0)->member, \
             uint32_t: INSTR_FIELD_U32, int32_t: INSTR_FIELD_U32, \
             uint64_t: INSTR_FIELD_U64, int64_t: INSTR_FIELD_U64, \
             const char *: INSTR_FIELD_STRING, struct instr_ids: INSTR_FIELD_IDS), \
    offsetof(struct instr_definition, member) }

const struct instr_field instr_entry_fields[INSTR_DEF_KIND_COUNT][INSTR_MAX_FIELDS + 1] = {
    [INSTR_DEF_STRING] = {F(string)},
    [INSTR_DEF_MODULE] = {F(module)},
    [INSTR_DEF_REGION] = {F(region.name), F(region.mangled_name), F(region.file),
                          F(region.begin_line), F(region.end_line), F(region.role),
                          F(region.paradigm), F(region.naming), F(region.address.module),
                          F(region.address.offset), F(region.description)},
    [INSTR_DEF_CALLSITE] = {F(callsite.file), F(callsite.line), F(callsite.address.module),
                            F(callsite.address.offset)},
    [INSTR_DEF_ATTRIBUTE] = {F(attribute.name), F(attribute.description), F(attribute.type)},
    [INSTR_DEF_GROUP] = {F(group)},
    [INSTR_DEF_COMM] = {F(comm.form), F(comm.parent), F(comm.ordinal), F(comm.leader),
                        F(comm.rank), F(comm.size), F(comm.members), F(comm.remote_members)},
    [INSTR_DEF_TEAM] = {F(team.parent), F(team.threads)},
    [INSTR_DEF_WINDOW] = {F(window.comm), F(window.ordinal), F(window.name)},
    [INSTR_DEF_FILE] = {F(file.comm), F(file.ordinal), F(file.name)},
    [INSTR_DEF_DESCRIPTOR] = {F(descriptor.path), F(descriptor.access), F(descriptor.was_open)},
    [INSTR_DEF_TOPOLOGY] = {F(topology.name), F(topology.comm), F(topology.sizes),
                            F(topology.periodic)},
    [INSTR_DEF_COUNTER] = {F(counter.name), F(counter.description), F(counter.unit),
                           F(counter.source), F(counter.mode)},
    [INSTR_DEF_COUNTER_SET] = {F(counter_set)},
    [INSTR_DEF_PROCESS] = {F(process.host), F(process.boot), F(process.launch), F(process.pid),
                           F(process.rank_hint), F(process.is_profile), F(process.start),
                           F(process.realtime)},
    [INSTR_DEF_RANK] = {F(rank.rank), F(rank.size)},
    [INSTR_DEF_LOCATION] = {F(location.thread), F(location.name)},
    [INSTR_DEF_LOCATION_END] = {F(location_end.thread), F(location_end.events),
                                F(location_end.size), F(location_end.last_time)},
    [INSTR_DEF_TEAM_MEMBER] = {F(team_member.team), F(team_member.index), F(team_member.thread)},
    [INSTR_DEF_COMM_NAME] = {F(comm_name.id), F(comm_name.name)},
    [INSTR_DEF_WINDOW_NAME] = {F(window_name.id), F(window_name.name)},
    [INSTR_DEF_COORDINATE] = {F(coordinate.topology), F(coordinate.thread),
                              F(coordinate.position)},
    [INSTR_DEF_CLOCK] = {F(clock.source), F(clock.ticks), F(clock.nanoseconds),
                         F(clock.frequency)},
    [INSTR_DEF_CLOCK_OFFSET] = {F(clock_offset.time), F(clock_offset.offset),
                                F(clock_offset.deviation)},
    [INSTR_DEF_THROTTLED] = {F(throttled.region)},
    [INSTR_DEF_METADATA] = {F(metadata.key), F(metadata.value)},
    [INSTR_DEF_NOTE] = {F(note)},
    [INSTR_DEF_END] = {F(end.how), F(end.code), F(end.time)},
    [INSTR_DEF_JOB] = {F(job.token), F(job.experiment)},
    [INSTR_DEF_KEEPER] = {F(keeper.pid), F(keeper.start)},
    [INSTR_DEF_LOCATION_SIZE] = {F(location_end.thread), F(location_end.size)},
    [INSTR_DEF_CORE_USE] = {F(core_use.thread), F(core_use.use.observed), F(core_use.use.running),
                            F(core_use.use.waiting), F(core_use.use.affinity)},
    [INSTR_DEF_PLACEMENT] = {F(placement.running), F(placement.host_cores), F(placement.quota),
                             F(placement.launcher), F(placement.pinning)},
};
/* clang-format on */
