/* Numbers points from 0, giving equal or close ones the same number. */
#pragma once

#include "geom/box.h"

/* Not a GHashTable: that would need an allocated key per point, and cannot look for close ones. */
typedef struct {
    Point *points; /* by number; moves when the table grows */
    guint32 count;
    guint32 capacity, mask;
    guint32 *slots; /* a number plus 1, or 0 */
    double snap_distance, cells_per_unit;
} PointTable;

/* `snap_distance` is 0, or well above the rounding of the coordinates to come. */
PointTable point_table_new(gsize expected_count, double snap_distance);
void point_table_clear(PointTable *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PointTable, point_table_clear)

/* The number of the nearest point within the snap distance, else a new one. `point` is finite. */
guint32 point_table_add(PointTable *table, Point point);

/* The same within `reach`, which is not above the snap distance. */
guint32 point_table_add_within(PointTable *table, Point point, double reach);
