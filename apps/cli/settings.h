/* --set NAME=VALUE: a parameter of the kind of model, or else of its optimizer. */
#ifndef CLI_SETTINGS_H
#define CLI_SETTINGS_H

#include "cli/arguments.h"

/* A row of a table by any of its names, in any case; or NULL. */
const plx_entry *entry_named(plx_table table, const char *name);

const char *parse_loss(char *text, void *to); /* plx_loss */
const char *loss_name(plx_loss loss);

/* An option that is short for --set NAME=VALUE. With a table, the value is one of its rows. */
typedef struct named_setting {
    setting_list *list;
    const char *name;
    plx_table table;
} named_setting;

const char *parse_named_setting(char *text, void *to); /* named_setting */

/* Like parse_setting, but the value may be a word, which stays behind the name's end. */
const char *parse_parameter(char *text, void *to);

/* Moves the settings that `entry` knows from one list to another, and turns their words into
 * numbers. With `takes_all` it moves the others too. False means that it has complained. */
bool take_settings(const plx_entry *entry, bool takes_all, setting_list *from, setting_list *to);

/* A name, the separator, and the value as --set takes it. */
void format_setting(char *text, size_t size, const plx_entry *entry, plx_setting setting,
                    char separator);

#endif
