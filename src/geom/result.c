#include "geom/result.h"

#include "geom/proximity.h"
#include "geom/wkb.h"

static void path_fill_in(const Path *path, guint8 *coordinates, const Outline *source)
{
    for (guint32 i = 0; i < path->count; i++) {
        Vertex vertex = path_vertex(path, i);
        if (!isnan(vertex.z) && !isnan(vertex.m))
            continue;
        Vertex near = outline_drape(source, path_point(path, i));
        guint8 *at = coordinates + (gsize)i * path->stride;
        if (isnan(vertex.z))
            memcpy(at + sizeof(Point), &near.z, sizeof near.z);
        if (isnan(vertex.m))
            memcpy(at + path->stride - sizeof near.m, &near.m, sizeof near.m);
    }
}

void wkb_put_like(GByteArray *out, Shape result, const Outline *source)
{
    guint start = out->len;
    Dims dims = shape_dims(source->shape);
    wkb_put_with_dims(out, result, dims, (Vertex){.z = NAN, .m = NAN});
    if (dims == DIMS_XY || source->path_count == 0)
        return;
    Path path;
    ShapeReader reader = shape_reader((Shape){out->data + start, out->len - start});
    while (shape_next_path(&reader, &path))
        path_fill_in(&path, out->data + (path.coordinates - out->data), source);
}

void wkb_put_parts_of(GByteArray *out, Shape shape, int dimension)
{
    ShapeType type = SHAPE_POINT + dimension;
    guint32 count = 0;
    Shape part;
    for (ShapeReader reader = shape_reader(shape); shape_next_part(&reader, &part);)
        count += shape_dimension(part) == dimension;
    if (count == 0)
        wkb_put_empty(out, type, shape_dims(shape));
    if (count > 1) {
        wkb_put_header(out, type + SHAPE_MULTI, shape_dims(shape));
        wkb_put_count(out, count);
    }
    for (ShapeReader reader = shape_reader(shape); shape_next_part(&reader, &part);)
        if (shape_dimension(part) == dimension)
            wkb_put_shape(out, part);
}

bool wkb_put_parts_from(GByteArray *out, Shape shape, int dimension)
{
    guint32 count = 0, wanted = 0;
    Shape part;
    for (ShapeReader reader = shape_reader(shape); shape_next_part(&reader, &part); count++)
        wanted += shape_dimension(part) >= dimension;
    if (wanted == count || shape_type(shape) <= SHAPE_POLYGON)
        return false;
    wkb_put_header(out, shape_type(shape), shape_dims(shape));
    wkb_put_count(out, wanted);
    for (ShapeReader reader = shape_reader(shape); shape_next_part(&reader, &part);)
        if (shape_dimension(part) >= dimension)
            wkb_put_shape(out, part);
    return true;
}
