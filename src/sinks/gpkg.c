/* GeoPackage 1.2: a table per layer, each with a packed R-tree. */
#include "base/cancel.h"
#include "sinks/flatten.h"
#include "sinks/gpkg/catalog.h"
#include "sinks/gpkg/index.h"

static bool check_name(const char *layer, GError **error)
{
    static const char *const reserved[] = {"gpkg", "sqlite_", "rtree_"};
    for (gsize i = 0; i < G_N_ELEMENTS(reserved); i++)
        if (g_ascii_strncasecmp(layer, reserved[i], strlen(reserved[i])) == 0)
            return fail(error, "a GeoPackage layer cannot be called '%s'", layer) ||
                   error_add_hint(error, "names that start with '%s' are the format's own",
                                  reserved[i]);
    return true;
}

static bool adapt(Table *table, GError **error)
{
    if (!table_flatten(table, FLAT_MILLISECONDS | FLAT_NO_NAN, error) ||
        !table_check_width(table, GPKG_MOST_COLUMNS, error))
        return false;
    table_encode_rows(table, gpkg_encode_row);
    return true;
}

static bool fill_table(const SinkLayer *layer, Pages *pages, GpkgRows *rows, GError **error)
{
    g_autoptr(Batch) batch = NULL;
    while (stream_next(layer->rows, &batch, error)) {
        if (!batch) {
            tree_finish(rows->tree);
            return true;
        }
        if (!gpkg_rows_add(rows, layer->table, batch, error) || !spool_check(pages->spool, error))
            return false;
    }
    return false;
}

static bool plant(Catalog *catalog, Tree *tree, const char *name, const char *suffix,
                  GError **error)
{
    g_autofree char *table = g_strconcat(name, suffix, NULL);
    guint32 root = catalog_root_page(catalog, table);
    if (root)
        tree_plant(tree, root);
    return root || catalog_fail(catalog, error);
}

static bool add_layer(Catalog *catalog, const SinkLayer *layer, Pages *pages, GpkgRows *rows,
                      GError **error)
{
    Tree *index[INDEX_TABLES] = {0};
    g_autofree char *index_name = catalog_index_name(layer->name);
    if (layer->table->geometry >= 0)
        index_pack(pages, (const Box *)rows->boxes->data, rows->count, index);
    bool done = pages_announce(pages, error) && catalog_add_layer(catalog, layer, rows, error) &&
                plant(catalog, rows->tree, layer->name, "", error);
    for (int i = 0; i < INDEX_TABLES && index[i]; i++) {
        done = done && plant(catalog, index[i], index_name, index_suffixes[i], error);
        tree_free(index[i]);
    }
    return done && pages_announce(pages, error);
}

static bool settle(Catalog *catalog, const SinkLayer *layer, GpkgRows *rows, GError **error)
{
    return gpkg_rows_are_settled(rows) ||
           gpkg_rows_settle(rows, catalog->database, layer->name, catalog_key_name(layer->table)) ==
               SQLITE_OK ||
           (cancel_check(error) && catalog_fail(catalog, error));
}

static bool write_layer(const SinkLayer *layer, GError **error)
{
    SinkFile *file = layer->file;
    Catalog *catalog = catalog_open(file, error);
    gint32 srs_id = 0;
    if (!catalog || (layer->table->geometry >= 0 &&
                     !catalog_add_crs(catalog, layer->table->crs, &srs_id, error)))
        return false;
    g_autoptr(Pages) pages = pages_open(file->path, file->shown, error);
    g_autoptr(GpkgRows) rows = pages ? gpkg_rows_new(pages, srs_id) : NULL;
    return rows && fill_table(layer, pages, rows, error) &&
           add_layer(catalog, layer, pages, rows, error) && settle(catalog, layer, rows, error);
}

const Format format_gpkg = {
    .name = "GeoPackage",
    .summary = "All layers in one file, each with a spatial index.",
    .extensions = (const char *const[]){".gpkg", NULL},
    .traits = FORMAT_MANY_LAYERS | FORMAT_ADDS_LAYERS,
    .check_name = check_name,
    .adapt = adapt,
    .check = catalog_check_existing,
    .write = write_layer,
    .rest = catalog_rest,
    .finish = catalog_finish,
    .commit = catalog_retire,
};
