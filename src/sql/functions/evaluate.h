/* Runs a row of the function table over DuckDB's chunks. */
#pragma once

#include "sql/functions/types.h"

/* A row with its signature taken apart. */
typedef struct {
    const Function *function;
    guint count, required;
    ValueType types[MAX_ARGUMENTS], result_type;
    Value defaults[MAX_ARGUMENTS];
    const char *names[MAX_ARGUMENTS], *default_texts[MAX_ARGUMENTS]; /* interned */
} Overload;

Overload overload_parse(const Function *function);

/* The callback of a scalar function whose extra info is an Overload. */
void overload_evaluate(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output);
