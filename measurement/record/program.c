#include "measurement/record/program.h"

#include "measurement/api/define.h"
#include "measurement/process/settings.h"
#include "measurement/record/calibration.h"
#include "measurement/record/tree.h"
#include "measurement/record/visit.h"

static atomic_bool has_own_code;
static struct instr_thread *_Atomic enclosed;

void instr_program_expect_own_code(void)
{
    atomic_store(&has_own_code, true);
}

static void write_record(struct instr_thread *thread, struct instr_record record)
{
    thread->depth_before = thread->depth;
    instr_accept_event(thread, instr_encode_record(thread->next, thread->last_time, &record),
                       thread->depth);
}

/* Scalasca makes the record into a visit of this region, and aborts if there is none. */
static bool write_begin(struct instr_thread *thread)
{
    const char *name = instr_settings()->program;
    struct instr_region_def region = {.name = name,
                                      .role = INSTR_ROLE_ARTIFICIAL,
                                      .paradigm = INSTR_PARADIGM_MEASUREMENT,
                                      .address.module = INSTR_NO_ID};
    instr_process_journal(&(struct instr_definition){INSTR_DEF_REGION, .region = region});
    uint32_t id =
        instr_process_journal(&(struct instr_definition){INSTR_DEF_STRING, .string = name});
    if (id != INSTR_NO_ID)
        write_record(thread, (struct instr_record){INSTR_RECORD_PROGRAM_BEGIN, .string = id});
    return id != INSTR_NO_ID;
}

void instr_program_begin(struct instr_thread *thread)
{
    if (thread->number > 0 || instr_process.is_forked || instr_is_holder ||
        atomic_load(&has_own_code))
        return;
    if (instr_process.is_profile) {
        thread->tree.header->last_time = instr_clock_start();
        instr_tree_node(&thread->tree, 0)->visits = 1;
    } else if (!write_begin(thread)) {
        return;
    }
    atomic_store(&enclosed, thread);
}

void instr_program_end(struct instr_thread *thread, uint64_t time, int64_t status)
{
    if (thread != atomic_load(&enclosed))
        return;
    atomic_store(&enclosed, NULL);
    if (instr_process.is_profile) {
        instr_profile_settle(thread, time);
    } else if (instr_make_room(thread, time)) {
        instr_advance_time(thread, time);
        write_record(thread,
                     (struct instr_record){INSTR_RECORD_PROGRAM_END, .exit_status = status});
    }
}
