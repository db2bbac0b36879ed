/* Gives each file that is named to the fuzzer once. */
#include "fuzzer.h"

int main(int count, char **paths)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL);
    for (int i = 1; i < count; i++) {
        g_autofree char *content = NULL;
        gsize size;
        if (!g_file_get_contents(paths[i], &content, &size, NULL))
            return 1;
        /* Without the zero after it, so that a read past the end is seen. */
        g_autofree guint8 *exact = g_malloc(MAX(size, 1));
        LLVMFuzzerTestOneInput(memcpy(exact, content, size), size);
    }
    printf("%d replayed\n", count - 1);
    return 0;
}
