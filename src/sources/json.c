/* json: an array of objects, one object a line, or a single object. */
#include "base/words.h"
#include "relation/compute.h"
#include "sources/duckdb_file.h"
#include "sources/files.h"
#include "sources/ogr.h"
#include "sources/scratch.h"
#include "sql/format.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Without these, DuckDB takes 01-02-03 for a date, and objects with many keys for maps. */
#define READ_JSON                                                                                  \
    "FROM read_json(%L, hive_partitioning = false, compression = 'uncompressed', "                 \
    "maximum_object_size = 67108864, dateformat = '%%Y-%%m-%%d', timestampformat = 'iso'"
#define GUESS_TYPES                                                                                \
    ", sample_size = -1, maximum_depth = 32, map_inference_threshold = -1, "                       \
    "field_appearance_threshold = 0)"

static bool fail_path(const Input *input, json_object *document, GError **error)
{
    const Node *records = input->source->records;
    g_auto(GStrv) keys = g_strsplit(records->text, ".", -1);
    char **key = keys;
    while (key[1] && json_at_path(document, *key))
        document = json_at_path(document, *key++);
    fail_at(error, records->place, "'%s' has no list at '%s'", input->name, records->text);
    if (!json_object_is_type(document, json_type_object) || json_member(document, *key))
        return false;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    json_object_object_foreach (document, name, value) {
        if (value)
            g_ptr_array_add(names, name);
    }
    return error_suggest(error, *key, names, "keys there");
}

static bool write_records(const Input *input, Bytes text, FILE *out, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(json_object) document = json_parse(text.data, text.size, &failure);
    if (failure)
        return input_fail(input, error, "%s", failure->message);
    json_object *records = json_at_path(document, input->source->records->text);
    if (!json_object_is_type(records, json_type_array) &&
        !json_object_is_type(records, json_type_object))
        return fail_path(input, document, error);
    fputs(json_write(records, false), out);
    return true;
}

/* In pieces, each ending before a character that it would cut. */
static bool check_utf8(const Input *input, GError **error)
{
    char piece[1 << 16];
    gsize held = 0;
    FILE *file = fopen(input->path, "rbe");
    for (gsize size;
         file && held < 4 && (size = fread(piece + held, 1, sizeof piece - held, file)) > 0;) {
        const char *end;
        g_utf8_validate_len(piece, held + size, &end);
        held = piece + held + size - end;
        memmove(piece, end, held);
    }
    if (file)
        fclose(file);
    return held == 0 || files_fail_encoding(input, error);
}

/* Puts a file in the input's place that holds the rows and nothing else, if this one does not. */
static bool isolate_records(Input *input, GError **error)
{
    g_autoptr(GString) start = file_read_start(input->path, strlen(BYTE_ORDER_MARK));
    gsize mark = start && g_str_equal(start->str, BYTE_ORDER_MARK) ? start->len : 0;
    if (mark == 0 && !input->source->records)
        return true;
    g_autoptr(GMappedFile) file = g_mapped_file_new(input->path, false, error);
    const char *path = file ? scratch_path(input->stage->session, "rows", error) : NULL;
    FILE *out = path ? scratch_create(path, error) : NULL;
    if (!out)
        return false;
    Bytes text = {g_mapped_file_get_contents(file) + mark, g_mapped_file_get_length(file) - mark};
    if (!input->source->records)
        fwrite(text.data, 1, text.size, out);
    bool written = !input->source->records || write_records(input, text, out, error);
    input->path = path;
    return scratch_close(out, written, error);
}

/* DuckDB numbers a key that is empty, or differs from another only in case. Such a column cannot
 * be asked for by name. Adds `name` to those `seen`. */
static bool may_be_renamed(const char *name, GHashTable *seen)
{
    g_autofree char *stem = g_ascii_strdown(name, -1);
    g_hash_table_add(seen, g_strdup(stem));
    char *number = strrchr(stem, '_');
    if (!number || !g_ascii_isdigit(number[1]))
        return name[0] == 'C' && g_ascii_isdigit(name[1]);
    *number = '\0';
    return g_hash_table_contains(seen, stem);
}

static char *state_types(const char *file, duckdb_result *described)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool renamed = false;
    sql_append(sql, READ_JSON ", columns = {", file);
    for (idx_t row = 0; row < duckdb_row_count(described); row++) {
        char *name = duckdb_value_varchar(described, 0, row),
             *type = duckdb_value_varchar(described, 1, row);
        /* Rows that are no objects come as the one column "json". */
        renamed |= may_be_renamed(name, seen) || g_str_equal(name, "json");
        sql_append(sql, "%s%I: %L", row > 0 ? ", " : "", name, type);
        duckdb_free(name);
        duckdb_free(type);
    }
    return renamed ? NULL : g_strconcat(sql->str, "})", NULL);
}

/* Guessing takes a pass over the whole file each time that a query is bound, so it is done once. */
static bool select_rows(Input *input, GError **error)
{
    g_autofree char *file = duckdb_file_literal(input->path);
    g_autofree char *guessing = sql_format(READ_JSON GUESS_TYPES, file);
    g_autofree char *describe = sql_format("DESCRIBE %s", guessing);
    duckdb_result described;
    if (!database_execute(input->stage->session->database, describe, &described, error))
        return duckdb_file_explain(input, error);
    g_autofree char *stating = state_types(file, &described);
    duckdb_destroy_result(&described);
    return duckdb_file_select(input, stating ? stating : guessing, error);
}

/* A column of mixed values is text, without JSON's quotes around those that are. */
static bool unquote_mixed_columns(Input *input, GError **error)
{
    int width = relation_width(input->rows);
    g_autofree int *order = g_new(int, width);
    Relation *rows = compute_new(input->rows);
    for (int i = 0; i < width; i++) {
        Column column = *relation_column(rows, i);
        if (!g_str_equal(column.type->name, "JSON")) {
            order[i] = i;
            continue;
        }
        if ((order[i] = compute_add(&rows, error, "%I ->> '$'", column.name)) < 0)
            return false;
        relation_hide_column(rows, i);
        relation_name_column(rows, order[i], column.name);
    }
    input->rows = relation_select(rows, order, width);
    return true;
}

/* Nothing but the extension speaks for a table, and the file says otherwise. */
static bool is_geojson(const Input *input)
{
    const Source *source = input->source;
    if (source->format || source->records || source->x_field || source->geom_field)
        return false;
    g_autoptr(GString) start = file_read_start(input->path, 4096);
    return start &&
           g_regex_match_simple("^[^[]*(\"type\"\\s*:\\s*\"(Feature(Collection)?|Topology)\"|"
                                "\"features\"\\s*:\\s*\\[.*\"geometry\"|\"geometryType\")",
                                start->str, G_REGEX_RAW | G_REGEX_DOTALL, 0);
}

static bool open_json(Input *input, GError **error)
{
    if (!files_recode(input, error))
        return false;
    if (is_geojson(input))
        return ogr_open(input, error);
    return check_utf8(input, error) && isolate_records(input, error) && select_rows(input, error) &&
           unquote_mixed_columns(input, error);
}

const Format source_format_json = {
    .name = "json",
    .summary = "JSON: an array of objects, one object a line, or a single object.",
    .extensions = " .json .jsonl .ndjson ",
    .keys = " records encoding ",
    .traits = FORMAT_FILE | FORMAT_TABLE,
    .open = open_json,
};
