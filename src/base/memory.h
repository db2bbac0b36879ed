/* How much memory the process may take, and how much of it is left. The count is the system's, so
 * it covers every library. */
#pragma once

#include "base/error.h"

/* In bytes. Unless set, a share of what the machine or its container has. */
guint64 memory_limit(void);
void memory_set_limit(guint64 bytes);

/* From now on no more rows than this fit at once, however small they are. */
void memory_set_partition_rows(guint64 rows);

/* "512MB", "1.5 GiB", "2g". Every unit is a power of 1,024. */
MUST_CHECK bool memory_parse_size(const char *text, guint64 *bytes, GError **error);

/* "1.5 GB". */
char *memory_describe_size(guint64 bytes);

/* An amount of rows, and the bytes of their values. */
typedef struct {
    guint64 bytes, rows;
} Amount;

static inline void amount_add(Amount *amount, Amount more)
{
    amount->bytes += more.bytes;
    amount->rows += more.rows;
}

/* About what it takes to hold the rows and work on them. */
guint64 amount_cost(Amount amount);

/* What one holder of rows may take now: `bytes` is a cost. */
Amount memory_room(void);

/* Above 1 if the amount does not fit in the room. */
double amount_share(Amount amount, Amount room);

/* Says that `subject` holds all of `amount` at once, or with NULL that it no longer does. */
void memory_claim(const char *subject, Amount amount);

/* Sets the error of a claim that cannot be met, and gives false. */
bool memory_refuse(const char *subject, Amount amount, GError **error);

/* To be called many times a second. Once the process is far past its limit, it cancels the work
 * with an error that names the claim, before the system would end it without a word. */
void memory_watch(void);
