/* The inside of a ShapeIndex, for the kernels that put one shape against its rows. */
#pragma once

#include "geom/geos.h"
#include "geom/outline.h"
#include "geom/shape_index.h"

enum { INDEX_LOCKS = 64 };

struct ShapeIndex {
    const Shape *shapes;
    guint32 count;
    /* Of many rows with the same bytes only the first is in the tree, or each search near them
     * would have to go through them all. */
    RTree *tree;
    guint32 *next_same;         /* the next such row, or 0; NULL if there are none */
    Point *points;              /* X is NaN for other shapes; NULL if there are no points */
    Outline *_Atomic *outlines; /* made when first needed */
    GMutex locks[INDEX_LOCKS];
    GAsyncQueue *caches; /* of prepared rows; a probe takes one out while it uses it */
};

Outline *shape_index_outline(ShapeIndex *index, guint32 row);

/* The next row with the same bytes, or 0. Some such rows are not linked. */
static inline guint32 shape_index_next_same(const ShapeIndex *index, guint32 row)
{
    return index->next_same ? index->next_same[row] : 0;
}

/* One shape, with whatever has been worked out about it so far. It must not be moved. */
typedef struct {
    ShapeIndex *index;
    Shape shape;
    Box box;
    bool is_point;
    Outline *outline;
    struct Prepared *prepared;
    struct PreparedCache *cache;
    /* The result of probe_find. */
    guint32 *rows;
    gsize row_count, row_capacity;
    guint32 few_rows[32];
} Probe;

void probe_init(Probe *probe, ShapeIndex *index, Shape shape);
void probe_clear(Probe *probe);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Probe, probe_clear)

Outline *probe_outline(Probe *probe);

/* Sets `rows` to those whose boxes come within `margin`, in order. Rows that repeat an earlier one
 * are left out unless `with_repeats` is set. */
void probe_find(Probe *probe, double margin, bool with_repeats);

MUST_CHECK bool probe_test(Probe *probe, guint32 row, Predicate predicate, bool *holds,
                           GError **error);

/* A distance above `limit` may come out as INFINITY. */
MUST_CHECK bool probe_distance(Probe *probe, guint32 row, double limit, double *distance,
                               GError **error);

void prepared_cache_free(void *cache);
