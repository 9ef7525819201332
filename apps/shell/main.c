/* plexa shell */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/model_or_data.h"
#include "shell/shell.h"

volatile sig_atomic_t interrupted;

static void interrupt(int number) {
    (void)number;
    interrupted = true;
}

static bool run_file(shell *sh, const char *path) {
    FILE *file = fopen(path, "r");
    if (!file) {
        complain("cannot open %s: %s", path, strerror(errno));
        return false;
    }
    bool ok = run_script(sh, file, path);
    fclose(file);
    return ok;
}

static bool run(shell *sh, const char *script, bool stays) {
    bool ok = !script || run_file(sh, script);
    if (script && !stays) return ok;
    if (!isatty(STDIN_FILENO)) return ok && run_script(sh, stdin, "standard input");
    converse(sh);
    return true;
}

static const char details[] =
    "Type help for the commands. A script stops at its first error, with the line and the\n"
    "exit status 1. # starts a comment, and double quotes keep blanks in a word. A script can\n"
    "write files, but runs no programs. The history is in ~/.plexa_history.";

int shell_main(int argc, char **argv) {
    shell sh = {.running = {.struct_size = sizeof sh.running,
                            .threads = PLX_ALL_CORES,
                            .listener = console}};
    bool stays = false;
    option_spec options[] = {HEADING("options"),
                             LETTERED('i', "interactive", NULL, parse_flag, &stays,
                                      "continue at the prompt after the script"),
                             RUNNING_OPTIONS(sh.running),
                             {0}};
    verb_spec verb = {
        .operands = "[FILE]",
        .n_operands = 1,
        .summary =
            "Wires a net by hand, steps it and shows it. FILE is a script to run, or a model\n"
            "to start with. Without a script, commands come from the terminal or a pipe.",
        .example = "plexa shell necker.shell",
        .options = options,
        .details = details};
    int status;
    char **operands = parse_arguments(&verb, argc, argv, &status);
    if (!operands) return status;
    bool is_model = false;
    if (operands[0] && tell_if_model(operands[0], &is_model, &sh.err) != PLX_OK)
        return exit_status(sh.err.status, &sh.err);
    status = exit_status(is_model ? plx_simulation_load(&sh.sim, operands[0], &sh.running, &sh.err)
                                  : plx_simulation_create(&sh.sim, NULL, &sh.running, &sh.err),
                         &sh.err);
    sigaction(SIGINT, &(struct sigaction){.sa_handler = interrupt}, NULL);
    if (status == EXIT_DONE && !run(&sh, is_model ? NULL : operands[0], stays))
        status = EXIT_FAILED;
    if (!stop_recording(&sh)) complain("%s", sh.err.message), status = EXIT_FAILED;
    plx_simulation_destroy(sh.sim);
    free(sh.picked[0].units);
    free(sh.picked[1].units);
    return status;
}
