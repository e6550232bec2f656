/* How an export gives the two ends of a message one id. */
#include "common/random.h"
#include "tests/unit.h"
#include "trace/read/messages.h"

enum { MESSAGES = 100000 };

/* A message's size is its number, so its ends can be told apart from all others. */
static void keep_id(void *ids, const struct instr_message_end *end)
{
    ((uint64_t *)ids)[end->bytes] = end->id;
}

static const struct instr_trace pair_of_ranks = {
    .locations = (struct instr_trace_location[]){{.process = 0}, {.process = 1}},
    .groups = &(struct instr_trace_group){.size = 2, .locations = (const uint32_t[]){0, 1}},
    .comms = &(struct instr_trace_comm){.other_group = INSTR_NO_ID},
    .comm_count = 1,
};

static void take(struct instr_message_matcher *matcher, uint8_t kind, uint64_t number)
{
    struct instr_event event = {
        .record = {.kind = kind, .peer = 1 - matcher->process, .bytes = number, .request = number}};
    instr_message_matcher_take(matcher, matcher->process, &event);
}

static void send_all(uint64_t *ids)
{
    struct instr_message_matcher sender = {&pair_of_ranks, 0, keep_id, .context = ids};
    for (uint64_t number = 0; number < MESSAGES; number++) {
        take(&sender, INSTR_RECORD_MPI_ISEND, MESSAGES);
        take(&sender, INSTR_RECORD_MPI_REQUEST_CANCELLED, MESSAGES);
        take(&sender, number % 2 ? INSTR_RECORD_MPI_SEND : INSTR_RECORD_MPI_ISEND, number);
        if (number % 4 == 0) /* the other requests are freed without a record */
            take(&sender, INSTR_RECORD_MPI_ISEND_COMPLETE, number);
    }
    instr_message_matcher_finish(&sender);
}

static void receive_all(uint64_t *ids)
{
    struct instr_message_matcher receiver = {&pair_of_ranks, 1, keep_id, .context = ids};
    uint64_t seed = 8, open[16];
    size_t open_count = 0;
    take(&receiver, INSTR_RECORD_MPI_IRECV_REQUEST, MESSAGES); /* never completes */
    for (uint64_t next = 0; next < MESSAGES || open_count > 0;) {
        uint64_t choice = instr_random_below(&seed, 3);
        if (next < MESSAGES && choice == 0) {
            take(&receiver, INSTR_RECORD_MPI_RECV, next++);
        } else if (next < MESSAGES && choice == 1 && open_count < INSTR_COUNT(open)) {
            take(&receiver, INSTR_RECORD_MPI_IRECV_REQUEST, open[open_count++] = next++);
        } else if (open_count > 0) {
            uint64_t *any = &open[instr_random_below(&seed, open_count)];
            take(&receiver, INSTR_RECORD_MPI_IRECV, *any);
            *any = open[--open_count];
        }
    }
    assert_in_range(receiver.posted.count, 0, 100);
    instr_message_matcher_finish(&receiver);
}

TEST(messages_match_in_order_of_posting_whatever_the_order_of_completion)
{
    static uint64_t sent[MESSAGES + 1], received[MESSAGES + 1];
    send_all(sent);
    receive_all(received);
    assert_memory_equal(sent, received, sizeof sent);
    struct instr_map distinct = {0};
    for (size_t i = 0; i < MESSAGES; i++)
        instr_map_slot(&distinct, sent[i]);
    assert_int_equal(distinct.count, MESSAGES);
    instr_map_free(&distinct);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(messages_match_in_order_of_posting_whatever_the_order_of_completion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
