/* Stands in for those of PROJ's pipelines that are nothing but transverse Mercator projections. */
#pragma once

#include "geom/projection.h"

typedef struct Shortcut Shortcut;

/* NULL unless `operation` is just such a pipeline, and trial points come out as they do from it.
 * Needs the projection lock. Threads may share the result; g_free frees it. */
Shortcut *shortcut_find(PJ *operation, const PJ *from, const PJ *to);

/* In place. A point beyond the reach of geom/mercator.h becomes NaN, and is left to PROJ. */
void shortcut_move(const Shortcut *shortcut, double *x, double *y, gsize count);
