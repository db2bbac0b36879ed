/* All that a config can say, from the option tables. */
#pragma once

#include "base/json.h"

/* {version, steps, sections, formats, outputs, funcs, functions}: what `help`, the reference pages
 * and the editor's forms are made from. A section is {name, summary, options}. */
json_object *catalogue_new(void);

/* The JSON Schema of a config. */
json_object *catalogue_schema(void);
