/* GeoParquet 1.1: WKB with a bbox covering column, compressed with ZSTD. */
#include "sinks/sink.h"

#include "sinks/census.h"
#include "sinks/spool.h"
#include "sql/format.h"
#include "sql/query.h"

static const char *const box_members[] = {"xmin", "ymin", "xmax", "ymax"};

typedef struct {
    const SqlType *box_type;
    const char *box_name;
} Parquet;

static bool adapt(Table *table, GError **error)
{
    for (guint i = 0; i < table->columns->len; i++) {
        TableColumn *column = table_column(table, i);
        if ((column->type->id == DUCKDB_TYPE_HUGEINT || column->type->id == DUCKDB_TYPE_UHUGEINT) &&
            !table_narrow_integers(table, column, error))
            return false;
    }
    Parquet *self = table->state = pool_new0(table_pool(table), Parquet);
    self->box_name = table_free_name(table, "bbox");
    return table->columns->len > 0 || table->geometry >= 0 ||
           fail(error, "a Parquet file needs at least one column");
}

static char *describe(const Table *table, const Census *census, gsize size)
{
    static const char *const types[] = {
        NULL,         "Point",           "LineString",   "Polygon",
        "MultiPoint", "MultiLineString", "MultiPolygon", "GeometryCollection"};
    g_autoptr(json_object) geo = json_object_new_object();
    json_set_text(geo, "version", "1.1.0");
    json_set_text(geo, "primary_column", GEOMETRY_NAME);
    json_object *column = json_add_object(json_add_object(geo, "columns"), GEOMETRY_NAME);
    json_set_text(column, "encoding", "WKB");
    json_object *names = json_add_array(column, "geometry_types");
    for (Dims dims = DIMS_XY; dims <= DIMS_Z && !(census_dims(census) & DIMS_M); dims++)
        for (ShapeType type = SHAPE_POINT; type <= SHAPE_COLLECTION; type++)
            if (census->types[dims] >> type & 1)
                json_append_text(
                    names, pool_printf(table_pool(table), "%s%s", types[type], dims ? " Z" : ""));
    Box box = census->extent;
    if (isfinite(box.xmax - box.xmin) && isfinite(box.ymax - box.ymin)) {
        json_object *sides = json_add_array(column, "bbox");
        for (int i = 0; i < 4; i++)
            json_object_array_add(
                sides, json_new_real((double[]){box.xmin, box.ymin, box.xmax, box.ymax}[i]));
    }
    json_object_object_add(column, "crs", json_tokener_parse(crs_projjson(table->crs)));
    json_object *covering = json_add_object(json_add_object(column, "covering"), "bbox");
    for (int i = 0; i < 4; i++) {
        json_object *path = json_add_array(covering, box_members[i]);
        json_append_text(path, ((Parquet *)table->state)->box_name);
        json_append_text(path, box_members[i]);
    }
    return g_strdup_printf("%-*s", (int)size, json_write(geo, false));
}

typedef struct {
    Stream stream;
    const SinkLayer *layer;
    Census census;
} Feed;

static bool feed_next(Stream *stream, Batch **batch, GError **error)
{
    Feed *self = (Feed *)stream;
    const Table *table = self->layer->table;
    g_autoptr(Batch) input = NULL;
    if (!stream_next(self->layer->rows, &input, error))
        return false;
    if (!input)
        return true;
    guint width = table->columns->len;
    *batch = batch_new(width + (table->geometry >= 0 ? 5 : 0), input->rows);
    for (guint i = 0; i < width; i++)
        (*batch)->columns[i] = vector_ref(input->columns[table_column(table, i)->at]);
    if (table->geometry < 0)
        return true;
    Vector **own = (*batch)->columns + width;
    own[0] = vector_new(sql_type(DUCKDB_TYPE_BLOB), input->rows);
    vector_copy(own[0], 0, input->columns[table->geometry], input->rows);
    for (int i = 1; i <= 4; i++)
        own[i] = vector_new(sql_type(DUCKDB_TYPE_DOUBLE), input->rows);
    for (guint32 row = 0; row < input->rows; row++) {
        Shape shape = table_shape(table, input, row);
        Box box = shape_box(shape);
        census_add(&self->census, shape, box);
        for (int i = 0; i < 4; i++) {
            vector_values(own[i + 1], double)[row] =
                (double[]){box.xmin, box.ymin, box.xmax, box.ymax}[i];
            if (box_is_empty(box))
                vector_set_null(own[i + 1], row);
        }
    }
    return true;
}

static bool patch(const SinkFile *file, const char *old, const char *new, GError **error)
{
    g_autoptr(GMappedFile) map = g_mapped_file_new(file->path, false, error);
    if (!map)
        return false;
    const char *start = g_mapped_file_get_contents(map),
               *end = start + g_mapped_file_get_length(map);
    guint32 footer;
    memcpy(&footer, end - 8, 4);
    const char *at = memmem(end - 8 - footer, footer, old, strlen(old));
    g_autoptr(Spool) spool = spool_open(file->path, file->shown, 0, error);
    if (spool)
        spool_patch(spool, at - start, new, strlen(new));
    return spool && spool_check(spool, error);
}

static bool write_layer(const SinkLayer *layer, GError **error)
{
    const Table *table = layer->table;
    g_autoptr(GArray) fields = g_array_new(false, false, sizeof(Field));
    g_autoptr(GString) sql = g_string_new("COPY (SELECT ");
    for (guint i = 0; i < table->columns->len; i++) {
        const TableColumn *column = table_column(table, i);
        g_array_append_vals(fields,
                            &(Field){pool_printf(table_pool(table), "c%u", i), column->type}, 1);
        sql_append(sql, "c%d AS %I, ", (int)i, column->name);
    }
    g_autofree char *blank = NULL;
    if (table->geometry >= 0) {
        g_autofree char *shortest = describe(table, &CENSUS_EMPTY, 0);
        blank = describe(table, &CENSUS_EMPTY, strlen(shortest) + 400);
        g_array_append_vals(fields, &(Field){GEOMETRY_NAME, sql_type(DUCKDB_TYPE_BLOB)}, 1);
        for (int i = 0; i < 4; i++)
            g_array_append_vals(fields, &(Field){box_members[i], sql_type(DUCKDB_TYPE_DOUBLE)}, 1);
        sql_append(
            sql, "geom, CASE WHEN xmin NOT NULL THEN struct_pack(xmin, ymin, xmax, ymax) END AS %I",
            ((Parquet *)table->state)->box_name);
    }
    sql_append(sql, " FROM ds_rows(0)) TO %L (FORMAT parquet, COMPRESSION zstd", layer->file->path);
    if (blank)
        sql_append(sql, ", KV_METADATA {geo: %L}", blank);
    g_string_append_c(sql, ')');
    g_autoptr(Query) query = query_new(table->rows->stage->session->database, sql->str);
    query_add_table(query, fields);
    Feed feed = {{feed_next}, layer, CENSUS_EMPTY};
    if (!query_run(query, &feed.stream, error))
        return false;
    g_autofree char *geo = blank ? describe(table, &feed.census, strlen(blank)) : NULL;
    return !geo || patch(layer->file, blank, geo, error);
}

const Format format_parquet = {
    .name = "GeoParquet",
    .summary = "A compressed file per layer that keeps every column type.",
    .extensions = (const char *const[]){".parquet", ".geoparquet", NULL},
    .folder_extension = ".parquet",
    .traits = FORMAT_REPLACES,
    .check_name = sink_check_file_name,
    .adapt = adapt,
    .write = write_layer,
};
