/* ducksoup completions */
#include "base/words.h"
#include "cli/command.h"
#include "cli/terminal.h"

#define SHELL_NAMES "bash zsh fish"

/* The words that a command's operand may be, or NULL for a path. */
static char *operand_words(const Command *command)
{
    if (g_strcmp0(command->operand, "SHELL") == 0)
        return g_strdup(SHELL_NAMES);
    if (g_strcmp0(command->operand, "[STEP]") != 0)
        return NULL;
    GString *words = g_string_new(NULL);
    for (const StepType *const *type = step_types; *type; type++)
        g_string_append_printf(words, "%s%s", words->len > 0 ? " " : "", (*type)->name);
    return g_string_free_and_steal(words);
}

static void print_bash(void)
{
    printf("_ducksoup() {\n    local word=${COMP_WORDS[COMP_CWORD]} flags= words=\n"
           "    case ${COMP_WORDS[1]} in\n");
    for (const Command *const *at = commands; *at; at++) {
        g_autoptr(GPtrArray) flags = command_flags(*at);
        g_autofree char *words = operand_words(*at);
        printf("    %s) words='%s' flags='--help", (*at)->name, words ? words : "");
        for (guint i = 0; i < flags->len; i++)
            printf(" --%s", ((const GOptionEntry *)flags->pdata[i])->long_name);
        printf("' ;;\n");
    }
    printf("    esac\n    if ((COMP_CWORD == 1)); then\n        flags='--help --version' words='");
    for (const Command *const *at = commands; *at; at++)
        printf("%s%s", at > commands ? " " : "", (*at)->name);
    printf("'\n    fi\n    [[ $word == -* ]] && words=$flags\n"
           "    COMPREPLY=($(compgen -W \"$words\" -- \"$word\"))\n}\n"
           "complete -o default -F _ducksoup ducksoup\n");
}

static void print_zsh_flag(const GOptionEntry *flag)
{
    g_autoptr(GString) spec = g_string_new(flag->description);
    g_string_replace(spec, "]", "\\]", 0);
    g_string_prepend_c(spec, '[');
    g_string_prepend(spec, flag->long_name);
    g_string_prepend(spec, "*--");
    g_string_append_c(spec, ']');
    if (flag->arg_description)
        g_string_append_printf(spec, "%s:%s:_files", *flag->arg_description == '[' ? ":" : "",
                               flag->arg_description);
    g_autofree char *quoted = g_shell_quote(spec->str);
    printf(" \\\n        %s", quoted);
}

static void print_zsh(void)
{
    printf("#compdef ducksoup\n_ducksoup() {\n    local -a subcommands=(\n");
    for (const Command *const *at = commands; *at; at++) {
        g_autofree char *item = g_strconcat((*at)->name, ":", (*at)->summary, NULL);
        g_autofree char *quoted = g_shell_quote(item);
        printf("        %s\n", quoted);
    }
    printf("    )\n    if ((CURRENT == 2)); then\n        _describe command subcommands\n"
           "        return\n    fi\n    shift words\n    ((CURRENT--))\n    case $words[1] in\n");
    for (const Command *const *at = commands; *at; at++) {
        g_autoptr(GPtrArray) flags = command_flags(*at);
        g_autofree char *words = operand_words(*at);
        printf(words ? "    %s) _arguments '1:name:(%s)'" : "    %s) _arguments '1:path:%s'",
               (*at)->name, words ? words : "_files");
        for (guint i = 0; i < flags->len; i++)
            print_zsh_flag(flags->pdata[i]);
        printf(" ;;\n");
    }
    printf("    esac\n}\nif [[ $funcstack[1] == _ducksoup ]]; then _ducksoup \"$@\"; "
           "else compdef _ducksoup ducksoup; fi\n");
}

static void print_fish(void)
{
    for (const Command *const *at = commands; *at; at++) {
        g_autoptr(GPtrArray) flags = command_flags(*at);
        g_autofree char *words = operand_words(*at), *summary = g_shell_quote((*at)->summary);
        g_autofree char *within = g_strdup_printf(
            "complete -c ducksoup -n '__fish_seen_subcommand_from %s'", (*at)->name);
        printf("complete -c ducksoup -n __fish_use_subcommand -f -a %s -d %s\n", (*at)->name,
               summary);
        if (words)
            printf("%s -f -a '%s'\n", within, words);
        for (guint i = 0; i < flags->len; i++) {
            const GOptionEntry *flag = flags->pdata[i];
            g_autofree char *help = g_shell_quote(flag->description);
            printf("%s -l %s%s -d %s\n", within, flag->long_name,
                   flag->arg_description && *flag->arg_description != '[' ? " -r" : "", help);
        }
    }
}

static Status completions(const char *shell)
{
    void (*print)(void) = g_str_equal(shell, "bash")   ? print_bash
                          : g_str_equal(shell, "zsh")  ? print_zsh
                          : g_str_equal(shell, "fish") ? print_fish
                                                       : NULL;
    if (!print)
        return command_fail_usage("completions are for bash, zsh or fish, not '%s'", shell);
    print();
    return STATUS_OK;
}

const Command command_completions = {
    "completions",
    "SHELL",
    "Print the completion script for bash, zsh or fish",
    .run = completions,
};
