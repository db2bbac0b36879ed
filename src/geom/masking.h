/* Keeps what lies on one side of some masks, by the cheapest way that is sure. */
#pragma once

#include "geom/overlay_direct.h"

/* What is left of `shape` inside or outside the union of the masks, as geom/overlay.h describes it.
 * Appends to `out` only for KEPT_PART. KEPT_UNKNOWN means that `error` is set. */
MUST_CHECK Kept outline_mask(Outline *shape, Outline *const *masks, guint count, KeptSide side,
                             GByteArray *out, GError **error);
