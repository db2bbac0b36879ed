/* A URL template falls into parts that spell it again, and any address can be taken apart. */
#include "base/secret.h"
#include "fuzzer.h"
#include "net/url.h"

static void check_parts(const GArray *parts, const char *template)
{
    g_autoptr(GString) spelled = g_string_new(NULL);
    for (guint i = 0; i < parts->len; i++) {
        const UrlPart *part = &g_array_index(parts, UrlPart, i);
        g_autoptr(GString) text = g_string_new(part->text);
        if (!part->is_column) {
            g_string_replace(text, "{", "{{", 0);
            g_string_replace(text, "}", "}}", 0);
        }
        g_string_append_printf(spelled, part->is_column ? "{%s}" : "%s", text->str);
    }
    g_assert_cmpstr(spelled->str, ==, template);
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    g_autofree char *text = g_utf8_make_valid((const char *)data, (gssize)size);
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) parts = url_template_parse(text, strlen(text), &error);
    if (parts)
        check_parts(parts, text);
    else
        g_assert(error_details(error)->row < strlen(text));
    g_autoptr(GString) base = url_base(text);
    url_copy_parameters(base, text, " service ");
    url_add_parameter(base, "q", (const char *)data, (gssize)size);
    g_assert(url_has_parameter(base->str, "Q"));
    url_same_origin(text, "http://localhost/");
    g_free(url_resolve("http://localhost/a/b", text));
    g_free(secret_scrub(text));
    return 0;
}
