#include "base/files.h"

#include <errno.h>

bool file_write(const char *path, const char *content, gssize size, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return fail(error, "cannot make the folder %s: %s", folder, g_strerror(errno));
    return g_file_set_contents(path, content, size, error);
}
