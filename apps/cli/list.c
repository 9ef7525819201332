/* plexa list */
#include <string.h>

#include "cli/settings.h"

static const struct listing {
    const char *subject, *title;
    plx_table table;
} listings[] = {
    {"optimizers", NULL, PLX_RULES},
    {"rules", NULL, PLX_RULES},
    {"losses", NULL, PLX_LOSSES},
    {"schedules", NULL, PLX_SCHEDULES},
    {"gradients", NULL, PLX_GRADIENTS},
    {"settings", NULL, PLX_TRAINING_SETTINGS},
    {"pruning", NULL, PLX_PRUNING_METHODS},
    {"functions", "activations", PLX_ACTIVATIONS},
    {"functions", "output functions", PLX_OUTPUT_FUNCTIONS},
    {"functions", "site functions", PLX_SITE_FUNCTIONS},
    {"functions", "link functions", PLX_LINK_FUNCTIONS},
    {"functions", "update orders", PLX_UPDATES},
    {"models", NULL, PLX_MODEL_KINDS},
    {"devices", NULL, PLX_DEVICES},
    {0},
};

static void print_probe(const char *device, int indent) {
    char found[256];
    plx_error why;
    bool is_usable = plx_device_probe(device, found, sizeof found, &why) == PLX_OK;
    if (is_usable && strcmp(found, device) == 0) return;
    printf("%*s  %s: ", indent, "", is_usable ? "found" : "unusable");
    print_text(stdout, is_usable ? found : why.message, 0);
    putchar('\n');
}

static void print_entry(plx_table table, const plx_entry *entry, int width) {
    printf("%-*s  %s", width, entry->name, entry->help);
    if (entry->aliases) printf(" [%s]", entry->aliases);
    if (entry->snns_name) printf(" [%s]", entry->snns_name);
    putchar('\n');
    if (table == PLX_DEVICES) print_probe(entry->name, width);
    for (size_t p = 0; p < entry->n_parameters; p++) {
        const plx_parameter *parameter = &entry->parameters[p];
        char setting[64];
        format_setting(setting, sizeof setting, entry,
                       (plx_setting){parameter->name, parameter->fallback}, '=');
        printf("    %-20s %s", setting, parameter->help);
        if (entry->words && entry->words[p]) printf(": %s", entry->words[p]);
        putchar('\n');
    }
}

static void print_table(plx_table table) {
    const plx_entry *entry;
    int width = 0;
    for (size_t i = 0; (entry = plx_catalog_entry(table, i)); i++)
        if (text_width(entry->name) > width) width = text_width(entry->name);
    for (size_t i = 0; (entry = plx_catalog_entry(table, i)); i++) print_entry(table, entry, width);
}

/* The row of that name in the first of the subject's tables that has one. */
static int describe(const struct listing *first, const char *name) {
    plx_error err;
    size_t index;
    for (const struct listing *l = first; l->subject && !strcmp(l->subject, first->subject); l++) {
        if (plx_catalog_find(l->table, name, &index, l == first ? &err : NULL) != PLX_OK) continue;
        const plx_entry *entry = plx_catalog_entry(l->table, index);
        print_entry(l->table, entry, 0);
        if (entry->details) printf("\n%s\n", entry->details);
        return EXIT_DONE;
    }
    return exit_status(err.status, &err);
}

#define SUBJECTS                                                                                   \
    "models|optimizers|losses|schedules|gradients|settings|pruning|functions|devices|rules"

int list_main(int argc, char **argv) {
    verb_spec verb = {
        .operands = SUBJECTS " [NAME]",
        .n_operands = 2,
        .summary = "Shows what can be named, with each parameter and its default; auto is chosen\n"
                   "from the data. With NAME, it describes that one in full. The names in\n"
                   "brackets are SNNS's or other libraries', and are accepted too. The settings\n"
                   "go with any optimizer, and rules is another name for optimizers.",
        .example = "plexa list optimizers\n  plexa list models som",
        .options = &(option_spec){0}};
    int status, n_shown = 0;
    char **operands = parse_arguments(&verb, argc, argv, &status);
    if (!operands) return status;
    for (const struct listing *listing = listings; listing->subject; listing++) {
        if (strcmp(listing->subject, operands[0]) != 0) continue;
        if (operands[1]) return describe(listing, operands[1]);
        if (n_shown++) putchar('\n');
        if (listing->title) printf("%s:\n", listing->title);
        print_table(listing->table);
    }
    if (!n_shown) complain("list needs %s, not \"%s\"", SUBJECTS, operands[0]);
    return n_shown ? EXIT_DONE : EXIT_WRONG_CALL;
}
