#include "geom/tracing.h"

#include "geom/locate.h"
#include "geom/segment.h"
#include "geom/validity.h"
#include "geom/wkb.h"

/* A finished ring: a stretch of the tracing's points, without the closing one. */
typedef struct {
    guint32 start, count;
    double area; /* below 0 for a hole */
    Box box;
    guint32 next; /* in its polygon, or NO_ROW */
} Ring;

void tracing_init(Tracing *tracing, Box extent)
{
    *tracing = (Tracing){
        .tolerance = 8 * box_rounding(extent),
        .cuts = g_array_sized_new(false, false, sizeof(Cut), 8),
        .points = g_array_sized_new(false, false, sizeof(Point), 128),
        .rings = g_array_sized_new(false, false, sizeof(Ring), 2),
    };
}

void tracing_clear(Tracing *tracing)
{
    g_array_unref(tracing->cuts);
    g_array_unref(tracing->points);
    g_array_unref(tracing->rings);
}

static bool too_close(const Tracing *tracing, Point a, Point b)
{
    return fabs(a.x - b.x) + fabs(a.y - b.y) <= tracing->tolerance;
}

static bool add_cut(Tracing *tracing, Course course, const Edge *edge, Point point, bool enters)
{
    double along = fabs(point.x - edge->from.x) + fabs(point.y - edge->from.y);
    Cut cut = {
        .course = course,
        .edge = course.reversed ? course.path->count - 2 - edge->index : edge->index,
        .along = course.reversed ? -along : along,
        .point = point,
        .enters = enters,
        .serial = tracing->cuts->len,
    };
    g_array_append_val(tracing->cuts, cut);
    return !too_close(tracing, point, edge->from) && !too_close(tracing, point, edge->to);
}

bool tracing_meet(Tracing *tracing, Course first, const Edge *a, Course second, const Edge *b)
{
    SegmentRelation relation = segments_relate(a->from, a->to, b->from, b->to);
    if (relation != SEGMENTS_CROSS)
        return relation == SEGMENTS_APART;
    Point point = segments_crossing(a->from, a->to, b->from, b->to);
    bool enters = (orient(b->from, b->to, a->to) > 0) == (first.reversed == second.reversed);
    return add_cut(tracing, first, a, point, enters) && add_cut(tracing, second, b, point, !enters);
}

static int compare_cuts(const void *first, const void *second)
{
    const Cut *a = first, *b = second;
    if (a->course.number != b->course.number)
        return a->course.number < b->course.number ? -1 : 1;
    if (a->edge != b->edge)
        return a->edge < b->edge ? -1 : 1;
    return (a->along > b->along) - (a->along < b->along);
}

bool tracing_sort(Tracing *tracing)
{
    guint count = tracing->cuts->len;
    if (count == 0)
        return true;
    qsort(tracing->cuts->data, count, sizeof(Cut), compare_cuts);
    g_autofree guint32 *places = g_new(guint32, count);
    for (guint i = 0; i < count; i++)
        places[tracing_cut(tracing, i)->serial] = i;
    for (guint i = 0, first = 0; i < count; i++) {
        Cut *cut = tracing_cut(tracing, i);
        bool last = i + 1 == count || cut[1].course.number != cut->course.number;
        cut->twin = places[cut->serial ^ 1];
        cut->next = last ? first : i + 1;
        first = last ? i + 1 : first;
        if (!last && cut->edge == cut[1].edge && too_close(tracing, cut->point, cut[1].point))
            return false;
    }
    return true;
}

guint32 tracing_first_cut(const Tracing *tracing, guint32 number)
{
    guint low = 0, high = tracing->cuts->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (tracing_cut(tracing, middle)->course.number < number)
            low = middle + 1;
        else
            high = middle;
    }
    bool found = low < tracing->cuts->len && tracing_cut(tracing, low)->course.number == number;
    return found ? low : NO_ROW;
}

/* Adds `start`, then the `count` vertices of the course after its vertex `edge`, less repeats. */
static void add_stretch(Tracing *tracing, Point start, Course course, guint32 edge, guint32 count)
{
    guint used = tracing->points->len;
    g_array_set_size(tracing->points, used + 1 + count);
    Point *points = (Point *)tracing->points->data;
    guint32 edges = course.path->count - 1;
    points[used++] = start;
    for (guint32 i = 0; i < count; i++) {
        edge = edge + 1 == edges ? 0 : edge + 1;
        points[used] = path_point(course.path, course.reversed ? edges - edge : edge);
        used += !point_equal(points[used], points[used - 1]);
    }
    g_array_set_size(tracing->points, used);
}

static Ring *ring_at(const Tracing *tracing, guint index)
{
    return &g_array_index(tracing->rings, Ring, index);
}

static const Point *ring_points(const Tracing *tracing, const Ring *ring)
{
    return &g_array_index(tracing->points, Point, ring->start);
}

static void close_ring(Tracing *tracing, guint start)
{
    Ring ring = {start, tracing->points->len - start, 0, BOX_EMPTY, NO_ROW};
    const Point *points = ring_points(tracing, &ring);
    ring.count -= ring.count > 1 && point_equal(points[0], points[ring.count - 1]);
    Point from = points[ring.count - 1];
    for (guint32 i = 0; i < ring.count; from = points[i++]) {
        box_add_point(&ring.box, points[i]);
        ring.area +=
            ((from.x - points[0].x) + (points[i].x - points[0].x)) * (points[i].y - from.y);
    }
    g_array_append_val(tracing->rings, ring);
}

void tracing_add_whole(Tracing *tracing, Course course)
{
    guint start = tracing->points->len;
    add_stretch(tracing, path_point(course.path, 0), course, 0, course.path->count - 2);
    close_ring(tracing, start);
}

static bool trace_ring(Tracing *tracing, Cut *first)
{
    guint start = tracing->points->len;
    Cut *cut = first;
    do {
        if (!cut->wanted || cut->traced)
            return false;
        cut->traced = true;
        const Cut *end = tracing_cut(tracing, cut->next);
        guint32 lap = end > cut ? 0 : cut->course.path->count - 1;
        add_stretch(tracing, cut->point, cut->course, cut->edge, lap + end->edge - cut->edge);
        cut = tracing_cut(tracing, end->twin);
    } while (cut != first);
    close_ring(tracing, start);
    return true;
}

static bool ring_surrounds(const Tracing *tracing, const Ring *ring, Point point)
{
    const Point *points = ring_points(tracing, ring);
    int winding = edge_winding(points[ring->count - 1], points[0], point);
    for (guint32 i = 1; i < ring->count; i++)
        winding += edge_winding(points[i - 1], points[i], point);
    return winding != 0;
}

/* The search for the smallest shell around a hole. The largest one that might be it is never
 * tested, since it is the answer if no other is. */
typedef struct {
    const Tracing *tracing;
    const Ring *hole;
    Ring *largest, *around;
} ShellSearch;

static bool consider_shell(void *data, guint32 index)
{
    ShellSearch *search = data;
    Ring *shell = ring_at(search->tracing, index);
    if (shell->area <= 0 || !box_covers(shell->box, search->hole->box))
        return true;
    if (!search->largest || shell->area > search->largest->area) {
        Ring *smaller = search->largest;
        search->largest = shell;
        shell = smaller;
    }
    if (shell && (!search->around || shell->area < search->around->area) &&
        ring_surrounds(search->tracing, shell, *ring_points(search->tracing, search->hole)))
        search->around = shell;
    return true;
}

static bool link_holes(Tracing *tracing)
{
    guint count = tracing->rings->len;
    g_autofree Box *boxes = g_new(Box, count);
    for (guint i = 0; i < count; i++)
        boxes[i] = ring_at(tracing, i)->box;
    g_autoptr(RTree) tree = rtree_new(boxes, count);
    for (guint i = count; i-- > 0;) {
        Ring *hole = ring_at(tracing, i);
        if (hole->area > 0)
            continue;
        ShellSearch search = {tracing, hole, NULL, NULL};
        rtree_visit(tree, box_of_point(*ring_points(tracing, hole)), consider_shell, &search);
        Ring *shell = search.around ? search.around : search.largest;
        if (!shell)
            return false;
        hole->next = shell->next;
        shell->next = i;
    }
    return true;
}

/* Backwards, since GEOS gives shells clockwise. */
static void put_polygon(const Tracing *tracing, guint32 shell, GByteArray *out)
{
    wkb_put_header(out, SHAPE_POLYGON, DIMS_XY);
    gsize count_at = wkb_put_count(out, 0);
    guint32 count = 0;
    for (guint32 index = shell; index != NO_ROW; index = ring_at(tracing, index)->next, count++) {
        const Ring *ring = ring_at(tracing, index);
        const Point *points = ring_points(tracing, ring);
        wkb_put_count(out, ring->count + 1);
        guint8 *at = wkb_grow(out, ((gsize)ring->count + 1) * sizeof(Point));
        memcpy(at, points, sizeof(Point));
        for (gsize i = 1; i <= ring->count; i++)
            memcpy(at + i * sizeof(Point), &points[ring->count - i], sizeof(Point));
    }
    wkb_set_count(out, count_at, count);
}

bool tracing_finish(Tracing *tracing, GByteArray *out)
{
    for (guint i = 0; i < tracing->cuts->len; i++) {
        Cut *cut = tracing_cut(tracing, i);
        if (cut->wanted && !cut->traced && !trace_ring(tracing, cut))
            return false;
    }
    guint shells = 0, start = out->len;
    for (guint i = 0; i < tracing->rings->len; i++)
        shells += ring_at(tracing, i)->area > 0;
    if (shells < tracing->rings->len && !link_holes(tracing))
        return false;
    if (shells != 1) {
        wkb_put_header(out, shells ? SHAPE_MULTIPOLYGON : SHAPE_POLYGON, DIMS_XY);
        wkb_put_count(out, shells);
    }
    for (guint i = 0; i < tracing->rings->len; i++)
        if (ring_at(tracing, i)->area > 0)
            put_polygon(tracing, i, out);
    /* A crossing is rounded, which may have pushed its edges over a vertex. */
    bool valid = tracing->cuts->len == 0 ||
                 shape_is_surely_valid((Shape){out->data + start, out->len - start});
    if (!valid)
        g_byte_array_set_size(out, start);
    return valid;
}
