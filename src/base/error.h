/* Errors that say where and what to try: a GError with a place in the config, a hint and a row. */
#pragma once

#include "base/base.h"

/* A stretch of a config's text. With `file` NULL it is nowhere. */
typedef struct {
    const char *file;
    const char *text; /* the whole file */
    gsize offset;
    gsize length;
} Place;

typedef enum {
    ERROR_FAILED,
    ERROR_USAGE,      /* bad command-line arguments */
    ERROR_VALIDATION, /* the data broke the config's own rules */
    ERROR_CANCELLED,
    ERROR_MEMORY,   /* the work does not fit the limit */
    ERROR_REPORTED, /* follows from a fault that is already on the list */
} ErrorCode;

/* What an error of our domain carries besides its message. It owns its strings. */
typedef struct {
    char *file; /* NULL without a place */
    char *line_text;
    int line, column, width; /* from 1, in characters */
    gsize offset, length;    /* as in the Place */
    char *subject;           /* the source, step or layer that it happened in */
    char *hint;
    guint32 row; /* in the rows that the failing call was given, or NO_ROW */
} ErrorDetails;

#define DUCKSOUP_ERROR (ducksoup_error_quark())
GQuark ducksoup_error_quark(void);

/* Each sets `error` and gives false or NULL, to be used as `return fail(...)`. */
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
void *fail_null(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool fail_at(GError **error, Place place, const char *format, ...) G_GNUC_PRINTF(3, 4);
void *fail_null_at(GError **error, Place place, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* These add to an error that is set, of any domain, and give false. What is there already stays,
 * since the innermost caller knows best. */
bool error_add_place(GError **error, Place place);
bool error_add_subject(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool error_add_hint(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Sets or replaces the row, and gives false. */
bool error_set_row(GError **error, guint32 row);

/* Never NULL. */
const ErrorDetails *error_details(const GError *error);

/* The message under `label` ("error", "warning") with its place, line and hint, ending in a
 * newline. With `colour`, it holds terminal escapes. */
char *error_render(const GError *error, const char *label, bool colour);

/* An empty list of GError that owns its items. */
GPtrArray *error_list_new(void);
