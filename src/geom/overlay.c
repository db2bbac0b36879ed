#include "geom/overlay.h"

#include "geom/masking.h"
#include "geom/measure.h"
#include "geom/probe.h"
#include "geom/result.h"

/* Leaves the rows that match. For "intersects" those are all, since cutting shows the rest. */
static bool probe_find_masks(Probe *probe, Predicate predicate, bool with_repeats, GError **error)
{
    probe_find(probe, 0, with_repeats);
    if (predicate == PREDICATE_INTERSECTS && !probe->is_point)
        return true;
    gsize found = 0;
    for (gsize i = 0; i < probe->row_count; i++) {
        bool holds;
        if (!probe_test(probe, probe->rows[i], predicate, &holds, error))
            return false;
        probe->rows[found] = probe->rows[i];
        found += holds;
    }
    probe->row_count = found;
    return true;
}

/* Cuts with `count` of the rows found, from `first` on, and adds what is left as a piece. */
static Kept probe_cut(Probe *probe, gsize first, gsize count, KeptSide side, Pieces *out,
                      GError **error)
{
    Piece piece = {side == KEEP_INSIDE ? probe->rows[first] : NO_ROW, 0, probe->shape};
    Kept kept = (count > 0) == (side == KEEP_INSIDE) ? KEPT_ALL : KEPT_NOTHING;
    if (!probe->is_point && count > 0) {
        g_autoptr(GByteArray) bytes = g_byte_array_sized_new(1024);
        g_autofree Outline **masks = g_new(Outline *, count);
        for (gsize i = 0; i < count; i++)
            masks[i] = shape_index_outline(probe->index, probe->rows[first + i]);
        kept = outline_mask(probe->outline, masks, count, side, bytes, error);
        if (kept == KEPT_PART)
            piece.shape = pieces_keep(out, shape_of_bytes(bytes));
    }
    if (kept == KEPT_PART || kept == KEPT_ALL)
        pieces_add(out, piece);
    return kept;
}

/* Whether a row after the one at `used` holds some of the shape that this one does not. */
static bool probe_overlaps_later(Probe *probe, gsize used, bool *found, GError **error)
{
    Outline *first = shape_index_outline(probe->index, probe->rows[used]);
    for (gsize i = used + 1; i < probe->row_count && !*found; i++) {
        g_autoptr(GByteArray) overlap = g_byte_array_new(), rest = g_byte_array_new();
        Outline *later = shape_index_outline(probe->index, probe->rows[i]);
        Kept kept = outline_mask(probe->outline, &later, 1, KEEP_INSIDE, overlap, error);
        if (kept == KEPT_PART) {
            g_autoptr(Outline) part = outline_new(shape_of_bytes(overlap));
            kept = outline_mask(part, &first, 1, KEEP_OUTSIDE, rest, error);
        }
        if (kept == KEPT_UNKNOWN)
            return false;
        *found = kept != KEPT_NOTHING;
    }
    return true;
}

bool shape_index_clip(ShapeIndex *index, Shape shape, const ClipRule *rule, Pieces *out,
                      bool *left_out, GError **error)
{
    g_auto(Probe) probe;
    probe_init(&probe, index, shape);
    *left_out = false;
    if (!probe_find_masks(&probe, rule->predicate, false, error))
        return false;
    if (rule->all_masks && probe.row_count > 0)
        return probe_cut(&probe, 0, probe.row_count, KEEP_INSIDE, out, error) != KEPT_UNKNOWN;
    for (gsize i = 0; i < probe.row_count; i++) {
        Kept kept = probe_cut(&probe, i, 1, KEEP_INSIDE, out, error);
        if (kept == KEPT_PART)
            return probe_overlaps_later(&probe, i, left_out, error);
        if (kept != KEPT_NOTHING)
            return kept == KEPT_ALL;
    }
    return true;
}

bool shape_index_erase(ShapeIndex *index, Shape shape, Predicate predicate, Pieces *out,
                       GError **error)
{
    g_auto(Probe) probe;
    probe_init(&probe, index, shape);
    return probe_find_masks(&probe, predicate, false, error) &&
           probe_cut(&probe, 0, probe.row_count, KEEP_OUTSIDE, out, error) != KEPT_UNKNOWN;
}

/* A collection without its members of lower dimensions; any other shape as it is. */
static Shape highest_members(Shape shape, Pieces *owner)
{
    if (!shape.wkb || shape_type(shape) != SHAPE_COLLECTION)
        return shape;
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    if (!wkb_put_parts_from(bytes, shape, MAX(0, shape_dimension(shape))))
        return shape;
    return pieces_keep(owner, shape_of_bytes(bytes));
}

bool shape_index_intersect(ShapeIndex *index, Shape shape, Pieces *out, GError **error)
{
    g_auto(Probe) probe;
    probe_init(&probe, index, highest_members(shape, out));
    if (!probe_find_masks(&probe, PREDICATE_INTERSECTS, true, error))
        return false;
    for (gsize i = 0; i < probe.row_count; i++)
        if (probe_cut(&probe, i, 1, KEEP_INSIDE, out, error) == KEPT_UNKNOWN)
            return false;
    return true;
}

bool outlines_shared_area(Outline *a, Outline *b, double *area, GError **error)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    Kept kept = outline_mask(a, &b, 1, KEEP_INSIDE, bytes, error);
    *area = shape_area(kept == KEPT_ALL ? a->valid->shape : shape_of_bytes(bytes));
    return kept != KEPT_UNKNOWN;
}
