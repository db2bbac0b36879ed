/* A loop that spreads over whichever cores are idle. */
#pragma once

#include "base/error.h"

/* How many threads may compute at once. Unless set, the cores that this process may use. */
guint parallel_threads(void);
void parallel_set_threads(guint count);

/* A thread that computes outside parallel_for claims a core meanwhile, so that loops do not count
 * it as idle. */
void parallel_claim_core(void);
void parallel_release_core(void);

typedef bool (*ParallelBody)(void *data, gsize index, GError **error);

/* Calls `body` for each index below `count`, on this thread and on idle cores. An index should
 * stand for some microseconds of work at least. Loops may nest. Stops when cancelled or when a call
 * fails, and then gives the error of the lowest index. */
MUST_CHECK bool parallel_for(gsize count, ParallelBody body, void *data, GError **error);
