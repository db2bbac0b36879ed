/* How DuckDB's types are stored in Parquet. A nested column is stored as its leaves. */
#pragma once

#include "sinks/parquet/thrift.h"
#include "sinks/table.h"

typedef enum {
    STORED_BOOLEAN = 0,
    STORED_INT32 = 1,
    STORED_INT64 = 2,
    STORED_FLOAT = 4,
    STORED_DOUBLE = 5,
    STORED_BYTES = 6,
    STORED_FIXED = 7
} Stored;

/* One level on the way from a column down to a leaf. */
typedef struct {
    enum { LEVEL_STRUCT, LEVEL_LIST, LEVEL_ARRAY, LEVEL_VALUE } kind;
    idx_t number;  /* of the struct's member; or the array's length */
    bool required; /* it is never NULL, so it takes no definition level */
} Level;

typedef struct {
    guint column;
    GPtrArray *path;               /* of names */
    GArray *levels;                /* of Level, ending with the value */
    guint8 definition, repetition; /* the highest of each */
    duckdb_type id;
    gsize width; /* in a vector */
    Stored stored;
} Leaf;

typedef struct {
    GArray *leaves;
    GString *elements; /* the footer's list of SchemaElement */
    guint element_count;
} ParquetSchema;

/* Casts a column that holds a type without a Parquet form, and checks what the form cannot hold. */
MUST_CHECK bool parquet_adapt_column(Table *table, TableColumn *column, GError **error);

/* For `fields` of types that parquet_adapt_column leaves. The pool owns it. */
const ParquetSchema *parquet_schema_new(Pool *pool, const GArray *fields);
