/* Relations that keep some of the rows. */
#pragma once

#include "relation/relation.h"

/* The rows where the BOOLEAN `flag` is true; or, with `wanted` false, all the others. */
Relation *relation_keep(Relation *input, int flag, bool wanted);

/* The rows where `flag` is true. If the stage has a rejects layer, the others go there, with the
 * first `width` columns. */
Relation *relation_reject_unless(Relation *input, int flag, int width);

/* The rows where the user's condition is true, rejecting the others in the same way. */
MUST_CHECK Relation *relation_where(Relation *input, const Node *condition, GError **error);
