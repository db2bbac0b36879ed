/* Esri's File Geodatabase. GDAL changes the names that it does not allow, and says so. */
#include <cpl_conv.h>

#include "sinks/ogr.h"

static bool check_existing(const SinkLayer *layer, GError **error)
{
    g_autoptr(GdalLog) log = gdal_log_new();
    gdal_start();
    GDALDatasetH dataset = GDALOpenEx(layer->file->existing, GDAL_OF_VECTOR,
                                      (const char *[]){"OpenFileGDB", NULL}, NULL, NULL);
    if (!dataset)
        return fail(error, "cannot add layers to '%s', which is not a File Geodatabase",
                    layer->file->shown);
    bool taken = GDALDatasetGetLayerByName(dataset, layer->name);
    GDALClose(dataset);
    return !taken ||
           fail(error, "'%s' already has a layer '%s'", layer->file->shown, layer->name) ||
           error_add_hint(error, "'overwrite: false' only adds new layers");
}

static bool copy_existing(const SinkFile *file, GError **error)
{
    g_autoptr(GdalLog) log = gdal_log_new();
    return !file->existing || file->layers > 0 || CPLCopyTree(file->path, file->existing) == 0 ||
           gdal_log_fail(log, error, "cannot write '%s'", file->shown);
}

static bool is_wide(const Span *span)
{
    return span->least < G_MININT32 || span->most > G_MAXINT32;
}

/* Only ArcGIS Pro 3.2 and later open a table with 64-bit integers, so they are used only if need
 * be.
 */
static void define(OGRFieldDefnH field, const Span *span)
{
    if (OGR_Fld_GetType(field) == OFTInteger64 && !is_wide(span))
        OGR_Fld_SetType(field, OFTInteger);
    if (OGR_Fld_GetType(field) == OFTString && span->longest > G_MAXUINT16)
        OGR_Fld_SetWidth(field, (int)span->longest);
}

static bool write_layer(const SinkLayer *layer, GError **error)
{
    const Table *table = layer->table;
    g_autoptr(OgrDraft) draft = ogr_draft_take(layer, error);
    if (!draft || !ogr_draft_require_one_kind(draft, error) || !copy_existing(layer->file, error))
        return false;
    bool wide = false, zoned = false, local = false;
    for (guint i = 0; i < table->columns->len; i++) {
        wide |= is_wide(&draft->spans[i]);
        zoned |= table_column(table, i)->type->id == DUCKDB_TYPE_TIMESTAMP_TZ;
        local |= table_column(table, i)->type->id == DUCKDB_TYPE_TIMESTAMP;
    }
    g_autofree char *key = g_strconcat("FID=", table_free_name(table, "OBJECTID"), NULL);
    g_autofree char *shape = g_strconcat("GEOMETRY_NAME=", table_free_name(table, "SHAPE"), NULL);
    const char *options[] = {key, shape, zoned && !local ? "TIME_IN_UTC=YES" : "TIME_IN_UTC=NO",
                             wide ? "TARGET_ARCGIS_VERSION=ARCGIS_PRO_3_2_OR_LATER" : NULL, NULL};
    OgrTarget target = {"OpenFileGDB",
                        layer->file->path,
                        layer->file->existing || layer->file->layers > 0,
                        options,
                        table->geometry >= 0 ? wkbPoint : wkbNone,
                        define};
    return ogr_write(draft, &target, error);
}

const Format format_filegdb = {
    .name = "File Geodatabase",
    .summary = "All layers in one .gdb folder, for ArcGIS.",
    .extensions = (const char *const[]){".gdb", NULL},
    .traits = FORMAT_MANY_LAYERS | FORMAT_ADDS_LAYERS | FORMAT_DIRECTORY,
    .adapt = ogr_adapt,
    .check = check_existing,
    .write = write_layer,
};
