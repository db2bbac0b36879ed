/* Short forms of json-c's calls. Reading from NULL, or from what is no object, finds nothing. */
#pragma once

#include <json-c/json.h>

#include "base/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

/* Borrowed, or NULL. */
json_object *json_member(const json_object *object, const char *key);
const char *json_text(const json_object *object, const char *key);

/* Exactly one value. JSON's own null gives NULL without an error. */
json_object *json_parse(const char *text, gsize size, GError **error);

/* What a path such as results.0.name leads to, borrowed, or NULL. */
json_object *json_at_path(json_object *value, const char *path);

/* 0 for what is no array. */
gsize json_length(const json_object *array);

/* Loops over the items of an array, which may be NULL, up to its first null. */
#define JSON_FOR_EACH(item, array)                                                                 \
    for (gsize item##_at = 0, item##_go = 1; item##_go && item##_at < json_length(array);          \
         item##_at++)                                                                              \
        for (json_object *item = (item##_go = 0, json_object_array_get_idx(array, item##_at));     \
             !item##_go && item; item##_go = 1)

/* With `text` NULL, the member is null. */
void json_set_text(json_object *object, const char *key, const char *text);
void json_set_integer(json_object *object, const char *key, gint64 value);
void json_set_real(json_object *object, const char *key, double value);
void json_set_boolean(json_object *object, const char *key, bool value);

/* Each adds a new, empty member or item, and lends it. */
json_object *json_add_object(json_object *object, const char *key);
json_object *json_add_array(json_object *object, const char *key);
json_object *json_append_object(json_object *array);

void json_append_text(json_object *array, const char *text);

/* In the shortest form that reads back the same; null if it is not finite. */
json_object *json_new_real(double value);

/* Lives as long as `object`, or until the next call. */
const char *json_write(json_object *object, bool pretty);
