#include "cli/arguments.h"

#include <assert.h>
#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/guard.h"

enum { MAX_OPTIONS = 128, HELP = 255, FIRST_LONG_ONLY = 256, MAX_THREADS = 1024 };

static void print_help(const char *name, const verb_spec *verb) {
    printf("usage: plexa %s%s%s%s\n\n%s\n", name, verb->n_operands ? " " : "", verb->operands,
           verb->options->help ? " [OPTIONS]" : "", verb->summary);
    for (const option_spec *option = verb->options; option->help; option++) {
        if (!option->name) {
            printf("\n%s:\n", option->help);
            continue;
        }
        char call[64];
        snprintf(call, sizeof call, "%s--%s %s",
                 option->letter ? (char[]){'-', option->letter, ',', ' ', 0} : "", option->name,
                 option->value ? option->value : "");
        printf("  %-28s %s\n", call, option->help);
    }
    if (verb->print_list) verb->print_list();
    if (verb->details) printf("\n%s\n", verb->details);
    printf("\nexample:\n  %s\n", verb->example);
}

static int code_of(const verb_spec *verb, const option_spec *option) {
    return option->letter ? option->letter : FIRST_LONG_ONLY + (int)(option - verb->options);
}

static void make_tables(const verb_spec *verb, struct option *longs, char *letters) {
    *letters++ = ':';
    *longs++ = (struct option){"help", no_argument, NULL, HELP};
    for (const option_spec *option = verb->options; option->help; option++) {
        assert(option - verb->options < MAX_OPTIONS - 2);
        if (!option->name) continue;
        *longs++ = (struct option){option->name, option->value ? required_argument : no_argument,
                                   NULL, code_of(verb, option)};
        if (option->letter) *letters++ = option->letter;
        if (option->letter && option->value) *letters++ = ':';
    }
}

static int fewest_operands(const verb_spec *verb) {
    int count = verb->n_operands;
    for (const char *c = verb->operands; count && *c; c++) count -= *c == '[';
    return count;
}

static bool names_file(const option_spec *option) {
    return option->value && (strstr(option->value, "FILE") || strstr(option->value, "MODEL") ||
                             strstr(option->value, "PROGRAM"));
}

static bool guard_files(char **operands, bool has_room, int *status) {
    plx_error err = {PLX_ERR_MEMORY, "out of memory"};
    for (; *operands; operands++) has_room &= guard_file(*operands);
    plx_status guarded = has_room ? guard_standard_output(&err) : PLX_ERR_MEMORY;
    if (guarded != PLX_OK) *status = exit_status(guarded, &err);
    return guarded == PLX_OK;
}

static void refuse_option(const verb_spec *verb, const char *verb_name, const char *typed) {
    const char *names[MAX_OPTIONS] = {"help"};
    char bare[80];
    size_t count = 1;
    for (const option_spec *option = verb->options; option->help; option++)
        if (option->name) names[count++] = option->name;
    const char *start = typed + strspn(typed, "-");
    snprintf(bare, sizeof bare, "%.*s", (int)strcspn(start, "="), start);
    const char *nearest = plx_nearest_name(bare, names, count);
    if (nearest)
        complain("%s has no option %s; did you mean --%s?", verb_name, typed, nearest);
    else
        complain("%s has no option %s; plexa %s --help lists them", verb_name, typed, verb_name);
}

static bool take_option(const verb_spec *verb, char **argv, int code, bool *has_room) {
    option_spec *option = verb->options;
    int wanted = code == ':' || code == '?' ? optopt : code;
    while (option->help && !(option->name && code_of(verb, option) == wanted)) option++;
    if (!option->help) {
        refuse_option(verb, argv[0], optopt ? (char[]){'-', (char)optopt, 0} : argv[optind - 1]);
        return false;
    }
    if (code != wanted) {
        complain("--%s %s", option->name, option->value ? "needs a value" : "takes no value");
        return false;
    }
    if (names_file(option)) *has_room &= guard_file(optarg);
    const char *expected = option->parse(optarg, option->to);
    if (expected && *expected)
        complain("--%s needs %s, not \"%s\"", option->name, expected, optarg);
    option->given = true;
    return !expected;
}

/* getopt_long takes any unique prefix, which an option of a later release could make ambiguous. */
static bool is_spelled_out(const char *name, char **argv) {
    const char *typed = argv[optind - 1 - (optarg == argv[optind - 1])];
    if (strncmp(typed + 2, name, strlen(name)) == 0) return true;
    complain("%s has no option %s; did you mean --%s?", argv[0], typed, name);
    return false;
}

char **parse_arguments(const verb_spec *verb, int argc, char **argv, int *status) {
    struct option longs[MAX_OPTIONS] = {0};
    char letters[2 * MAX_OPTIONS] = "";
    make_tables(verb, longs, letters);
    bool h_is_help = !strchr(letters, 'h'), has_room = true;
    if (h_is_help) letters[strlen(letters)] = 'h';
    *status = EXIT_WRONG_CALL;
    for (int code, row = -1; (code = getopt_long(argc, argv, letters, longs, &row)) != -1;
         row = -1) {
        if (row >= 0 && !is_spelled_out(longs[row].name, argv)) return NULL;
        if (code == HELP || (code == 'h' && h_is_help)) {
            print_help(argv[0], verb);
            *status = EXIT_DONE;
            return NULL;
        }
        if (!take_option(verb, argv, code, &has_room)) return NULL;
    }
    bool are_too_many = argc - optind > verb->n_operands && !strstr(verb->operands, "...");
    if (argc - optind >= fewest_operands(verb) && !are_too_many)
        return guard_files(argv + optind, has_room, status) ? argv + optind : NULL;
    if (are_too_many)
        complain("%s does not expect \"%s\"; see plexa %s --help", argv[0],
                 argv[optind + verb->n_operands], argv[0]);
    else
        complain("%s needs %s; see plexa %s --help", argv[0], verb->operands, argv[0]);
    return NULL;
}

bool read_number(const char *text, double *number) {
    char *end;
    *number = strtod(text, &end);
    return end != text && !*end && isfinite(*number);
}

/* Returns where the digits end, or NULL. */
static const char *read_digits(const char *text, uint64_t *value) {
    char *end;
    text += strspn(text, " ");
    if (*text < '0' || *text > '9') return NULL;
    errno = 0;
    *value = strtoull(text, &end, 10);
    return errno ? NULL : end;
}

int place_of_word(const char *text, const char *const *words) {
    for (int i = 0; words[i]; i++)
        if (strcasecmp(text, words[i]) == 0) return i;
    return -1;
}

const char *parse_flag(char *text, void *to) {
    (void)text;
    *(bool *)to = true;
    return NULL;
}

const char *parse_text(char *text, void *to) {
    *(const char **)to = text;
    return *text ? NULL : "a value";
}

const char *parse_whole(char *text, void *to) {
    const char *end = read_digits(text, to);
    return end && !*end ? NULL : "a whole number";
}

const char *parse_positive(char *text, void *to) {
    return parse_whole(text, to) || !*(uint64_t *)to ? "a whole number from 1 on" : NULL;
}

const char *parse_threads(char *text, void *to) {
    uint64_t count;
    if (parse_positive(text, &count) || count > MAX_THREADS) return "a number from 1 to 1024";
    *(int64_t *)to = (int64_t)count;
    return NULL;
}

const char *parse_sizes(char *text, void *to) {
    size_list *list = to;
    *list = (size_list){.given = true};
    if (strcmp(text, "0") == 0) return NULL;
    for (const char *at = text;; at++) {
        uint64_t size;
        if (list->count == MAX_LISTED) return "at most 1000 sizes";
        if (!(at = read_digits(at, &size)) || !size || (*at && *at != ','))
            return "sizes such as 64,32, or 0 for none";
        list->at[list->count++] = size;
        if (!*at) return NULL;
    }
}

const char *parse_setting(char *text, void *to) {
    setting_list *list = to;
    char *equals = strrchr(text, '=');
    if (list->count == MAX_LISTED) return "to be given at most 1000 times";
    if (!equals || equals == text || !read_number(equals + 1, &list->at[list->count].value))
        return "NAME=NUMBER";
    *equals = '\0';
    list->at[list->count++].name = text;
    return NULL;
}

const char *parse_header(char *text, void *to) {
    int place = place_of_word(text, (const char *const[]){"yes", "no", NULL});
    *(plx_header *)to = place ? PLX_HEADER_ABSENT : PLX_HEADER_PRESENT;
    return place < 0 ? "yes or no" : NULL;
}

const char *parse_date_order(char *text, void *to) {
    int place = place_of_word(text, (const char *const[]){"dmy", "mdy", "ymd", NULL});
    *(plx_date_order *)to = (plx_date_order)(place + 1);
    return place < 0 ? "dmy, mdy or ymd" : NULL;
}

const char *parse_separator(char *text, void *to) {
    static const char *const words[] = {"tab", "\\t", "blank", "space", "comma", "semicolon", NULL};
    int place = place_of_word(text, words);
    *(char *)to = place < 0 ? text[0] : "\t\t  ,;"[place];
    return place < 0 && strlen(text) != 1 ? "one character, tab or blank" : NULL;
}

const char *parse_decimal(char *text, void *to) {
    int place = place_of_word(text, (const char *const[]){".", ",", "point", "comma", NULL});
    *(char *)to = place % 2 ? ',' : '.';
    return place < 0 ? "a point or a comma" : NULL;
}
