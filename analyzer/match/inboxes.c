#include "analyzer/match/inboxes.h"

#include "common/mail.h"

struct parcel {
    struct import detail;
    struct transfer send;
    uint32_t receiver;
};

static uint64_t pair_key(uint32_t sender, uint32_t receiver)
{
    return (uint64_t)sender << 32 | receiver;
}

/* A route's `messages` is its last send so far, plus 1. */
static void unpack(struct imports *imports, const struct mail *mail)
{
    mail_each (const struct parcel, parcel, mail) {
        if (imports->sends.count >= NONE)
            instr_out_of_memory();
        struct route *route = instr_map_item(&imports->route_of_pair,
                                             pair_key(parcel->detail.sender, parcel->receiver),
                                             &imports->routes, {.peer = parcel->receiver});
        instr_vec_push(&imports->sends, parcel->send);
        instr_vec_push(&imports->details, parcel->detail);
        instr_vec_last(&imports->sends).next = NONE;
        *(route->messages ? &imports->sends.items[route->messages - 1].next : &route->first_send) =
            (uint32_t)imports->sends.count - 1;
        route->messages = imports->sends.count;
    }
}

static bool exchange_parcels(struct imports *imports, struct mail *mail, bool has_more)
{
    has_more = mail_deliver(mail, has_more);
    unpack(imports, mail);
    return has_more;
}

struct imports imports_fetch(struct analysis *analysis)
{
    struct imports imports = {0};
    struct mail mail = mail_new(analysis->share.exchange);
    each_held_process (index, analysis) {
        struct process *process = &analysis->processes[index];
        uint32_t first = analysis->trace->processes[index].first_location;
        instr_vec_each (route, &process->routes) {
            int holder = holder_of_process(analysis, route->peer);
            while (!holds_process(analysis, route->peer) && route->first_send != NONE) {
                const struct transfer *send = &process->sends.items[route->first_send];
                struct import detail = {call_at(analysis, operation_start(send->op, first))->enter,
                                        route->first_send,
                                        route - process->routes.items,
                                        index,
                                        {NONE, 0}};
                mail_post(&mail, holder, (struct parcel){detail, *send, route->peer});
                route->first_send = send->next;
                if (mail_is_full(&mail))
                    exchange_parcels(&imports, &mail, true);
            }
        }
    }
    while (exchange_parcels(&imports, &mail, false)) {
    }
    mail_free(&mail);
    return imports;
}

static int compare_peer(const void *key, const void *route)
{
    return INSTR_COMPARE(*(const uint32_t *)key, ((const struct route *)route)->peer);
}

struct inbox inbox_find(const struct analysis *analysis, const struct imports *imports,
                        uint32_t sender, uint32_t receiver)
{
    struct inbox inbox = {.first_location = analysis->trace->processes[sender].first_location};
    const struct process *process = &analysis->processes[sender];
    if (holds_process(analysis, sender)) {
        inbox.sends = process->sends.items;
        if (process->routes.count > 0)
            inbox.route = bsearch(&receiver, process->routes.items, process->routes.count,
                                  sizeof *process->routes.items, compare_peer);
        return inbox;
    }
    const uint64_t *number = instr_map_find(&imports->route_of_pair, pair_key(sender, receiver));
    inbox.sends = imports->sends.items;
    inbox.imports = imports->details.items;
    inbox.route = number ? &imports->routes.items[*number - 1] : NULL;
    return inbox;
}

static bool exchange_outcomes(struct analysis *analysis, struct mail *mail, stalls *lists,
                              bool has_more)
{
    has_more = mail_deliver(mail, has_more);
    mail_each (const struct parcel, parcel, mail) {
        const struct import *detail = &parcel->detail;
        struct process *process = &analysis->processes[detail->sender];
        struct transfer *send = &process->sends.items[detail->send];
        if (parcel->send.op.state != OPERATION_MATCHED) {
            send->next = process->routes.items[detail->route].first_send;
            process->routes.items[detail->route].first_send = detail->send;
            continue;
        }
        send->op.state = OPERATION_MATCHED;
        send->partner = parcel->send.partner;
        uint32_t first = analysis->trace->processes[detail->sender].first_location;
        if (detail->received.location != NONE)
            stalls_consider(analysis, &lists[detail->sender - analysis->share.first_process],
                            operation_done(send->op, first), detail->received);
    }
    return has_more;
}

void imports_return(struct analysis *analysis, struct imports *imports, stalls *lists)
{
    struct mail mail = mail_new(analysis->share.exchange);
    for (size_t i = 0; i < imports->sends.count; i++) {
        const struct import *detail = &imports->details.items[i];
        mail_post(&mail, holder_of_process(analysis, detail->sender),
                  (struct parcel){*detail, imports->sends.items[i], 0});
        if (mail_is_full(&mail))
            exchange_outcomes(analysis, &mail, lists, true);
    }
    while (exchange_outcomes(analysis, &mail, lists, false)) {
    }
    mail_free(&mail);
    instr_vec_free(&imports->sends);
    instr_vec_free(&imports->details);
    instr_vec_free(&imports->routes);
    instr_map_free(&imports->route_of_pair);
}
