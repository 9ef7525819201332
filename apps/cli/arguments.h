/* A verb's options, declared once for both getopt_long and --help. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "cli/report.h"

/* Stores an option's value in `to`. It returns NULL, or else what it expected, or HAS_COMPLAINED.
 */
typedef const char *(*parse_fn)(char *text, void *to);
#define HAS_COMPLAINED ""

typedef struct option_spec {
    const char *name;
    const char *value; /* its name in the help; NULL for a flag */
    parse_fn parse;
    void *to;
    const char *help;
    char letter;
    bool given; /* set by parse_arguments */
} option_spec;

#define OPTION(long_name, value_name, parser, destination, text)                                   \
    {                                                                                              \
        .name = (long_name), .value = (value_name), .parse = (parser), .to = (destination),        \
        .help = (text)                                                                             \
    }
#define LETTERED(short_name, long_name, value_name, parser, destination, text)                     \
    {                                                                                              \
        .letter = (short_name), .name = (long_name), .value = (value_name), .parse = (parser),     \
        .to = (destination), .help = (text)                                                        \
    }
#define HEADING(text)                                                                              \
    { .help = (text) }

typedef struct verb_spec {
    const char *operands; /* such as "MODEL DATA" */
    int n_operands;       /* or, if the last is written in [brackets], one fewer; with ..., more */
    const char *summary, *example;
    option_spec *options;     /* ends with a zeroed one */
    void (*print_list)(void); /* NULL, or for the help: the names in one of the verb's tables */
    const char *details;      /* NULL, or paragraphs with the exact rules and limits */
} verb_spec;

/* Returns the operands, and NULL after them. On NULL the verb is to end with *status: help was
 * given, or a complaint. The operands, and the values called FILE, MODEL or PROGRAM, are guarded
 * (guard.h). */
char **parse_arguments(const verb_spec *verb, int argc, char **argv, int *status);

enum { MAX_LISTED = 1000 };

typedef struct size_list {
    size_t at[MAX_LISTED], count;
    bool given;
} size_list;

typedef struct setting_list {
    plx_setting at[MAX_LISTED];
    size_t count;
} setting_list;

bool read_number(const char *text, double *number);
/* The place of `text` among words that end with NULL, or -1. */
int place_of_word(const char *text, const char *const *words);

/* Each is followed by the type of `to`. */
const char *parse_flag(char *text, void *to);       /* bool */
const char *parse_text(char *text, void *to);       /* const char * */
const char *parse_whole(char *text, void *to);      /* uint64_t */
const char *parse_positive(char *text, void *to);   /* uint64_t */
const char *parse_threads(char *text, void *to);    /* int64_t */
const char *parse_sizes(char *text, void *to);      /* size_list */
const char *parse_setting(char *text, void *to);    /* setting_list; it cuts the text at its = */
const char *parse_date_order(char *text, void *to); /* plx_date_order */
const char *parse_header(char *text, void *to);     /* plx_header */
const char *parse_separator(char *text, void *to);  /* char */
const char *parse_decimal(char *text, void *to);    /* char */

/* Rows for a plx_data_options. */
#define DATA_OPTIONS(data)                                                                         \
    HEADING("reading the data"),                                                                   \
        OPTION("labels", "FILE", parse_text, &(data).labels, "a second file with the targets"),    \
        OPTION("categorical", "COLUMNS", parse_text, &(data).categorical,                          \
               "treat these columns as categories"),                                               \
        OPTION("missing", "MARKERS", parse_text, &(data).missing,                                  \
               "extra markers of a missing value, such as -999,unknown"),                          \
        OPTION("header", "yes|no", parse_header, &(data).header,                                   \
               "whether the first row has the names"),                                             \
        OPTION("separator", "CHARACTER", parse_separator, &(data).separator,                       \
               "the cell separator; also tab or blank"),                                           \
        OPTION("decimal", ".|,", parse_decimal, &(data).decimal, "the decimal mark"),              \
        OPTION("date-order", "dmy|mdy|ymd", parse_date_order, &(data).date_order,                  \
               "the order of day, month and year in dates such as 01/02/03"),                      \
        OPTION("subpattern", "N,N,N,N", parse_text, &(data).subpattern,                            \
               "windows on SNNS patterns, as for setSubPattern"),                                  \
        OPTION("encoding", "NAME", parse_text, &(data).encoding,                                   \
               "text encoding, such as latin1 (default: UTF-8)")

/* Rows for any options with a device and threads. */
#define RUNNING_OPTIONS(options)                                                                   \
    HEADING("running"),                                                                            \
        OPTION("threads", "N", parse_threads, &(options).threads,                                  \
               "number of threads (default: one per core)"),                                       \
        OPTION("device", "NAME", parse_text, &(options).device,                                    \
               "where to compute; see plexa list devices"),                                        \
    {                                                                                              \
        .name = "quiet", .letter = 'q', .parse = parse_flag, .to = &quiet,                         \
        .help = "no notes or progress; warnings stay"                                              \
    }

#endif
