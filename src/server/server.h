/* The editor's server: its page, and the API of docs/api.md. The project is the current folder. */
#pragma once

#include "base/error.h"

typedef struct {
    guint port;           /* 0 for any that is free */
    const char *config;   /* the one to open first, or NULL */
    char *const *allowed; /* further folders, ending with NULL; or NULL */
} ServerOptions;

typedef struct Server Server;

/* Confines the process. If it fails, it may be called again with another port. */
MUST_CHECK Server *server_start(const ServerOptions *options, GError **error);

/* With the token. */
char *server_address(const Server *server);

/* Cancels what is going on, and frees it. */
void server_stop(Server *server);
