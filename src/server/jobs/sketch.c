#include "server/jobs/sketch.h"

#include "geom/text.h"

/* In degrees, about a tenth of a millimetre. */
#define PLACES_PER_UNIT 1e9

static void put_comma(GString *out)
{
    if (!strchr("[:,", out->str[out->len - 1]))
        g_string_append_c(out, ',');
}

static void put_position(GString *out, Point point)
{
    g_string_append_c(out, '[');
    text_put_number(out, round(point.x * PLACES_PER_UNIT) / PLACES_PER_UNIT);
    g_string_append_c(out, ',');
    text_put_number(out, round(point.y * PLACES_PER_UNIT) / PLACES_PER_UNIT);
    g_string_append_c(out, ']');
}

static double size_of(Box box)
{
    return MAX(box.xmax - box.xmin, box.ymax - box.ymin);
}

static void put_path(GString *out, const Path *path, double grain)
{
    /* A small ring keeps enough vertices to have an inside. */
    double step = MIN(grain, size_of(path_box(path)) / 2);
    Point kept = {0};
    put_comma(out);
    g_string_append_c(out, '[');
    for (guint32 i = 0; i < path->count; i++) {
        Point point = path_point(path, i);
        if (i > 0 && i + 1 < path->count &&
            MAX(fabs(point.x - kept.x), fabs(point.y - kept.y)) < step)
            continue;
        put_comma(out);
        put_position(out, kept = point);
    }
    g_string_append_c(out, ']');
}

static void put_coordinates(GString *out, Shape part, double grain)
{
    Path path;
    ShapeReader reader = shape_reader(part);
    bool has_rings = shape_type(part) == SHAPE_POLYGON;
    put_comma(out);
    g_string_append(out, has_rings ? "[" : "");
    while (shape_next_path(&reader, &path)) {
        if (path.type == SHAPE_POINT)
            put_position(out, path_point(&path, 0));
        else if (!has_rings || path.ring == 0 || size_of(path_box(&path)) >= grain)
            put_path(out, &path, grain);
    }
    g_string_append(out, has_rings ? "]" : "");
}

static void put_parts(GString *out, Shape shape, double grain)
{
    Shape part;
    ShapeReader reader = shape_reader(shape);
    bool mixed = shape_type(shape) == SHAPE_COLLECTION;
    for (guint drawn = 0; shape_next_part(&reader, &part);) {
        if (shape_is_empty(part) ||
            (drawn++ > 0 && shape_type(part) == SHAPE_POLYGON && size_of(shape_box(part)) < grain))
            continue;
        if (!mixed) {
            put_coordinates(out, part, grain);
            continue;
        }
        put_comma(out);
        sketch_put(out, part, grain);
    }
}

void sketch_put(GString *out, Shape shape, double grain)
{
    static const char *const names[] = {
        "Point",           "LineString",   "Polygon",           "MultiPoint",
        "MultiLineString", "MultiPolygon", "GeometryCollection"};
    ShapeType type = shape_type(shape);
    bool multi = type > SHAPE_POLYGON;
    g_string_append_printf(out, "{\"type\":\"%s\",\"%s\":%s", names[type - SHAPE_POINT],
                           type == SHAPE_COLLECTION ? "geometries" : "coordinates",
                           multi ? "[" : "");
    put_parts(out, shape, grain);
    g_string_append(out, multi ? "]}" : "}");
}
