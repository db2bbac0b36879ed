/* Option tables as JSON: for help, the reference pages and forms, and as a JSON Schema. */
#pragma once

#include "base/json.h"
#include "config/option.h"

/* Appends {name, kind, form, required, help} for each option, with `default`, `range`, `max`,
 * `choices` and `record` {noun, shorthand, keyed_by, options} where it has them. */
void options_describe(const Option *options, json_object *array);

/* The schema of a map without keys yet, other than those that start with "x-". */
json_object *schema_new(void);

/* Adds the options to a schema from schema_new, and gives it back. */
json_object *schema_add_options(json_object *schema, const Option *options);
