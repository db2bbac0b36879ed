/* The shapes around a part, as GeoJSON in degrees. */
#include "base/cancel.h"
#include "engine/preview.h"
#include "geom/text.h"
#include "server/jobs/view.h"

enum { MOST_FEATURES = 20000, MOST_VERTICES = 1000000 };

/* Leaves an even sample that the page can draw. */
static void thin_out(GArray *rows, const Vector *shapes)
{
    gsize bytes = 0;
    for (guint i = 0; i < rows->len; i++)
        bytes += vector_shape(shapes, g_array_index(rows, guint32, i)).size;
    double share = MIN(1, (double)MOST_VERTICES * sizeof(Point) / (double)(bytes + 1));
    guint count = MIN(MOST_FEATURES, (guint)ceil(rows->len * share));
    for (guint64 i = 0; i < count; i++)
        g_array_index(rows, guint32, i) = g_array_index(rows, guint32, i * rows->len / count);
    g_array_set_size(rows, count);
}

/* The values of the column `name` as text, or NULL. */
static Batch *read_values(const Outlet *outlet, const GArray *rows, const char *name)
{
    int column = name ? relation_find(outlet->rows, name) : -1;
    if (column < 0)
        return NULL;
    g_autoptr(Batch) batch = batch_new(1, rows->len);
    batch->columns[0] =
        vector_take(outlet_batch(outlet)->columns[column], (guint32 *)rows->data, rows->len);
    return preview_as_text(relation_select(outlet->rows, &column, 1), batch, NULL);
}

static void append_feature(GString *out, guint32 id, Shape shape, Bytes value)
{
    g_string_append_printf(
        out, "%s{\"type\":\"Feature\",\"id\":%u,\"geometry\":", out->len > 1 ? "," : "", id);
    text_put_geojson(out, shape);
    g_autoptr(json_object) text =
        value.data ? json_object_new_string_len(value.data, (int)value.size) : NULL;
    g_string_append_printf(out, ",\"properties\":{\"value\":%s}}",
                           text ? json_write(text, false) : "null");
}

static void add_features(json_object *layer, const Outlet *outlet, const GArray *rows,
                         const char *colour)
{
    const Vector *shapes = outlet_batch(outlet)->columns[relation_geometry(outlet->rows)];
    const Reprojection *projection = view_projection(outlet);
    g_autoptr(Batch) values = read_values(outlet, rows, colour);
    g_autoptr(GByteArray) moved = g_byte_array_new();
    GString *out = g_string_new("[");
    Box extent = BOX_EMPTY;
    for (guint i = 0; i < rows->len && !cancel_is_requested(); i++) {
        guint32 row = g_array_index(rows, guint32, i);
        Shape shape = vector_shape(shapes, row);
        g_byte_array_set_size(moved, 0);
        if (shape_is_empty(shape) || !shape_reproject(projection, shape, moved, NULL))
            continue;
        box_add(&extent, shape_box(shape_of_bytes(moved)));
        append_feature(out, row, shape_of_bytes(moved),
                       values ? vector_bytes(values->columns[0], i) : (Bytes){0});
    }
    g_string_append_c(out, ']');
    json_object *features = json_add_array(layer, "features");
    json_object_set_serializer(features, json_object_userdata_to_json_string,
                               g_string_free_and_steal(out), json_object_free_userdata);
    double sides[] = {extent.xmin, extent.ymin, extent.xmax, extent.ymax};
    json_object *array = box_is_empty(extent) ? NULL : json_add_array(layer, "extent");
    for (gsize i = 0; array && i < G_N_ELEMENTS(sides); i++)
        json_object_array_add(array, json_new_real(sides[i]));
}

static void add_layer(json_object *layers, const json_object *job, const char *role,
                      const Outlet *outlet)
{
    if (!task_is_done(outlet->task) || !view_projection(outlet))
        return;
    const Batch *batch = outlet_batch(outlet);
    const Vector *shapes = batch->columns[relation_geometry(outlet->rows)];
    const char *colour = g_str_equal(role, "output") ? json_text(job, "colour") : NULL;
    g_autoptr(GArray) rows = view_rows(outlet, NULL);
    thin_out(rows, shapes);
    /* Only where they cannot all be drawn does the view matter. */
    bool partial = rows->len < batch->rows;
    json_object *bbox = partial ? json_member(job, "bbox") : NULL;
    g_autofree char *key =
        g_strdup_printf("%s %u %s %s", outlet->task->key, outlet->index, colour ? colour : "",
                        bbox ? json_write(bbox, false) : "");
    json_object *layer = json_add_object(layers, role);
    json_set_text(layer, "key", key);
    if (g_strcmp0(key, json_text(json_member(job, "have"), role)) == 0)
        return;
    if (bbox) {
        g_array_unref(rows);
        thin_out(rows = view_rows(outlet, job), shapes);
    }
    json_set_text(layer, "part", draft_part_id(outlet->task->part));
    json_set_integer(layer, "total", batch->rows);
    json_set_boolean(layer, "partial", partial);
    add_features(layer, outlet, rows, colour);
}

static json_object *draw(const json_object *job, GError **error)
{
    g_autoptr(Draft) draft = draft_new(job, true, error);
    const Outlet *outlet = draft ? draft_reach(draft, job, error) : NULL;
    if (!outlet)
        return NULL;
    const Task *task = outlet->task;
    PartKind kind = task->part->kind;
    bool reached = g_strcmp0(draft_part_id(task->part), json_text(job, "part")) == 0;
    json_object *result = json_object_new_object(), *layers = json_add_object(result, "layers");
    add_layer(layers, job, "output", outlet);
    if (!reached || (kind != PART_STEP && kind != PART_DERIVED))
        return result;
    if (task->inlets->len > 0)
        add_layer(layers, job, "input", task->inlets->pdata[0]);
    if (task->inlets->len > 1)
        add_layer(layers, job, "source", task->inlets->pdata[1]);
    if (task->outlets->len > 1)
        add_layer(layers, job, "rejects", task->outlets->pdata[1]);
    return result;
}

const JobType job_map = {"map", LANE_ROWS, draw};
