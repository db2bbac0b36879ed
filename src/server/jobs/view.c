#include "server/jobs/view.h"

static const Crs *degrees(void)
{
    return crs_get("OGC:CRS84", NULL);
}

const Reprojection *view_projection(const Outlet *outlet)
{
    const Crs *crs = outlet_crs(outlet);
    return crs ? reprojection_get(crs, degrees(), NULL) : NULL;
}

static double side(const json_object *bbox, gsize index, double limit)
{
    return CLAMP(json_object_get_double(json_object_array_get_idx(bbox, index)), -limit, limit);
}

/* The shapes' boxes are moved and not the view's, which may reach far beyond where their CRS
 * holds. */
static void keep_within(GArray *rows, const Vector *shapes, const Reprojection *projection,
                        Box view)
{
    enum { CORNERS = 4 };
    guint kept = 0;
    for (guint32 row = 0; row < rows->len; row++) {
        Box box = shape_box(vector_shape(shapes, row)), moved = BOX_EMPTY;
        double x[CORNERS] = {box.xmin, box.xmax, box.xmin, box.xmax};
        double y[CORNERS] = {box.ymin, box.ymax, box.ymax, box.ymin};
        gsize count = box_is_empty(box) ? 0 : x[0] == x[1] && y[0] == y[1] ? 1 : CORNERS;
        reprojection_move(projection, x, y, NULL, count);
        for (gsize i = 0; i < count; i++)
            box_add_point(&moved, (Point){x[i], y[i]});
        if (box_meets(moved, view))
            g_array_index(rows, guint32, kept++) = row;
    }
    g_array_set_size(rows, kept);
}

GArray *view_rows(const Outlet *outlet, const json_object *job)
{
    const Batch *batch = outlet_batch(outlet);
    const json_object *bbox = json_member(job, "bbox");
    GArray *rows = g_array_set_size(g_array_new(false, false, sizeof(guint32)), batch->rows);
    for (guint32 row = 0; row < batch->rows; row++)
        g_array_index(rows, guint32, row) = row;
    const Reprojection *projection = json_length(bbox) == 4 ? view_projection(outlet) : NULL;
    if (projection)
        keep_within(
            rows, batch->columns[relation_geometry(outlet->rows)], projection,
            (Box){side(bbox, 0, 180), side(bbox, 1, 90), side(bbox, 2, 180), side(bbox, 3, 90)});
    return rows;
}
