/* Writes a file in large pieces, and starts each on its way to the disk at once, so that little is
 * left to wait for when the output is published. */
#pragma once

#include "sql/batch.h"

typedef struct Spool Spool;

/* Opens or creates the file, to write at `offset`. `shown` must outlive the spool. */
MUST_CHECK Spool *spool_open(const char *path, const char *shown, guint64 offset, GError **error);
void spool_free(Spool *spool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spool, spool_free)

/* After a failure these do nothing, and spool_check reports it. */
void spool_write(Spool *spool, const void *data, gsize size);
void spool_patch(Spool *spool, guint64 offset, const void *data, gsize size);

/* Where the next byte goes. */
guint64 spool_offset(const Spool *spool);

/* Writes the BLOB `column` of each row to the end of the stream, leaving out the first `skipped`
 * bytes. */
MUST_CHECK bool spool_write_rows(Spool *spool, Stream *rows, int column, gsize skipped,
                                 GError **error);

MUST_CHECK bool spool_check(const Spool *spool, GError **error);

/* Writes what it still holds, and checks. */
MUST_CHECK bool spool_flush(Spool *spool, GError **error);
