/* A walk through a program's steps takes a delivery or two for each step, with a few bytes in it.
 * So the first bytes of a parcel travel with its size, and mostly one operation is enough. */
#include "common/mail.h"

#include "common/alloc.h"

#include <sys/param.h>

enum { ALL_CELLS = 1 << 13, SMALLEST_CELL = 32, LARGEST_CELL = 240 };

struct cell {
    uint64_t size : 63;
    uint64_t has_more : 1;
    unsigned char first_bytes[];
};

static size_t cell_size(size_t peers)
{
    return MIN(LARGEST_CELL, MAX(SMALLEST_CELL, ALL_CELLS / peers / 8 * 8));
}

struct mail mail_new(const struct exchange *exchange)
{
    size_t peers = (size_t)exchange_size(exchange);
    struct mail mail = {.exchange = exchange};
    mail.ends = instr_alloc(peers, sizeof *mail.ends);
    mail.out = instr_alloc(peers, sizeof *mail.out);
    mail.cells = instr_alloc(2 * peers, cell_size(peers));
    mail.parts = instr_alloc(2 * peers, sizeof *mail.parts);
    return mail;
}

void mail_free(struct mail *mail)
{
    for (int i = 0; i < exchange_size(mail->exchange); i++)
        instr_vec_free(&mail->out[i]);
    instr_vec_free(&mail->in);
    free(mail->out);
    free(mail->ends);
    free(mail->cells);
    free(mail->parts);
}

static void deliver_alone(struct mail *mail)
{
    __typeof__(mail->in) spare = mail->in;
    memcpy(&mail->in, mail->out, sizeof mail->in);
    memcpy(mail->out, &spare, sizeof spare);
    mail->out->count = 0;
    mail->ends[0] = mail->in.count;
}

static struct cell *cell_at(const struct mail *mail, size_t index)
{
    return (struct cell *)(mail->cells + index * cell_size((size_t)mail->exchange->size));
}

static struct exchange_part beyond_cell(unsigned char *parcel, size_t size, size_t room)
{
    return size > room ? (struct exchange_part){parcel + room, size - room}
                       : (struct exchange_part){0};
}

bool mail_deliver(struct mail *mail, bool has_more)
{
    mail->posted = 0;
    if (!exchange_is_shared(mail->exchange)) {
        deliver_alone(mail);
        return has_more;
    }
    size_t peers = (size_t)mail->exchange->size, room = cell_size(peers) - sizeof(struct cell);
    for (size_t i = 0; i < peers; i++) {
        struct cell *cell = cell_at(mail, i);
        cell->size = mail->out[i].count;
        cell->has_more = has_more;
        if (cell->size > 0)
            memcpy(cell->first_bytes, mail->out[i].items, MIN(room, mail->out[i].count));
        mail->parts[i] = beyond_cell(mail->out[i].items, cell->size, room);
        mail->out[i].count = 0;
    }
    mail->exchange->transpose(cell_at(mail, 0), cell_at(mail, peers), cell_size(peers));

    mail->in.count = 0;
    for (size_t i = 0; i < peers; i++)
        mail->ends[i] = mail->in.count += cell_at(mail, peers + i)->size;
    instr_vec_reserve(&mail->in, mail->in.count + 1);
    for (size_t i = 0; i < peers; i++) {
        const struct cell *cell = cell_at(mail, peers + i);
        size_t size = cell->size;
        unsigned char *parcel = mail->in.items + mail->ends[i] - size;
        memcpy(parcel, cell->first_bytes, MIN(room, size));
        mail->parts[peers + i] = beyond_cell(parcel, size, room);
        has_more |= cell->has_more;
    }
    mail->exchange->swap(mail->parts, mail->parts + peers);
    for (size_t i = 0; i < peers; i++)
        if (mail->out[i].capacity > (size_t)(16 << 20) / peers)
            instr_vec_free(&mail->out[i]);
    return has_more;
}

void mail_sort(struct mail *mail, size_t size, int (*compare)(const void *, const void *))
{
    if (mail->in.count > 0)
        qsort(mail->in.items, mail->in.count / size, size, compare);
}

int mail_sender(const struct mail *mail, const void *letter)
{
    size_t place = (size_t)((const unsigned char *)letter - mail->in.items);
    int low = 0, high = exchange_size(mail->exchange) - 1;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (mail->ends[middle] <= place)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct inquiry inquiry_new(const struct exchange *exchange, void (*answer)(struct inquiry *),
                           void (*learn)(struct inquiry *), void *context)
{
    return (struct inquiry){mail_new(exchange), mail_new(exchange), answer, learn, context};
}

static bool hold_round(struct inquiry *inquiry, bool has_more)
{
    has_more = mail_deliver(&inquiry->questions, has_more);
    inquiry->answer(inquiry);
    mail_deliver(&inquiry->answers, false);
    inquiry->learn(inquiry);
    return has_more;
}

void inquiry_go_on(struct inquiry *inquiry)
{
    if (mail_is_full(&inquiry->questions))
        hold_round(inquiry, true);
}

void inquiry_finish(struct inquiry *inquiry)
{
    while (hold_round(inquiry, false)) {
    }
    mail_free(&inquiry->questions);
    mail_free(&inquiry->answers);
}
