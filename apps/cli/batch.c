/* plexa batch, and batchman */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/guard.h"
#include "script/functions.h"
#include "script/machine.h"
#include "script/names.h"

typedef struct batch_options {
    const char *file, *log;
    bool parses_only, allows_shell;
    machine_options machine;
} batch_options;

/* Copies the program to `text`, and prompts for each line if a person is typing it. */
static bool copy_program(FILE *in, FILE *text, const char *name) {
    bool prompts = in == stdin && isatty(STDIN_FILENO) && !quiet;
    if (prompts) note("Plexa %s. Type a batch program, and end it with Ctrl-D.", plx_version());
    size_t length = 0;
    for (int c = '\n'; length <= LONGEST_PROGRAM; length++) {
        if (prompts && c == '\n') fputs("batchman> ", stderr), fflush(stderr);
        if ((c = getc_unlocked(in)) == EOF || putc_unlocked(c, text) == EOF) break;
    }
    if (prompts) fputc('\n', stderr);
    if (length > LONGEST_PROGRAM)
        complain("%s: a program has at most %d bytes", name, LONGEST_PROGRAM);
    else if (!feof(in))
        complain("cannot read %s: %s", name, strerror(errno));
    return feof(in);
}

static bool read_program(const batch_options *options, program *code) {
    const char *name = options->machine.source;
    char *text = NULL;
    size_t length = 0;
    FILE *in = options->file ? fopen(options->file, "r") : stdin;
    FILE *copy = in ? open_memstream(&text, &length) : NULL;
    if (!copy) complain("cannot read %s: %s", name, strerror(errno));
    bool ok = copy && copy_program(in, copy, name);
    if (copy) fclose(copy);
    if (ok && !(ok = text != NULL)) complain("out of memory");
    if (in && options->file) fclose(in);
    problem p = {0};
    if (ok && !(ok = parse_program(code, text, length, &p)) && !quiet)
        complain("%s:%zu: %s", name, p.line, p.err.message);
    free(text);
    return ok;
}

static int run(const batch_options *options, const program *code) {
    machine_options setup = options->machine;
    if (code->shell_line && !options->allows_shell) {
        complain("%s:%zu: execute runs a shell command; allow that with --allow-shell",
                 setup.source, code->shell_line);
        return EXIT_FAILED;
    }
    plx_error err;
    if (options->log && guard_output(options->log, ".log", &err) != PLX_OK) {
        complain("%s", err.message);
        return EXIT_FAILED;
    }
    if (!(setup.output = options->log ? fopen(options->log, "we") : stdout)) {
        complain("cannot write %s: %s", options->log, strerror(errno));
        return EXIT_FAILED;
    }
    setvbuf(setup.output, NULL, _IOLBF, BUFSIZ);
    catch_signals();
    machine m;
    bool ok = start_machine(&m, code, &setup) && run_program(&m);
    if (!ok) complain("%s:%zu: %s", setup.source, m.problem.line, m.problem.err.message);
    stop_machine(&m);
    if (options->log && (ferror(setup.output) | fclose(setup.output)) && ok) {
        complain("cannot write %s", options->log);
        return EXIT_FAILED;
    }
    return ok ? m.exit_status : EXIT_FAILED;
}

static const char *parse_device(char *text, void *to) {
    *(const char **)to = text;
    char name[16];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(text, ":"), text);
    return find_entry(PLX_DEVICES, name) ? NULL : "a name from plexa list devices";
}

static void print_functions(void) {
    const function *f;
    fputs("\nThe functions are", stdout);
    for (size_t i = 0; (f = function_at(i)); i++)
        printf("%s%c%s", i ? "," : "", i % 6 ? ' ' : '\n', f->name);
    puts(".");
}

static const char details[] =
    "language:\n"
    "  values       32-bit integers, which wrap; reals; TRUE and FALSE; strings, without escapes\n"
    "  operators    prefix - + not sqrt ln log; ^; * / div mod; + -; < > <= >=; == !=; and or\n"
    "  statements   x := e, calls, if then else endif, break, continue\n"
    "  loops        while do endwhile, repeat until, for to do endfor\n"
    "  variables    SSE, MSE, SSEPU, CYCLES, PAT, EXIT_CODE and SIGNAL are read-only\n\n"
    "Operators are listed from the tightest, and each level groups from the left. The exit\n"
    "status is that of exit(n), or 1 after an error. Without --allow-shell, a program with an\n"
    "execute is refused before it starts.\n\n"
    "The first HUP, INT, QUIT, ALRM, TERM or PWR only sets SIGNAL, so that a program can save\n"
    "its work; the same signal again ends the run. setParallelMode(TRUE) takes all cores and\n"
    "FALSE one, in place of --threads and --device; a change restarts the learning function.\n\n"
    "A program may have 64 MiB and nest 200 deep, a string 16 MiB, and a pattern set 2^32\n"
    "values once it is redistributed and cut into windows.";

static int batch(int argc, char **argv, bool is_batchman) {
    batch_options given = {.allows_shell = is_batchman, .machine.threads = PLX_ALL_CORES};
    option_spec options[] = {
        HEADING("batchman's options"),
        LETTERED('f', "file", "PROGRAM", parse_text, &given.file, "the same as giving PROGRAM"),
        LETTERED('l', "log", "FILE", parse_text, &given.log, "print and status lines go here"),
        LETTERED('p', "parse", NULL, parse_flag, &given.parses_only, "only check the syntax"),
        LETTERED('q', "quiet", NULL, parse_flag, &quiet,
                 "no status lines, warnings or syntax messages"),
        LETTERED('s', "no-warnings", NULL, parse_flag, &given.machine.no_warnings, "no warnings"),
        HEADING("running"),
        OPTION("allow-shell", NULL, parse_flag, &given.allows_shell,
               "let execute run shell commands"),
        OPTION("threads", "N", parse_threads, &given.machine.threads,
               "number of threads (default: one per core)"),
        OPTION("device", "NAME", parse_device, &given.machine.device,
               "where to compute; see plexa list devices"),
        {0}};
    verb_spec verb = {.operands = "[PROGRAM]",
                      .n_operands = 1,
                      .summary = "Runs a program in the language of SNNS's batchman.\n"
                                 "The default is to read it from standard input.",
                      .example = "plexa batch segments.bat",
                      .options = options,
                      .print_list = print_functions,
                      .details = details};
    int status;
    char **operands = parse_arguments(&verb, argc, argv, &status);
    if (!operands) return status && is_batchman ? EXIT_FAILED : status;
    if (*operands && given.file) {
        complain("there are two programs: %s and %s", given.file, *operands);
        return is_batchman ? EXIT_FAILED : EXIT_WRONG_CALL;
    }
    if (*operands) given.file = *operands;
    if (given.file && strcmp(given.file, "-") == 0) given.file = NULL;
    given.machine.source = given.file ? given.file : "standard input";
    given.machine.quiet = quiet;

    program code = {0};
    status = read_program(&given, &code) ? EXIT_DONE : EXIT_FAILED;
    if (status == EXIT_DONE && !given.parses_only) status = run(&given, &code);
    free_program(&code);
    return status;
}

int batch_main(int argc, char **argv) { return batch(argc, argv, false); }

int batchman_main(int argc, char **argv) {
    argv[0] = "batch";
    return batch(argc, argv, true);
}
