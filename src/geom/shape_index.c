#include "geom/overlay.h"
#include "geom/probe.h"
#include "geom/proximity.h"
#include "geom/segment.h"

static Box index_note_row(ShapeIndex *index, guint32 row)
{
    Point point;
    if (!shape_as_point(index->shapes[row], &point))
        return shape_box(index->shapes[row]);
    if (!index->points) {
        index->points = g_new(Point, index->count);
        for (guint32 i = 0; i < index->count; i++)
            index->points[i] = (Point){NAN, NAN};
    }
    index->points[row] = point;
    return box_of_point(point);
}

/* Takes the rows that repeat the one before out of `order`, and gives how many are left. */
static guint32 index_link_repeats(ShapeIndex *index, const Box *boxes, guint32 *order,
                                  guint32 length)
{
    guint32 kept = MIN(length, 1);
    for (guint32 i = 1, last = order[0]; i < length; i++) {
        guint32 row = order[i];
        if (boxes[row].xmin == boxes[last].xmin &&
            shape_same_bytes(index->shapes[row], index->shapes[last])) {
            index->next_same = index->next_same ? index->next_same : g_new0(guint32, index->count);
            index->next_same[last] = row;
        } else {
            order[kept++] = row;
        }
        last = row;
    }
    return kept;
}

ShapeIndex *shape_index_new(const Shape *shapes, guint32 count)
{
    ShapeIndex *index = g_new0(ShapeIndex, 1);
    index->shapes = shapes;
    index->count = count;
    index->outlines = g_malloc0_n(count, sizeof *index->outlines);
    index->caches = g_async_queue_new_full(prepared_cache_free);
    for (int i = 0; i < INDEX_LOCKS; i++)
        g_mutex_init(&index->locks[i]);
    g_autofree Box *boxes = g_new(Box, count);
    for (guint32 row = 0; row < count; row++)
        boxes[row] = index_note_row(index, row);
    guint32 length, *order = hilbert_order(boxes, count, &length);
    index->tree = rtree_new_ordered(boxes, order, index_link_repeats(index, boxes, order, length));
    return index;
}

void shape_index_free(ShapeIndex *index)
{
    if (!index)
        return;
    g_async_queue_unref(index->caches);
    for (guint32 row = 0; row < index->count; row++)
        outline_free(index->outlines[row]);
    for (int i = 0; i < INDEX_LOCKS; i++)
        g_mutex_clear(&index->locks[i]);
    rtree_free(index->tree);
    g_free((void *)index->outlines);
    g_free(index->next_same);
    g_free(index->points);
    g_free(index);
}

Outline *shape_index_outline(ShapeIndex *index, guint32 row)
{
    if (!index->outlines[row]) {
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&index->locks[row % INDEX_LOCKS]);
        if (!index->outlines[row])
            index->outlines[row] = outline_new(index->shapes[row]);
    }
    return index->outlines[row];
}

static bool probe_matches(Probe *probe, guint32 row, const MatchRule *rule, bool *matches,
                          GError **error)
{
    if (rule->predicate != PREDICATE_INTERSECTS || !(rule->distance > 0))
        return probe_test(probe, row, rule->predicate, matches, error);
    double distance;
    if (!probe_distance(probe, row, rule->distance, &distance, error))
        return false;
    *matches = isfinite(distance) && distance <= rule->distance;
    return true;
}

/* Brings the row with the largest overlap to the front. Areas that differ by no more than rounding
 * are a tie. */
static bool probe_rank_overlaps(Probe *probe, GError **error)
{
    Box box = probe->box;
    double largest = 0, noise = box_rounding(box) * (box.xmax - box.xmin + box.ymax - box.ymin);
    for (gsize i = 0; i < probe->row_count; i++) {
        double area;
        Outline *other = shape_index_outline(probe->index, probe->rows[i]);
        if (!outlines_shared_area(probe->outline, other, &area, error))
            return false;
        if (area > largest + noise) {
            largest = area;
            probe->rows[0] = probe->rows[i];
        }
    }
    return true;
}

bool shape_index_match(ShapeIndex *index, Shape shape, const MatchRule *rule, Pieces *out,
                       GError **error)
{
    g_auto(Probe) probe;
    probe_init(&probe, index, shape);
    probe_find(&probe, rule->distance, rule->pick == PICK_ALL);
    bool by_area =
        rule->pick == PICK_LARGEST_OVERLAP && !probe.is_point && probe.outline->dimension == 2;
    gsize found = 0, wanted = rule->pick == PICK_ALL || by_area ? probe.row_count : 1;
    for (gsize i = 0; i < probe.row_count && found < wanted; i++) {
        bool matches;
        if (!probe_matches(&probe, probe.rows[i], rule, &matches, error))
            return false;
        probe.rows[found] = probe.rows[i];
        found += matches;
    }
    probe.row_count = found;
    if (by_area && found > 1 && !probe_rank_overlaps(&probe, error))
        return false;
    for (gsize i = 0; i < (by_area ? MIN(found, 1) : found); i++)
        pieces_add(out, (Piece){.row = probe.rows[i]});
    return true;
}

/* The nearest rows so far are the pieces of `out` from `start` on, in order. */
typedef struct {
    Probe *probe;
    const NearestRule *rule;
    Pieces *out;
    guint start;
    double limit;
    GError *error;
} Neighbours;

static bool piece_is_nearer(const Piece *a, const Piece *b)
{
    return a->distance < b->distance || (a->distance == b->distance && a->row < b->row);
}

/* False if it is not among the nearest. */
static bool neighbours_offer(Neighbours *self, Piece piece)
{
    GArray *items = self->out->items;
    if (items->len - self->start < self->rule->count)
        pieces_add(self->out, piece);
    else if (!piece_is_nearer(&piece, pieces_at(self->out, items->len - 1)))
        return false;
    guint at = items->len - 1;
    for (; at > self->start && piece_is_nearer(&piece, pieces_at(self->out, at - 1)); at--)
        *pieces_at(self->out, at) = *pieces_at(self->out, at - 1);
    *pieces_at(self->out, at) = piece;
    if (items->len - self->start == self->rule->count)
        self->limit = pieces_at(self->out, items->len - 1)->distance;
    return true;
}

static double neighbours_visit(void *data, guint32 row)
{
    Neighbours *self = data;
    const ShapeIndex *index = self->probe->index;
    if (self->rule->skip_equal && shape_same_bytes(self->probe->shape, index->shapes[row]))
        return reach_for(self->limit);
    Piece piece = {.row = row};
    if (!probe_distance(self->probe, row, self->limit, &piece.distance, &self->error))
        return -1;
    if (isfinite(piece.distance) && piece.distance <= self->limit)
        while (neighbours_offer(self, piece) && shape_index_next_same(index, piece.row))
            piece.row = shape_index_next_same(index, piece.row);
    return reach_for(self->limit);
}

bool shape_index_nearest(ShapeIndex *index, Shape shape, const NearestRule *rule, Pieces *out,
                         GError **error)
{
    g_auto(Probe) probe;
    probe_init(&probe, index, shape);
    Neighbours neighbours = {&probe, rule, out, out->items->len, rule->max_distance, NULL};
    if (rule->count > 0)
        rtree_visit_near(index->tree, probe.box, reach_for(rule->max_distance), neighbours_visit,
                         &neighbours);
    if (neighbours.error)
        g_propagate_error(error, neighbours.error);
    return !neighbours.error;
}
