/* Rows on disk, in numbered parts of one temporary file. The file has no name, so that it goes with
 * the process however that ends. */
#pragma once

#include "sql/batch.h"

/* Counted by reference. One thread at a time may use it and its streams. */
typedef struct Spill Spill;

/* `types` is as for stream_collect, and must outlive the spill. */
Spill *spill_new(const SqlType *const *types, guint width);

/* An empty one for the same columns. */
Spill *spill_new_like(const Spill *other);

void spill_unref(Spill *spill);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spill, spill_unref)

/* One more than the highest part that has been given rows. */
guint spill_parts(const Spill *spill);

Amount spill_amount(const Spill *spill, guint part);

/* Appends `count` of the batch's `rows` to a part, or with `rows` NULL the whole batch. */
MUST_CHECK bool spill_add(Spill *spill, guint part, const Batch *batch, const guint32 *rows,
                          guint32 count, GError **error);

/* Appends each row to the part that `parts` has for it, which is below `part_count`. */
MUST_CHECK bool spill_scatter(Spill *spill, const Batch *batch, const guint32 *parts,
                              guint part_count, GError **error);

/* Frees the memory in which the part's last rows wait to be written. */
MUST_CHECK bool spill_flush(Spill *spill, guint part, GError **error);

/* The part's rows in their order. A part may be read more than once. */
Stream *spill_read(Spill *spill, guint part);

/* The same as one batch, with the columns that have `types`, or with NULL all. */
MUST_CHECK Batch *spill_collect(Spill *spill, guint part, const SqlType *const *types,
                                GError **error);

/* Gives the part's room on the disk back. It is empty afterwards. */
void spill_discard(Spill *spill, guint part);

/* The rows of all parts by Batch.order, in which each part must be sorted. */
Stream *spill_merge(Spill *spill);
