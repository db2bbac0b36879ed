/* HTTP on the loopback interface, for one user. A request reaches a route only with the token, and
 * with our own Host and Origin. Each connection has a thread, so handlers may wait. */
#pragma once

#include "base/error.h"
#include "base/json.h"

enum { HTTP_MAX_BODY = 8 << 20 };
#define HTTP_MAX_UPLOAD ((guint64)16 << 30)

typedef enum {
    HTTP_OK = 200,
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_CONFLICT = 409,
    HTTP_TOO_LARGE = 413,
    HTTP_FAILED = 500,
} HttpStatus;

typedef struct Request Request;

/* A table ends with a route without a method. */
typedef struct {
    const char *method;
    const char *path; /* a pattern, in which * stands for anything */
    /* Must reply. */
    void (*handle)(Request *request, void *context);
    /* Optional: the body goes to the file that this opens. With -1, it must have replied. */
    int (*open_upload)(Request *request);
} Route;

typedef struct HttpServer HttpServer;

/* With `port` 0, any free one. */
MUST_CHECK HttpServer *http_start(guint port, const Route *routes, void *context, GError **error);

/* Waits for the handlers that are at work. */
void http_stop(HttpServer *server);

/* The address with the token. */
char *http_address(const HttpServer *server);

const char *request_path(const Request *request);

/* From the query string, or NULL. */
const char *request_argument(const Request *request, const char *name);

/* The body, which is known to be an object if there is one; else an empty object. Borrowed. */
json_object *request_json(const Request *request);

/* The descriptor from open_upload, which stays the request's. */
int request_upload(const Request *request);

/* Takes `object`. */
void reply_json(Request *request, HttpStatus status, json_object *object);
/* Takes `text`, which is JSON. */
void reply_json_text(Request *request, HttpStatus status, char *text);
/* {error: {message, hint}}. */
void reply_error(Request *request, HttpStatus status, const GError *error);
void reply_message(Request *request, HttpStatus status, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* The type follows from the extension of `name`. `content` must outlive the server. */
void reply_static(Request *request, const char *name, const char *content, gsize size);
/* Takes `file`, which the browser is to save as `name`. */
void reply_download(Request *request, int file, guint64 size, const char *name);
