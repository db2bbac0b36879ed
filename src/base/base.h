/* What every file starts from: GLib, the C types, and the calls that must not compile. */
#pragma once

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MUST_CHECK G_GNUC_WARN_UNUSED_RESULT

/* In place of a row number: there is no such row. */
#define NO_ROW G_MAXUINT32

#define BANNED(name) sorry_##name##_is_a_banned_function
#undef strcpy
#define strcpy(...) BANNED(strcpy)
#undef strcat
#define strcat(...) BANNED(strcat)
#undef strncpy
#define strncpy(...) BANNED(strncpy)
#undef strncat
#define strncat(...) BANNED(strncat)
#undef strtok
#define strtok(...) BANNED(strtok)
#undef sprintf
#define sprintf(...) BANNED(sprintf)
#undef vsprintf
#define vsprintf(...) BANNED(vsprintf)
