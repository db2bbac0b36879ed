#include "config/scalar.h"

static const char grammar[] =
    "^(?:(~|null|Null|NULL|)"
    "|(true|True|TRUE|false|False|FALSE|yes|Yes|YES|no|No|NO|on|On|ON|off|Off|OFF)"
    "|([-+]?(?:0b[01_]+|0x[0-9a-fA-F_]+|0[0-7_]*|[1-9][0-9_]*(?::[0-5]?[0-9])*))"
    "|((?:[-+]?[0-9][0-9_]*\\.[0-9_]*|\\.[0-9][0-9_]*)(?:[eE][-+][0-9]+)?"
    "|[-+]?[0-9][0-9_]*(?::[0-5]?[0-9])+\\.[0-9_]*|[-+]?\\.(?:inf|Inf|INF)|\\.(?:nan|NaN|NAN))"
    "|([0-9]{4}-[0-9]{2}-[0-9]{2})"
    "|([0-9]{4}-[0-9]{1,2}-[0-9]{1,2}(?:[Tt]|[ \\t]+)[0-9]{1,2}:[0-9]{2}:[0-9]{2}(?:\\.[0-9]*)?"
    "(?:[ \\t]*(?:Z|[-+][0-9]{1,2}(?::[0-9]{2})?))?))\\z";

ScalarType scalar_type(const Node *node)
{
    static GRegex *regex;
    if (node->kind != NODE_SCALAR || !node->plain)
        return SCALAR_TEXT;
    if (g_once_init_enter_pointer(&regex))
        g_once_init_leave_pointer(&regex, g_regex_new(grammar, 0, 0, NULL));
    /* The groups are in the order of the types, so the last one that matched is the answer. */
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, node->text, 0, &match) ? g_match_info_get_match_count(match) - 1
                                                       : SCALAR_TEXT;
}

/* The digits without sign and underscores, split at the colons of a base-60 number. */
static GStrv digit_groups(const char *text)
{
    g_autoptr(GString) digits = g_string_new(text + (*text == '-' || *text == '+'));
    g_string_replace(digits, "_", "", 0);
    return g_strsplit(digits->str, ":", -1);
}

bool scalar_as_integer(const Node *node, gint64 *value)
{
    if (scalar_type(node) != SCALAR_INTEGER)
        return false;
    g_auto(GStrv) groups = digit_groups(node->text);
    const char *first = groups[0];
    guint base = first[0] != '0' ? 10 : first[1] == 'x' ? 16 : first[1] == 'b' ? 2 : 8;
    guint64 total;
    if (!g_ascii_string_to_unsigned(first + (base == 16 || base == 2 ? 2 : 0), base, 0, G_MAXINT64,
                                    &total, NULL))
        return false;
    for (char **group = groups + 1; *group; group++) {
        if (total > G_MAXINT64 / 60 - 1)
            return false;
        total = total * 60 + g_ascii_strtoull(*group, NULL, 10);
    }
    *value = *node->text == '-' ? -(gint64)total : (gint64)total;
    return true;
}

static double read_real(const char *text)
{
    g_auto(GStrv) groups = digit_groups(text);
    double total = 0;
    for (char **group = groups; *group; group++) {
        bool named = **group == '.' && g_ascii_isalpha((*group)[1]);
        total = total * 60 + g_ascii_strtod(*group + named, NULL);
    }
    return *text == '-' ? -total : total;
}

bool scalar_as_number(const Node *node, double *value)
{
    gint64 integer;
    char *end;
    if (node->kind != NODE_SCALAR)
        return false;
    if (scalar_as_integer(node, &integer)) {
        *value = (double)integer;
        return true;
    }
    if (scalar_type(node) == SCALAR_REAL) {
        *value = read_real(node->text);
        return true;
    }
    *value = g_ascii_strtod(node->text, &end);
    return end != node->text && end[strspn(end, " \t\n")] == '\0';
}

bool scalar_as_boolean(const Node *node, bool *value)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on",
                                        "f",     "t",    "n",  "y",   "0",   "1"};
    for (gsize i = 0; node->kind == NODE_SCALAR && i < G_N_ELEMENTS(words); i++) {
        if (g_ascii_strcasecmp(node->text, words[i]) == 0) {
            *value = i % 2;
            return true;
        }
    }
    return false;
}
