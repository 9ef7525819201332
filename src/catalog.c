/* The one way into all the library's tables. */
#include "backend/devices.h"
#include "core/error.h"
#include "dynamics/simulation.h"
#include "graph/interpreter.h"
#include "models/model.h"
#include "train/losses.h"
#include "train/pruning/pruner.h"
#include "train/rule.h"
#include "train/schedules.h"
#include "train/settings.h"

static const plx_entry *training_entry(size_t index) {
    return index ? NULL : &plx_training_settings;
}

static const struct {
    plx_entry_fn rows;
    const char *noun;
} tables[] = {[PLX_RULES] = {plx_rule_entry, "optimizer"},
              [PLX_ACTIVATIONS] = {plx_activation_entry, "activation"},
              [PLX_OUTPUT_FUNCTIONS] = {plx_output_entry, "output function"},
              [PLX_SITE_FUNCTIONS] = {plx_site_entry, "site function"},
              [PLX_MODEL_KINDS] = {plx_model_kind_entry, "kind of model"},
              [PLX_DEVICES] = {plx_device_entry, "device"},
              [PLX_UPDATES] = {plx_update_entry, "update order"},
              [PLX_LINK_FUNCTIONS] = {plx_link_function_entry, "link function"},
              [PLX_PRUNING_METHODS] = {plx_pruning_entry, "pruning method"},
              [PLX_LOSSES] = {plx_loss_entry, "loss"},
              [PLX_SCHEDULES] = {plx_schedule_entry, "schedule"},
              [PLX_GRADIENTS] = {plx_gradient_entry, "gradient source"},
              [PLX_TRAINING_SETTINGS] = {training_entry, "group of settings"}};

const plx_entry *plx_catalog_entry(plx_table table, size_t index) {
    return (size_t)table < PLX_COUNT_OF(tables) ? tables[table].rows(index) : NULL;
}

plx_status plx_catalog_find(plx_table table, const char *name, size_t *index, plx_error *err) {
    if ((size_t)table >= PLX_COUNT_OF(tables) || !name)
        return plx_fail(err, PLX_ERR_ARGUMENT, "a search of the catalog needs a table and a name");
    return plx_entry_find(tables[table].rows, tables[table].noun, name, index, err);
}
