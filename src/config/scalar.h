/* What a scalar means, by the rules of YAML 1.1. */
#pragma once

#include "config/node.h"

typedef enum {
    SCALAR_TEXT,
    SCALAR_NULL,
    SCALAR_BOOLEAN,
    SCALAR_INTEGER,
    SCALAR_REAL,
    SCALAR_DATE,
    SCALAR_TIMESTAMP,
} ScalarType;

/* Quoted scalars, lists and maps give SCALAR_TEXT. */
ScalarType scalar_type(const Node *node);

/* False if it is no integer, or needs more than 64 bits. */
bool scalar_as_integer(const Node *node, gint64 *value);

/* These also take text that spells such a value, as '1.5', 1e3, 'y' or 0. */
bool scalar_as_number(const Node *node, double *value);
bool scalar_as_boolean(const Node *node, bool *value);
