#include "base/json.h"

json_object *json_member(const json_object *object, const char *key)
{
    json_object *member = NULL;
    json_object_object_get_ex(object, key, &member);
    return member;
}

const char *json_text(const json_object *object, const char *key)
{
    return json_object_get_string(json_member(object, key));
}

gsize json_length(const json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

void json_set_text(json_object *object, const char *key, const char *text)
{
    json_object_object_add(object, key, text ? json_object_new_string(text) : NULL);
}

void json_set_integer(json_object *object, const char *key, gint64 value)
{
    json_object_object_add(object, key, json_object_new_int64(value));
}

json_object *json_new_real(double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (!isfinite(value))
        return NULL;
    if (g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.15g", value), NULL) != value)
        g_ascii_dtostr(text, sizeof text, value);
    return json_object_new_double_s(value, text);
}

void json_set_real(json_object *object, const char *key, double value)
{
    json_object_object_add(object, key, json_new_real(value));
}

void json_set_boolean(json_object *object, const char *key, bool value)
{
    json_object_object_add(object, key, json_object_new_boolean(value));
}

json_object *json_add_object(json_object *object, const char *key)
{
    json_object *member = json_object_new_object();
    json_object_object_add(object, key, member);
    return member;
}

json_object *json_add_array(json_object *object, const char *key)
{
    json_object *member = json_object_new_array();
    json_object_object_add(object, key, member);
    return member;
}

json_object *json_append_object(json_object *array)
{
    json_object *item = json_object_new_object();
    json_object_array_add(array, item);
    return item;
}

void json_append_text(json_object *array, const char *text)
{
    json_object_array_add(array, text ? json_object_new_string(text) : NULL);
}

const char *json_write(json_object *object, bool pretty)
{
    int layout =
        pretty ? JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED : JSON_C_TO_STRING_PLAIN;
    return json_object_to_json_string_ext(object, layout | JSON_C_TO_STRING_NOSLASHESCAPE);
}
