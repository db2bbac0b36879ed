/* Reads an ordinary table of a GeoPackage with SQLite, on several threads at once. */
#pragma once

#include <sqlite3.h>

#include "sources/format.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close_v2)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* Its first column is the integer key. */
typedef struct {
    const char *name;
    GArray *fields;    /* of Field, as the file names them */
    int shape;         /* the position of the geometry, or -1 */
    const char *index; /* the name of its R-tree, or NULL */
    gint64 row_count;  /* as the file states it, or 0 */

    const char *uri;  /* for gpkg_connect */
    int key_position; /* among the stored columns */
    guint32 page_size;
    guint32 root_page; /* 0 unless the rows may be taken from the file's pages */
} GpkgTable;

/* For reading only. */
MUST_CHECK sqlite3 *gpkg_connect(const Input *input, const char *uri, GError **error);

/* Sets `error` from the connection's, and gives false. */
bool gpkg_fail(const Input *input, sqlite3 *connection, GError **error);

/* Sets Input.rows and Input.shape. `table` must belong to the session. */
void gpkg_table_plan(Input *input, const GpkgTable *table);
