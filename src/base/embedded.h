/* Files that the build puts into the program (cmake/Embed.cmake). */
#pragma once

#include "base/base.h"

/* A list of them ends with one without a path. A zero byte follows the content. */
typedef struct {
    const char *path;
    const char *start, *end;
} EmbeddedFile;
