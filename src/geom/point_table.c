#include "geom/point_table.h"

#include "geom/segment.h"

/* In snap distances. Most searches then stay within one cell, and a cell holds few points. */
enum { CELL_WIDTH = 16 };

static guint32 hash_pair(guint64 x, guint64 y)
{
    guint64 mixed = (x ^ (x >> 32)) * 0x9e3779b97f4a7c15U + (y ^ (y >> 32)) * 0xc2b2ae3d27d4eb4fU;
    return ((mixed ^ (mixed >> 29)) * 0xd6e8feb86659fd93U) >> 32;
}

static guint32 hash_bits(Point point)
{
    /* Adding zero gives -0 the bits of 0. */
    point = (Point){point.x + 0.0, point.y + 0.0};
    guint64 bits[2];
    memcpy(bits, &point, sizeof bits);
    return hash_pair(bits[0], bits[1]);
}

/* The cell around 0 is twice as wide as the others, which saves rounding down. */
static gint64 cell_of(const PointTable *table, double coordinate)
{
    double cell = coordinate * table->cells_per_unit;
    return (gint64)CLAMP(cell, -0x1p62, 0x1p62);
}

static guint32 hash_point(const PointTable *table, Point point)
{
    return table->snap_distance > 0 ? hash_pair(cell_of(table, point.x), cell_of(table, point.y))
                                    : hash_bits(point);
}

static void place(PointTable *table, guint32 number)
{
    guint32 slot = hash_point(table, table->points[number]) & table->mask;
    while (table->slots[slot])
        slot = (slot + 1) & table->mask;
    table->slots[slot] = number + 1;
}

static void reserve(PointTable *table, gsize count)
{
    gsize slot_count = (gsize)4 << g_bit_storage(count);
    table->capacity = slot_count / 4;
    table->mask = slot_count - 1;
    table->points = g_renew(Point, table->points, table->capacity);
    g_free(table->slots);
    table->slots = g_new0(guint32, slot_count);
    for (guint32 i = 0; i < table->count; i++)
        place(table, i);
}

PointTable point_table_new(gsize expected_count, double snap_distance)
{
    PointTable table = {.snap_distance = snap_distance,
                        .cells_per_unit = MIN(1 / (CELL_WIDTH * snap_distance), DBL_MAX)};
    reserve(&table, expected_count);
    return table;
}

void point_table_clear(PointTable *table)
{
    g_clear_pointer(&table->points, g_free);
    g_clear_pointer(&table->slots, g_free);
}

static guint32 find_equal(const PointTable *table, Point point)
{
    guint32 slot = hash_bits(point) & table->mask;
    while (table->slots[slot] && !point_equal(table->points[table->slots[slot] - 1], point))
        slot = (slot + 1) & table->mask;
    return table->slots[slot] - 1;
}

static guint32 find_nearest(const PointTable *table, Point point, double reach)
{
    guint32 best = NO_ROW;
    double best_gap = reach * reach;
    gint64 last_x = cell_of(table, point.x + reach), last_y = cell_of(table, point.y + reach);
    for (gint64 x = cell_of(table, point.x - reach); x <= last_x; x++)
        for (gint64 y = cell_of(table, point.y - reach); y <= last_y; y++)
            for (guint32 slot = hash_pair(x, y) & table->mask; table->slots[slot];
                 slot = (slot + 1) & table->mask) {
                guint32 number = table->slots[slot] - 1;
                double gap = point_gap_squared(table->points[number], point);
                if (gap < best_gap || (gap == best_gap && number < best)) {
                    best = number;
                    best_gap = gap;
                }
            }
    return best;
}

guint32 point_table_add_within(PointTable *table, Point point, double reach)
{
    guint32 found =
        table->snap_distance > 0 ? find_nearest(table, point, reach) : find_equal(table, point);
    if (found != NO_ROW)
        return found;
    if (table->count == table->capacity)
        reserve(table, table->count);
    table->points[table->count] = point;
    place(table, table->count);
    return table->count++;
}

guint32 point_table_add(PointTable *table, Point point)
{
    return point_table_add_within(table, point, table->snap_distance);
}
