#include "sinks/gpkg/catalog.h"

#include <errno.h>
#include <unistd.h>

#include "base/cancel.h"
#include "sinks/gpkg/triggers.h"
#include "sql/format.h"

enum { FIRST_OWN_SRS_ID = 100000, WAIT_FOR_EDITOR_MS = 2000 };

/* As the standard gives them, in its annex C. */
static const char base_tables[] =
    "CREATE TABLE IF NOT EXISTS gpkg_spatial_ref_sys (srs_name TEXT NOT NULL,"
    " srs_id INTEGER NOT NULL PRIMARY KEY, organization TEXT NOT NULL,"
    " organization_coordsys_id INTEGER NOT NULL, definition TEXT NOT NULL, description TEXT);"
    "CREATE TABLE IF NOT EXISTS gpkg_contents (table_name TEXT NOT NULL PRIMARY KEY,"
    " data_type TEXT NOT NULL, identifier TEXT UNIQUE, description TEXT DEFAULT '',"
    " last_change DATETIME NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ','now')),"
    " min_x DOUBLE, min_y DOUBLE, max_x DOUBLE, max_y DOUBLE, srs_id INTEGER,"
    " CONSTRAINT fk_gc_r_srs_id FOREIGN KEY (srs_id) REFERENCES gpkg_spatial_ref_sys(srs_id));"
    "CREATE TABLE IF NOT EXISTS gpkg_geometry_columns (table_name TEXT NOT NULL,"
    " column_name TEXT NOT NULL, geometry_type_name TEXT NOT NULL, srs_id INTEGER NOT NULL,"
    " z TINYINT NOT NULL, m TINYINT NOT NULL,"
    " CONSTRAINT pk_geom_cols PRIMARY KEY (table_name, column_name),"
    " CONSTRAINT uk_gc_table_name UNIQUE (table_name),"
    " CONSTRAINT fk_gc_tn FOREIGN KEY (table_name) REFERENCES gpkg_contents(table_name),"
    " CONSTRAINT fk_gc_srs FOREIGN KEY (srs_id) REFERENCES gpkg_spatial_ref_sys (srs_id));"
    "CREATE TABLE IF NOT EXISTS gpkg_extensions (table_name TEXT, column_name TEXT,"
    " extension_name TEXT NOT NULL, definition TEXT NOT NULL, scope TEXT NOT NULL,"
    " CONSTRAINT ge_tce UNIQUE (table_name, column_name, extension_name));"
    /* GDAL's own, which saves it from counting the rows. */
    "CREATE TABLE IF NOT EXISTS gpkg_ogr_contents (table_name TEXT NOT NULL PRIMARY KEY,"
    " feature_count INTEGER DEFAULT NULL);";

static const char new_file[] =
    "PRAGMA application_id = 0x47504B47; PRAGMA user_version = 10200;"
    "INSERT INTO gpkg_spatial_ref_sys VALUES"
    " ('Undefined Cartesian SRS', -1, 'NONE', -1, 'undefined', NULL),"
    " ('Undefined geographic SRS', 0, 'NONE', 0, 'undefined', NULL),"
    " ('WGS 84', 4326, 'EPSG', 4326, 'GEOGCS[\"WGS 84\",DATUM[\"WGS_1984\",SPHEROID[\"WGS 84\","
    "6378137,298.257223563,AUTHORITY[\"EPSG\",\"7030\"]],AUTHORITY[\"EPSG\",\"6326\"]],"
    "PRIMEM[\"Greenwich\",0,AUTHORITY[\"EPSG\",\"8901\"]],UNIT[\"degree\",0.0174532925199433,"
    "AUTHORITY[\"EPSG\",\"9122\"]],AXIS[\"Latitude\",NORTH],AXIS[\"Longitude\",EAST],"
    "AUTHORITY[\"EPSG\",\"4326\"]]', NULL);";

static const char metadata_tables[] =
    "CREATE TABLE gpkg_metadata (id INTEGER CONSTRAINT m_pk PRIMARY KEY ASC NOT NULL,"
    " md_scope TEXT NOT NULL DEFAULT 'dataset', md_standard_uri TEXT NOT NULL,"
    " mime_type TEXT NOT NULL DEFAULT 'text/xml', metadata TEXT NOT NULL DEFAULT '');"
    "CREATE TABLE gpkg_metadata_reference (reference_scope TEXT NOT NULL, table_name TEXT,"
    " column_name TEXT, row_id_value INTEGER,"
    " timestamp DATETIME NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ','now')),"
    " md_file_id INTEGER NOT NULL, md_parent_id INTEGER,"
    " CONSTRAINT crmr_mfi_fk FOREIGN KEY (md_file_id) REFERENCES gpkg_metadata(id),"
    " CONSTRAINT crmr_mpi_fk FOREIGN KEY (md_parent_id) REFERENCES gpkg_metadata(id));"
    "INSERT INTO gpkg_extensions SELECT column1, NULL, 'gpkg_metadata',"
    " 'http://www.geopackage.org/spec120/#extension_metadata', 'read-write'"
    " FROM (VALUES ('gpkg_metadata'), ('gpkg_metadata_reference'));";

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)

bool catalog_fail(const Catalog *self, GError **error)
{
    int result = sqlite3_errcode(self->database), code = sqlite3_system_errno(self->database);
    if (result == SQLITE_FULL || (result == SQLITE_IOERR && code))
        return sink_fail_to_write(self->file->shown, result == SQLITE_FULL ? ENOSPC : code, error);
    return fail(error, "cannot write '%s': %s", self->file->shown, sqlite3_errmsg(self->database));
}

static bool run(Catalog *self, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sql = sql_format_list(format, arguments);
    va_end(arguments);
    return sqlite3_exec(self->database, sql, NULL, NULL, NULL) == SQLITE_OK ||
           catalog_fail(self, error);
}

/* The first value, or `otherwise` if there is none or the query fails. */
static gint64 ask(sqlite3 *database, gint64 otherwise, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sql = sql_format_list(format, arguments);
    va_end(arguments);
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(database, sql, -1, &statement, NULL);
    gint64 answer = statement && sqlite3_step(statement) == SQLITE_ROW
                        ? sqlite3_column_int64(statement, 0)
                        : otherwise;
    sqlite3_finalize(statement);
    return answer;
}

static bool has_table(sqlite3 *database, const char *name)
{
    return ask(database, 0, "SELECT 1 FROM sqlite_master WHERE name = %L COLLATE NOCASE", name);
}

/* Only a connection that may write takes its side files away again. */
static sqlite3 *open_existing(const char *path)
{
    sqlite3 *database;
    sqlite3_open_v2(path, &database, SQLITE_OPEN_READWRITE, NULL);
    sqlite3_busy_timeout(database, WAIT_FOR_EDITOR_MS);
    return database;
}

bool catalog_check_existing(const SinkLayer *layer, GError **error)
{
    g_autoptr(sqlite3) database = open_existing(layer->file->existing);
    const char *shown = layer->file->shown;
    if (ask(database, -1, "SELECT count(*) FROM sqlite_master") < 0)
        fail(error, "cannot add layers to '%s': %s", shown, sqlite3_errmsg(database));
    else if (!has_table(database, "gpkg_contents"))
        fail(error, "cannot add layers to '%s', which is not a GeoPackage", shown);
    else if (!ask(database, 0, "SELECT encoding = 'UTF-8' FROM pragma_encoding"))
        fail(error, "cannot add layers to '%s', whose text is not in UTF-8", shown);
    else if (has_table(database, layer->name))
        fail(error, "'%s' already has a layer '%s'", shown, layer->name);
    else
        return true;
    return error_add_hint(error, "'overwrite: false' only adds new layers; remove it to replace "
                                 "the file, or choose another name");
}

static bool copy_existing(Catalog *self, GError **error)
{
    g_autoptr(sqlite3) source = open_existing(self->file->existing);
    sqlite3_backup *backup = sqlite3_backup_init(self->database, "main", source, "main");
    int result = backup ? SQLITE_OK : SQLITE_ERROR;
    while (result == SQLITE_OK && !cancel_is_requested())
        result = sqlite3_backup_step(backup, 4096);
    sqlite3_backup_finish(backup);
    if (result == SQLITE_BUSY)
        return fail(error, "another program is writing to '%s'", self->file->shown);
    return cancel_check(error) && (result == SQLITE_DONE || catalog_fail(self, error)) &&
           run(self, error, "PRAGMA schema_version; PRAGMA journal_mode = OFF") &&
           (!ask(self->database, 0, "PRAGMA auto_vacuum") ||
            run(self, error, "PRAGMA auto_vacuum = NONE; VACUUM"));
}

static void append_item(GString *xml, const char *key, const Node *value)
{
    if (!value || !value->text || !*value->text)
        return;
    g_autofree char *item = g_markup_printf_escaped("<MDI key=\"%s\">%s</MDI>", key, value->text);
    g_string_append(xml, item);
}

/* In GDAL's form, which is the one that QGIS shows. */
static bool add_metadata(Catalog *self, GError **error)
{
    const DeliveryInfo *info = self->file->info;
    g_autoptr(GString) items = g_string_new(NULL);
    if (!node_get(info->metadata, "description"))
        append_item(items, "description", info->description);
    for (guint i = 0; info->metadata && info->metadata->keys && i < info->metadata->keys->len; i++)
        append_item(items, node_key(info->metadata, i)->text, node_item(info->metadata, i));
    if (items->len == 0)
        return true;
    g_string_prepend(items, "<GDALMultiDomainMetadata><Metadata>");
    g_string_append(items, "</Metadata></GDALMultiDomainMetadata>");
    return (has_table(self->database, "gpkg_metadata") ||
            run(self, error, "%s", metadata_tables)) &&
           run(self, error,
               "INSERT INTO gpkg_metadata (md_standard_uri, metadata) VALUES ('http://gdal.org', "
               "%L);"
               "INSERT INTO gpkg_metadata_reference (reference_scope, md_file_id)"
               " VALUES ('geopackage', last_insert_rowid())",
               items->str);
}

static bool make_file(Catalog *self, GError **error)
{
    bool copied = self->file->existing;
    return (!copied || copy_existing(self, error)) &&
           run(self, error, "BEGIN; %s %s", base_tables, copied ? "" : new_file) &&
           add_metadata(self, error) && run(self, error, "COMMIT");
}

Catalog *catalog_open(SinkFile *file, GError **error)
{
    Catalog *self = file->state;
    if (!self) {
        self = file->state = pool_new0(file->pool, Catalog);
        *self = (Catalog){.file = file, .triggers = pool_text(file->pool)};
        pool_keep(file->pool, file, (GDestroyNotify)catalog_rest);
    }
    if (self->database)
        return self;
    /* A failed run throws the file away, and publishing waits for the disk. */
    bool ready =
        (sqlite3_open(file->path, &self->database) == SQLITE_OK || catalog_fail(self, error)) &&
        run(self, error, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF") &&
        (file->layers > 0 || make_file(self, error));
    return ready ? self : NULL;
}

void catalog_rest(SinkFile *file)
{
    if (file->state)
        g_clear_pointer(&((Catalog *)file->state)->database, sqlite3_close);
}

/* For a CRS that WKT 1 cannot express. */
static bool add_wkt2_column(Catalog *self, GError **error)
{
    const Crs *wgs84 = crs_get("EPSG:4326", error);
    return wgs84 &&
           run(self, error,
               "ALTER TABLE gpkg_spatial_ref_sys"
               " ADD COLUMN definition_12_063 TEXT NOT NULL DEFAULT '';"
               "UPDATE gpkg_spatial_ref_sys SET definition_12_063 = 'undefined';"
               "UPDATE gpkg_spatial_ref_sys SET definition_12_063 = %L WHERE srs_id = 4326;"
               "INSERT INTO gpkg_extensions VALUES ('gpkg_spatial_ref_sys', 'definition_12_063',"
               " 'gpkg_crs_wkt', 'http://www.geopackage.org/spec120/#extension_crs_wkt',"
               " 'read-write')",
               crs_wkt2(wgs84));
}

static bool insert_crs(Catalog *self, const Crs *crs, int srs_id, int code, GError **error)
{
    const char *wkt1 = crs_wkt1(crs);
    bool has_wkt2 = ask(self->database, 0,
                        "SELECT 1 FROM pragma_table_info('gpkg_spatial_ref_sys')"
                        " WHERE name = 'definition_12_063'");
    if (!wkt1 && !has_wkt2 && !add_wkt2_column(self, error))
        return false;
    has_wkt2 |= !wkt1;
    g_autofree char *wkt2 = has_wkt2 ? sql_format(", %L", crs_wkt2(crs)) : g_strdup("");
    return run(self, error,
               "INSERT INTO gpkg_spatial_ref_sys (srs_name, srs_id, organization,"
               " organization_coordsys_id, definition%s) VALUES (%L, %d, %L, %d, %L%s)",
               has_wkt2 ? ", definition_12_063" : "", crs_title(crs), srs_id,
               code ? crs_authority(crs) : "NONE", code ? code : srs_id, wkt1 ? wkt1 : "undefined",
               wkt2);
}

bool catalog_add_crs(Catalog *self, const Crs *crs, gint32 *srs_id, GError **error)
{
    guint64 number = 0;
    if (crs_code(crs))
        g_ascii_string_to_unsigned(crs_code(crs), 10, 1, G_MAXINT32, &number, NULL);
    int code = (int)number;
    *srs_id =
        code ? ask(self->database, 0,
                   "SELECT srs_id FROM gpkg_spatial_ref_sys WHERE"
                   " organization = %L COLLATE NOCASE AND organization_coordsys_id = %d",
                   crs_authority(crs), code)
             : ask(self->database, 0,
                   "SELECT srs_id FROM gpkg_spatial_ref_sys WHERE definition = %L", crs_wkt1(crs));
    if (*srs_id)
        return true;
    *srs_id = code ? code : FIRST_OWN_SRS_ID;
    while (ask(self->database, 0, "SELECT 1 FROM gpkg_spatial_ref_sys WHERE srs_id = %d", *srs_id))
        *srs_id = MAX(*srs_id + 1, FIRST_OWN_SRS_ID);
    return insert_crs(self, crs, *srs_id, code, error);
}

const char *catalog_key_name(const Table *table)
{
    return table_free_name(table, "fid");
}

char *catalog_index_name(const char *layer)
{
    return g_strconcat("rtree_", layer, "_" GEOMETRY_NAME, NULL);
}

static const char *column_type(const SqlType *type)
{
    static const char *const names[] = {[DUCKDB_TYPE_BOOLEAN] = "BOOLEAN",
                                        [DUCKDB_TYPE_SMALLINT] = "SMALLINT",
                                        [DUCKDB_TYPE_INTEGER] = "MEDIUMINT",
                                        [DUCKDB_TYPE_BIGINT] = "INTEGER",
                                        [DUCKDB_TYPE_FLOAT] = "FLOAT",
                                        [DUCKDB_TYPE_DOUBLE] = "REAL",
                                        [DUCKDB_TYPE_VARCHAR] = "TEXT",
                                        [DUCKDB_TYPE_BLOB] = "BLOB",
                                        [DUCKDB_TYPE_DATE] = "DATE",
                                        [DUCKDB_TYPE_TIMESTAMP] = "DATETIME",
                                        [DUCKDB_TYPE_TIMESTAMP_TZ] = "DATETIME"};
    return names[type->id];
}

static const char *geometry_type(const Census *census)
{
    return census_type(census) ? shape_type_name(census_type(census)) : "GEOMETRY";
}

static void append_table(GString *sql, const SinkLayer *layer, const GpkgRows *rows)
{
    const Table *table = layer->table;
    sql_append(sql, "CREATE TABLE %I (%I INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL", layer->name,
               catalog_key_name(table));
    if (table->geometry >= 0)
        sql_append(sql, ", %I %s", GEOMETRY_NAME, geometry_type(&rows->census));
    for (guint i = 0; i < table->columns->len; i++)
        sql_append(sql, ", %I %s", table_column(table, i)->name,
                   column_type(table_column(table, i)->type));
    sql_append(sql, "); INSERT INTO sqlite_sequence VALUES (%L, %d);", layer->name,
               (int)rows->count);
    /* Another layer of an existing file may have this name as its title. */
    sql_append(sql,
               "INSERT INTO gpkg_contents (table_name, data_type, description) VALUES (%L, %L, %L);"
               "UPDATE OR IGNORE gpkg_contents SET identifier = table_name WHERE table_name = %L;",
               layer->name, table->geometry >= 0 ? "features" : "attributes",
               table->description ? table->description : "", layer->name);
}

static void append_geometry(GString *sql, const char *layer, const GpkgRows *rows)
{
    Box box = rows->census.extent;
    Dims dims = census_dims(&rows->census);
    sql_append(sql, "UPDATE gpkg_contents SET srs_id = %d", rows->srs_id);
    if (isfinite(box.xmax - box.xmin) && isfinite(box.ymax - box.ymin))
        g_string_append_printf(sql, ", min_x = %.17g, min_y = %.17g, max_x = %.17g, max_y = %.17g",
                               box.xmin, box.ymin, box.xmax, box.ymax);
    sql_append(sql, " WHERE table_name = %L;", layer);
    sql_append(sql, "INSERT INTO gpkg_geometry_columns VALUES (%L, %L, %L, %d, %d, %d);", layer,
               GEOMETRY_NAME, geometry_type(&rows->census), rows->srs_id, dims & DIMS_Z ? 2 : 0,
               dims & DIMS_M ? 2 : 0);
}

static void append_index(GString *sql, const char *layer, const char *index)
{
    sql_append(sql,
               "CREATE VIRTUAL TABLE %I USING rtree(id, minx, maxx, miny, maxy);"
               "INSERT INTO gpkg_extensions VALUES (%L, %L, 'gpkg_rtree_index',"
               " 'http://www.geopackage.org/spec120/#extension_rtree', 'write-only');",
               index, layer, GEOMETRY_NAME);
}

bool catalog_add_layer(Catalog *self, const SinkLayer *layer, const GpkgRows *rows, GError **error)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    g_autofree char *index = layer->table->geometry >= 0 ? catalog_index_name(layer->name) : NULL;
    append_table(sql, layer, rows);
    sql_append(sql, "INSERT OR REPLACE INTO gpkg_ogr_contents VALUES (%L, %d);", layer->name,
               (int)rows->count);
    if (index) {
        append_geometry(sql, layer->name, rows);
        append_index(sql, layer->name, index);
    }
    triggers_append(self->triggers, layer->name, catalog_key_name(layer->table), index,
                    ask(self->database, 0, "PRAGMA user_version"));
    return run(self, error, "BEGIN; %s COMMIT", sql->str);
}

bool catalog_finish(SinkFile *file, GError **error)
{
    Catalog *self = catalog_open(file, error);
    return self &&
           run(self, error, "PRAGMA writable_schema = ON; BEGIN; %s COMMIT", self->triggers->str);
}

guint32 catalog_root_page(Catalog *self, const char *table)
{
    return ask(
        self->database, 0,
        "SELECT rootpage FROM sqlite_master WHERE type = 'table' AND name = %L ORDER BY rowid DESC",
        table);
}

/* SQLite would apply a log that it finds beside the new file. Its changes go into the old file
 * first, which then is whole if the run dies before the new one is in place. */
bool catalog_retire(SinkFile *file, const char *path, GError **error)
{
    static const char *const endings[] = {"-wal", "-shm", "-journal"};
    g_autoptr(GPtrArray) sides = g_ptr_array_new_with_free_func(g_free);
    bool found = false;
    for (gsize i = 0; i < G_N_ELEMENTS(endings); i++) {
        g_ptr_array_add(sides, g_strconcat(path, endings[i], NULL));
        found |= g_file_test(sides->pdata[i], G_FILE_TEST_EXISTS);
    }
    if (!found)
        return true;
    sqlite3 *old = open_existing(path);
    sqlite3_exec(old, "PRAGMA schema_version; PRAGMA wal_checkpoint(FULL)", NULL, NULL, NULL);
    sqlite3_close(old);
    for (guint i = 0; i < sides->len; i++)
        if (unlink(sides->pdata[i]) != 0 && errno != ENOENT)
            return sink_fail_to_write(file->shown, errno, error);
    return true;
}
