/* The rows of a preview that are in view on the map. */
#pragma once

#include "geom/reproject.h"
#include "server/jobs/draft.h"

/* The positions (guint32) of the rows that meet the job's `bbox`, which is in degrees. All of them
 * without one, and for a table. */
GArray *view_rows(const Outlet *outlet, const json_object *job);

/* From the outlet's CRS to degrees, or NULL. */
const Reprojection *view_projection(const Outlet *outlet);
