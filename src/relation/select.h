/* Whole SELECTs: as a relation, and the other tables that a user's SQL may name. */
#pragma once

#include "relation/relation.h"
#include "sql/query.h"

typedef struct {
    GPtrArray *relations; /* NULL for none */
    const char *with;     /* the WITH clause that names them, or NULL */
} SelectTables;

/* Those of `names` that are sources or snapshots, or "input" if `reader` has no input of its own.
 * `reader` will read them as ds_rows(first), ds_rows(first + 1), ... */
SelectTables select_tables_find(Relation *reader, const GPtrArray *names, int first);
void select_tables_declare(const SelectTables *tables, Query *query);

/* The whole result of `query` over `table` and then the others. */
MUST_CHECK Batch *select_tables_collect(const SelectTables *tables, Query *query, Batch *table,
                                        GError **error);

/* The rows of a SELECT, which may hold snippets. Columns that nothing needs are not selected. */
MUST_CHECK Relation *relation_from_select(Stage *stage, const char *sql, GError **error);
