/* Messages in Wrong Order. */
#include "analyzer/detect/detect.h"

void wrong_order_remember(struct late_messages *late, struct late_message message)
{
    if (late->count < INSTR_COUNT(late->items)) {
        late->items[late->count++] = message;
    } else {
        late->items[late->oldest] = message;
        late->oldest = (late->oldest + 1) % INSTR_COUNT(late->items);
    }
    late->latest_sent = ticks_max(late->latest_sent, message.sent);
}

void wrong_order_check(struct late_messages *late, struct location *location, instr_ticks sent,
                       uint32_t source)
{
    if (late->latest_sent <= sent)
        return;
    late->latest_sent = sent;
    for (uint32_t i = 0; i < late->count; i++) {
        struct late_message *message = &late->items[i];
        if (message->sent <= sent || message->ticks == 0)
            continue;
        enum instr_metric metric =
            message->source == source ? METRIC_WRONG_ORDER_SAME : METRIC_WRONG_ORDER_DIFFERENT;
        location_add(location, METRIC_LATE_SENDER, message->path, -(double)message->ticks);
        location_add(location, metric, message->path, (double)message->ticks);
        message->ticks = 0;
    }
}
