/* Letters among the processes of an exchange. Each posts what it likes to any, itself included, and
 * then all take part in the delivery. Letters arrive in order of sender, and then of posting. */
#pragma once

#include "common/exchange.h"

struct mail {
    const struct exchange *exchange;
    size_t posted;                  /* bytes since the last delivery */
    INSTR_VEC(unsigned char) in;    /* what that brought */
    size_t *ends;                   /* of each sender's part of it */
    INSTR_VEC(unsigned char) * out; /* by receiver */

    /* Private. */
    unsigned char *cells;
    struct exchange_part *parts;
};

struct mail mail_new(const struct exchange *exchange);
void mail_free(struct mail *mail);

/** Returns room for a letter, or for the next part of one. Sizes must keep the letters aligned. */
static inline void *mail_room(struct mail *mail, int to, size_t size)
{
    __typeof__(mail->out) box = &mail->out[to];
    instr_vec_reserve(box, box->count + size + 1);
    mail->posted += size;
    box->count += size;
    return box->items + box->count - size;
}

/** Posts a value, which may be a compound literal. */
#define mail_post(mail, to, ...) \
    (*(__typeof__(__VA_ARGS__) *)mail_room(mail, to, sizeof(__VA_ARGS__)) = (__VA_ARGS__))

/** Whether it is time for a delivery, so that no process gets much more than a few megabytes. */
static inline bool mail_is_full(const struct mail *mail)
{
    return mail->posted >
           (size_t)(1 << 16) + (size_t)(8 << 20) / (size_t)exchange_size(mail->exchange);
}

/** Returns whether any process said that it `has_more`. */
bool mail_deliver(struct mail *mail, bool has_more);

/** The sender of a letter that has arrived. */
int mail_sender(const struct mail *mail, const void *letter);

/** Sorts what has arrived, all letters of one size. mail_sender() is of no use afterwards. */
void mail_sort(struct mail *mail, size_t size, int (*compare)(const void *, const void *));

/** Loops over letters of one type. */
#define mail_each(type, letter, mail)                                                      \
    for (type *letter = (type *)(mail)->in.items; /* NOLINT(bugprone-macro-parentheses) */ \
         letter && (const unsigned char *)letter < (mail)->in.items + (mail)->in.count; letter++)

/** Questions, and the answers to them, in rounds of bounded size. */
struct inquiry {
    struct mail questions, answers;
    void (*answer)(struct inquiry *inquiry); /* reads the questions, and may post answers */
    void (*learn)(struct inquiry *inquiry);  /* reads the answers */
    void *context;
};

struct inquiry inquiry_new(const struct exchange *exchange, void (*answer)(struct inquiry *),
                           void (*learn)(struct inquiry *), void *context);

/** Call it between questions. It holds a round if enough have gathered. */
void inquiry_go_on(struct inquiry *inquiry);

/** Holds rounds until no process has a question left, and frees the inquiry. */
void inquiry_finish(struct inquiry *inquiry);
