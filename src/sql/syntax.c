#include "sql/syntax.h"

#include "base/json.h"
#include "sql/fault.h"
#include "sql/format.h"

/* DuckDB allows expressions 1,000 deep, and its JSON takes a few levels for each. */
enum { MAX_JSON_DEPTH = 4096 };

static bool has_text(const json_object *node, const char *key, const char *text)
{
    return json_object_is_type(json_member(node, key), json_type_string) &&
           g_str_equal(json_text(node, key), text);
}

static void survey(json_object *node, Syntax *syntax)
{
    for (gsize i = 0; i < json_length(node); i++)
        survey(json_object_array_get_idx(node, i), syntax);
    if (!json_object_is_type(node, json_type_object))
        return;
    syntax->sees_all_rows |=
        has_text(node, "class", "WINDOW") || has_text(node, "class", "SUBQUERY");
    syntax->sees_all_columns |=
        has_text(node, "class", "STAR") || has_text(node, "class", "POSITIONAL_REFERENCE");
    syntax->adds_rows |= has_text(node, "function_name", "unnest") ||
                         has_text(node, "function_name", "unlist") ||
                         has_text(node, "function_name", "generate_subscripts") ||
                         has_text(node, "function_name", "regexp_split_to_table");
    if (has_text(node, "type", "BASE_TABLE"))
        g_ptr_array_add(syntax->tables, g_strdup(json_text(node, "table_name")));
    json_object_iter member;
    json_object_object_foreachC(node, member) survey(member.val, syntax);
}

bool syntax_check(Database *database, const char *sql, bool one_column, Syntax *syntax,
                  GError **error)
{
    *syntax = (Syntax){.tables = g_ptr_array_new_with_free_func(g_free)};
    g_autofree char *request = sql_format(
        "SELECT json_serialize_sql(%L, skip_null := true, skip_empty := true)::VARCHAR", sql);
    duckdb_result result;
    if (!database_execute(database, request, &result, error))
        return false;
    char *answer = duckdb_value_varchar(&result, 0, 0);
    json_tokener *tokener = json_tokener_new_ex(MAX_JSON_DEPTH);
    g_autoptr(json_object) tree = json_tokener_parse_ex(tokener, answer, -1);
    json_tokener_free(tokener);
    duckdb_free(answer);
    duckdb_destroy_result(&result);

    if (!tree)
        return fail(error, "the SQL is nested too deeply");
    if (has_text(tree, "error_type", "parser"))
        return sql_fault_set(error, json_write(tree, false));
    json_object *statements = json_member(tree, "statements");
    json_object *select = json_length(statements) == 1
                              ? json_member(json_object_array_get_idx(statements, 0), "node")
                              : NULL;
    if (!select || (one_column && json_length(json_member(select, "select_list")) != 1))
        return fail(error, "this must be exactly one SQL %s", one_column ? "expression" : "SELECT");
    survey(select, syntax);
    return true;
}
