/* The rows of several relations, one after another. */
#pragma once

#include "relation/relation.h"

/* Columns are matched by name, and are NULL where a part lacks them. Differing types widen to one
 * that holds both, or else to text. The result belongs to the stage of the first part. */
MUST_CHECK Relation *relation_concat(Relation *const *parts, guint count, GError **error);

/* The type that `a` and `b` both convert to without a cast, or NULL. */
const SqlType *common_type(Database *database, const SqlType *a, const SqlType *b);
