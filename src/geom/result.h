/* Gives what GEOS computed the parts and dimensions that the caller wants. */
#pragma once

#include "geom/outline.h"

/* Appends `result`, which was computed from the shape of `source`, with the dimensions of that
 * shape. A Z or M that it lacks, or that is NaN, comes from the nearest place on `source`. */
void wkb_put_like(GByteArray *out, Shape result, const Outline *source);

/* Appends the parts of `shape` of one dimension that are not empty: as a single shape if there is
 * one or none, else as a multi. */
void wkb_put_parts_of(GByteArray *out, Shape shape, int dimension);

/* If a multi or collection has parts below `dimension`, or empty ones, appends it without them and
 * without nesting, and gives true. */
bool wkb_put_parts_from(GByteArray *out, Shape shape, int dimension);
