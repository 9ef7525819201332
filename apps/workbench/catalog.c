/* The library's tables, from which the page makes its menus and their help. */
#include "workbench/session.h"

static json_t *describe_entry(const plx_entry *entry) {
    json_t *parameters = json_array();
    for (size_t i = 0; i < entry->n_parameters; i++) {
        const plx_parameter *p = &entry->parameters[i];
        json_array_append_new(parameters,
                              json_pack("{ss so so so ss? ss?}", "name", p->name, "fallback",
                                        json_finite(p->fallback), "least", json_finite(p->least),
                                        "most", json_finite(p->most), "help", p->help, "words",
                                        entry->words ? entry->words[i] : NULL));
    }
    return json_pack("{ss ss? ss? so}", "name", entry->name, "snns_name", entry->snns_name, "help",
                     entry->help, "parameters", parameters);
}

plx_status op_catalog(session *s, call *c) {
    static const char *const keys[] = {[PLX_RULES] = "rules",
                                       [PLX_ACTIVATIONS] = "activations",
                                       [PLX_OUTPUT_FUNCTIONS] = "output-functions",
                                       [PLX_MODEL_KINDS] = "models",
                                       [PLX_DEVICES] = "devices",
                                       [PLX_UPDATES] = "updates"};
    (void)s;
    for (size_t t = 0; t < sizeof keys / sizeof *keys; t++) {
        if (!keys[t]) continue;
        json_t *rows = json_array();
        const plx_entry *entry;
        for (size_t i = 0; (entry = plx_catalog_entry((plx_table)t, i)); i++)
            json_array_append_new(rows, describe_entry(entry));
        put(c->reply, keys[t], rows);
    }
    return PLX_OK;
}
