/* The one way into all the library's tables. */
#include "backend/devices.h"
#include "dynamics/simulation.h"
#include "graph/interpreter.h"
#include "models/model.h"
#include "train/losses.h"
#include "train/pruning/pruner.h"
#include "train/rule.h"
#include "train/schedules.h"
#include "train/settings.h"

const plx_entry *plx_catalog_entry(plx_table table, size_t index) {
    switch (table) {
    case PLX_RULES: return plx_rule_entry(index);
    case PLX_ACTIVATIONS: return plx_activation_entry(index);
    case PLX_OUTPUT_FUNCTIONS: return plx_output_entry(index);
    case PLX_SITE_FUNCTIONS: return plx_site_entry(index);
    case PLX_MODEL_KINDS: return plx_model_kind_entry(index);
    case PLX_DEVICES: return plx_device_entry(index);
    case PLX_UPDATES: return plx_update_entry(index);
    case PLX_LINK_FUNCTIONS: return plx_link_function_entry(index);
    case PLX_PRUNING_METHODS: return plx_pruning_entry(index);
    case PLX_LOSSES: return plx_loss_entry(index);
    case PLX_SCHEDULES: return plx_schedule_entry(index);
    case PLX_GRADIENTS: return plx_gradient_entry(index);
    case PLX_TRAINING_SETTINGS: return index ? NULL : &plx_training_settings;
    default: return NULL;
    }
}
