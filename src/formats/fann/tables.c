#include "formats/fann/fann.h"

/* Code 9 has no formula in FANN, which gives 0 for it. */
static const plx_fann_function functions[] = {{"identity", 1, INFINITY, false},
                                              {"threshold", 1, 0, true},
                                              {"signed-threshold", 1, 0, true},
                                              {"logistic", 2, 10, true},
                                              {"stepwise-logistic", 2, 3, true},
                                              {"tanh", 1, 10, true},
                                              {"stepwise-tanh", 1, 3, true},
                                              {"gaussian", M_SQRT2, 5, true},
                                              {"signed-gaussian", M_SQRT2, 5, true},
                                              {"identity", 0, 0, true},
                                              {"raised-elliott", 1, INFINITY, true},
                                              {"elliott", 1, INFINITY, true},
                                              {"ramp", 1, 1, true},
                                              {"signed-ramp", 1, 1, true},
                                              {"sine", 1, INFINITY, true},
                                              {"cosine", 1, INFINITY, true},
                                              {"raised-sine", 1, INFINITY, true},
                                              {"raised-cosine", 1, INFINITY, true},
                                              {"relu", 1, INFINITY, false},
                                              {"leaky-relu", 1, INFINITY, false}};

const plx_fann_function *plx_fann_function_at(size_t code) {
    return code < PLX_COUNT_OF(functions) ? &functions[code] : NULL;
}

static const plx_fann_setting settings[] = {
    {"learning_rate", "0.7"},
    {"learning_momentum", "0"},
    {"training_algorithm", "2"},
    {"train_error_function", "1"},
    {"train_stop_function", "0"},
    {"cascade_output_change_fraction", "0.01"},
    {"quickprop_decay", "-0.0001"},
    {"quickprop_mu", "1.75"},
    {"rprop_increase_factor", "1.2"},
    {"rprop_decrease_factor", "0.5"},
    {"rprop_delta_min", "0"},
    {"rprop_delta_max", "50"},
    {"rprop_delta_zero", "0.1"},
    {"cascade_output_stagnation_epochs", "12"},
    {"cascade_candidate_change_fraction", "0.01"},
    {"cascade_candidate_stagnation_epochs", "12"},
    {"cascade_max_out_epochs", "150"},
    {"cascade_min_out_epochs", "50"},
    {"cascade_max_cand_epochs", "150"},
    {"cascade_min_cand_epochs", "50"},
    {"cascade_num_candidate_groups", "2"},
    {"bit_fail_limit", "0.35"},
    {"cascade_candidate_limit", "1000"},
    {"cascade_weight_multiplier", "0.4"},
    {"cascade_activation_functions", "3 5 7 8 10 11 14 15 16 17"},
    {"cascade_activation_steepnesses", "0.25 0.5 0.75 1"}};

const plx_fann_setting *plx_fann_setting_at(size_t index) {
    return index < PLX_COUNT_OF(settings) ? &settings[index] : NULL;
}
