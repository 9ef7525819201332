/* --set NAME=VALUE: a parameter of the kind of model, or else of its rule. */
#ifndef CLI_SETTINGS_H
#define CLI_SETTINGS_H

#include "cli/arguments.h"

/* A row of a table by either of its names, in any case; or NULL. */
const plx_entry *entry_named(plx_table table, const char *name);

/* Like parse_setting, but the value may be a word, which stays behind the name's end. */
const char *parse_parameter(char *text, void *to);

/* Moves the settings that `entry` knows from one list to another, and turns their words into
 * numbers. With `takes_all` it moves the others too. False means that it has complained. */
bool take_settings(const plx_entry *entry, bool takes_all, setting_list *from, setting_list *to);

/* A value as --set takes it. */
void format_setting(char *text, size_t size, const plx_entry *entry, size_t index, double value);

#endif
