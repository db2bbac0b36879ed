/* ducksoup tutorial */
#include "engine/tutorial.h"
#include "cli/command.h"
#include "cli/terminal.h"

static gboolean force;

static const GOptionEntry flags[] = {
    {"force", 0, 0, G_OPTION_ARG_NONE, &force, "Replace the files if they are there"},
    {0},
};

static Status tutorial(const char *folder)
{
    g_autoptr(GError) error = NULL;
    if (!tutorial_write(folder ? folder : ".", force, &error))
        return command_fail(error);
    terminal_print(INK_GREEN, "Wrote the town of Pondsworth to data/tutorial/ and a tour of the "
                              "steps to " TUTORIAL_CONFIG "\n");
    terminal_print(INK_PLAIN, "\nNext:\n");
    if (folder) {
        g_autofree char *quoted = g_shell_quote(folder);
        terminal_print(INK_PLAIN, "  cd %s\n", quoted);
    }
    terminal_print(INK_PLAIN, "  ducksoup run " TUTORIAL_CONFIG "\n");
    return STATUS_OK;
}

const Command command_tutorial = {
    "tutorial", "[FOLDER]", "Write a sample town, and a config that tours the steps",
    {flags},    tutorial,
};
