/* The types of columns. */
#pragma once

#include <duckdb.h>

#include "base/base.h"

/* Never freed, and one object per name: equal types are equal pointers. */
typedef struct {
    const char *name; /* as SQL writes it */
    duckdb_logical_type logical;
    duckdb_type id; /* DUCKDB_TYPE_INVALID for GEOMETRY */
    gsize width;    /* bytes per row in a vector; 0 for nested types */
    bool is_bytes;  /* its rows are duckdb_string_t */
    bool is_geometry;
} SqlType;

/* A type without parameters, or NULL if `id` has some. */
const SqlType *sql_type(duckdb_type id);

/* GEOMETRY without a CRS. A database must have been opened. */
const SqlType *sql_type_geometry(void);

const SqlType *sql_type_list_of(const SqlType *item);

/* The type without parameters whose values are stored like those of one that is not nested. */
const SqlType *sql_type_storage(duckdb_logical_type logical);

/* Takes `logical`. */
const SqlType *sql_type_intern(const char *name, duckdb_logical_type logical);

bool sql_type_is_integer(const SqlType *type);
bool sql_type_is_number(const SqlType *type);

/* VARCHAR or JSON. */
bool sql_type_is_text(const SqlType *type);

/* A column as SQL sees it. */
typedef struct {
    const char *name;
    const SqlType *type;
} Field;
