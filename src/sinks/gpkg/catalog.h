/* The tables that make an SQLite file a GeoPackage, written through SQLite itself. */
#pragma once

#include "sinks/gpkg/rows.h"

/* A connection to the file that is being written. */
typedef struct {
    sqlite3 *database;
    const SinkFile *file;
    GString *triggers;
} Catalog;

/* The file's own, which its pool owns. Before the first layer, this makes the file: a new one, or a
 * copy of the existing. */
MUST_CHECK Catalog *catalog_open(SinkFile *file, GError **error);

/* Closes the connection until the next catalog_open. */
void catalog_rest(SinkFile *file);

/* Adds the triggers of all layers. */
MUST_CHECK bool catalog_finish(SinkFile *file, GError **error);

/* Sets `error` from the connection's last failure, and gives false. */
bool catalog_fail(const Catalog *catalog, GError **error);

/* Finds or adds the CRS. */
MUST_CHECK bool catalog_add_crs(Catalog *catalog, const Crs *crs, gint32 *srs_id, GError **error);

/* Creates the layer's table and index, both empty, and lists the layer as holding `rows`. */
MUST_CHECK bool catalog_add_layer(Catalog *catalog, const SinkLayer *layer, const GpkgRows *rows,
                                  GError **error);

/* The root page of a table that is there. */
guint32 catalog_root_page(Catalog *catalog, const char *table);

/* The name of the table's key, and that of the layer's R-tree. */
const char *catalog_key_name(const Table *table);
char *catalog_index_name(const char *layer);

/* Whether the existing file is a GeoPackage to which the layer can be added. */
MUST_CHECK bool catalog_check_existing(const SinkLayer *layer, GError **error);

/* Makes the file at `path` whole by itself, and removes its side files. */
MUST_CHECK bool catalog_retire(SinkFile *file, const char *path, GError **error);
