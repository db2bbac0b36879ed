/* ducksoup schema */
#include "cli/command.h"
#include "cli/terminal.h"
#include "engine/catalogue.h"

static Status schema(const char *unused G_GNUC_UNUSED)
{
    g_autoptr(json_object) result = catalogue_schema();
    terminal_print_json(result);
    return STATUS_OK;
}

const Command command_schema = {
    "schema",
    NULL,
    "Print the JSON Schema of a config, for completion in a text editor",
    .run = schema,
};
