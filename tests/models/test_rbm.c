/* Machines that are small enough to enumerate, against their exact distributions. */
#include "models/rbm/rbm.h"
#include "support/models.h"

enum { V = 6, H = 4, N_STATES = 1 << V, ROWS = 400 };
#define SETTINGS(...)                                                                              \
    (plx_setting[]){__VA_ARGS__}, sizeof((plx_setting[]){__VA_ARGS__}) / sizeof(plx_setting)

static float cells[ROWS * V];

/* Two halves of three bits, each mostly all on or all off. */
static plx_data *halves(void) {
    plx_random random = plx_random_start(1, PLX_DRAW_CHECKS, 0);
    plx_data *data;
    for (size_t i = 0, on = 0; i < (size_t)ROWS * V; i++) {
        if (i % 3 == 0) on = plx_random_below(&random, 2);
        cells[i] = (float)(on ^ (plx_random_below(&random, 10) == 0));
    }
    assert_ok(plx_data_create(
        &data, &(plx_data_spec){sizeof(plx_data_spec), ROWS, V, .values = cells}, &err));
    return data;
}

static plx_model *make(const plx_data *data, const size_t *hidden, size_t n_hidden,
                       const plx_setting *settings, size_t n_settings) {
    plx_model *model;
    plx_model_options options = {sizeof options,          "rbm",     .hidden = hidden,
                                 .n_hidden = n_hidden,    .seed = 5, .settings = settings,
                                 .n_settings = n_settings};
    assert_ok(plx_model_create(&model, data, &options, &err));
    return model;
}

static void fit(plx_model *model, const plx_data *data, plx_fit_options options) {
    options.struct_size = sizeof options;
    assert_ok(plx_model_fit(model, data, &options, &err));
}

static plx_model *trained(const plx_data *data, const plx_setting *settings, size_t n_settings) {
    plx_model *model = make(data, (size_t[]){H}, 1, settings, n_settings);
    fit(model, data, (plx_fit_options){.epochs = 150, .batch = 20});
    return model;
}

static double weight_of(const plx_model *model, size_t i, size_t j) {
    return *plx_param(&model->net->weights, plx_bundle_address(model->net->bundles, i, j));
}

static double bias_of(const plx_model *model, size_t unit) {
    if (unit < V) return plx_model_find_array(model, "visible")->values.at[unit];
    return *plx_param(&model->net->weights, model->net->units[unit].bias);
}

/* The sum of exp(-E(v, h)) over all h. */
static double mass_of(const plx_model *model, const double *v) {
    double mass = 0;
    for (unsigned h = 0; h < 1 << H; h++) {
        double goodness = 0;
        for (size_t i = 0; i < V; i++) {
            goodness += model->parameters[RBM_VISIBLE] ? -pow(v[i] - bias_of(model, i), 2) / 2
                                                       : bias_of(model, i) * v[i];
            for (size_t j = 0; j < H; j++) goodness += v[i] * weight_of(model, i, j) * (h >> j & 1);
        }
        for (size_t j = 0; j < H; j++) goodness += bias_of(model, V + j) * (h >> j & 1);
        mass += exp(goodness);
    }
    return mass;
}

/* Fills in each state's chance, and gives log Z. */
static double enumerate(const plx_model *model, double chances[N_STATES]) {
    double z = 0, v[V];
    for (unsigned s = 0; s < N_STATES; s++) {
        for (size_t i = 0; i < V; i++) v[i] = s >> i & 1;
        z += chances[s] = mass_of(model, v);
    }
    for (unsigned s = 0; s < N_STATES; s++) chances[s] /= z;
    return log(z);
}

static unsigned state_of(size_t row) {
    unsigned s = 0;
    for (size_t i = 0; i < V; i++) s |= (unsigned)cells[row * V + i] << i;
    return s;
}

static double likelihood_of(const plx_model *model) {
    double chances[N_STATES], sum = 0;
    enumerate(model, chances);
    for (size_t row = 0; row < ROWS; row++) sum += log(chances[state_of(row)]);
    return sum / ROWS;
}

static double score_of(const plx_model *model, const plx_data *data, const char *name) {
    plx_predictor *predictor;
    const plx_scores *scores;
    double value = NAN;
    assert_ok(plx_predictor_create(&predictor, model, NULL, &err));
    assert_ok(plx_predictor_evaluate(predictor, data, &scores, &err));
    for (size_t i = 0; i < scores->n_metrics; i++)
        if (strcmp(scores->metrics[i].name, name) == 0) value = scores->metrics[i].value;
    plx_predictor_destroy(predictor);
    return value;
}

/* Persistent chains leave the last weights to chance, so this is the mean over several seeds. */
static double mean_likelihood(const plx_data *data, const plx_setting *settings, size_t count) {
    enum { N_SEEDS = 6 };
    double sum = 0;
    for (uint64_t seed = 1; seed <= N_SEEDS; seed++) {
        plx_model *model;
        plx_model_options options = {sizeof options,     "rbm",        .hidden = (size_t[]){H},
                                     .n_hidden = 1,      .seed = seed, .settings = settings,
                                     .n_settings = count};
        assert_ok(plx_model_create(&model, data, &options, &err));
        fit(model, data, (plx_fit_options){.epochs = 150, .batch = 20});
        sum += likelihood_of(model);
        plx_model_destroy(model);
    }
    return sum / N_SEEDS;
}

/* Independent bits give 6 ln 1/2 = -4.16, and the source itself -3.15. Persistent chains cannot
 * follow if rate / (1 - momentum) is much above 0.2. */
static void every_form_of_training_raises_the_true_likelihood(void **state) {
    (void)state;
    plx_data *data = halves();
    plx_setting published[] = {{"rate", 0.1}, {"chains", 0}, {"statistics", 1}, {"biases", 0}};
    assert_true(mean_likelihood(data, SETTINGS({"rate", 0.1})) > -3.5);
    assert_true(mean_likelihood(data, SETTINGS({"rate", 0.1}, {"chains", 0}, {"steps", 3})) > -3.2);
    assert_true(mean_likelihood(data, SETTINGS({"rate", 0.02}, {"sigmoid", 2}, {"momentum", 0.8})) >
                -3.5);
    assert_true(mean_likelihood(data, published, PLX_COUNT_OF(published)) > -3.7);
    plx_model *model = trained(data, published, PLX_COUNT_OF(published));
    for (size_t unit = 0; unit < V + H; unit++) assert_true(bias_of(model, unit) == 0);
    plx_model_destroy(model);
    plx_data_destroy(data);
}

/* Only the states that agree with `clamped` in the bits of `mask` can come. */
static double chi_square(const plx_model *model, const plx_data *clamps, unsigned mask,
                         unsigned clamped) {
    enum { COUNT = 30000 };
    static double rows[COUNT * V];
    double chances[N_STATES], seen[N_STATES] = {0}, possible = 0, sum = 0;
    plx_sample_options options = {sizeof options, .steps = 200, .seed = 3, .clamps = clamps};
    assert_ok(plx_rbm_sample(model, &options, COUNT, rows, &err));
    enumerate(model, chances);
    for (size_t row = 0; row < COUNT; row++) {
        unsigned s = 0;
        for (size_t i = 0; i < V; i++) s |= (unsigned)rows[row * V + i] << i;
        assert_int_equal(s & mask, clamped);
        seen[s]++;
    }
    for (unsigned s = 0; s < N_STATES; s++) possible += (s & mask) == clamped ? chances[s] : 0;
    for (unsigned s = 0; s < N_STATES; s++)
        if ((s & mask) == clamped)
            sum +=
                pow(seen[s] - COUNT * chances[s] / possible, 2) / (COUNT * chances[s] / possible);
    return sum;
}

/* The limits are the 0.999 quantiles for 63 and 15 degrees of freedom. */
static void samples_pass_a_chi_square_test(void **state) {
    (void)state;
    plx_data *data = halves(), *gaps;
    plx_model *model = trained(data, SETTINGS({"rate", 0.1}));
    float row[V] = {1, NAN, NAN, 0, NAN, NAN};
    assert_ok(
        plx_data_create(&gaps, &(plx_data_spec){sizeof(plx_data_spec), 1, V, .values = row}, &err));
    assert_true(chi_square(model, NULL, 0, 0) < 103.4);
    assert_true(chi_square(model, gaps, 9, 1) < 37.7);
    plx_model_destroy(model), plx_data_destroy(data), plx_data_destroy(gaps);
}

static void likelihoods_match_the_enumeration(void **state) {
    (void)state;
    plx_data *data = halves();
    plx_model *model = trained(data, SETTINGS({"rate", 0.1}, {"levels", 500}, {"runs", 300}));
    double chances[N_STATES], log_z = enumerate(model, chances), pseudo = 0;
    for (size_t row = 0; row < ROWS; row++)
        for (unsigned i = 0, s = state_of(row); i < V; i++)
            pseudo += log(chances[s] / (chances[s] + chances[s ^ 1 << i])) / ROWS;
    double error = score_of(model, data, "log_z_error");
    assert_true(error < 0.02 && fabs(score_of(model, data, "log_z") - log_z) < 4 * error);
    assert_true(fabs(score_of(model, data, "log_likelihood") - likelihood_of(model)) < 4 * error);
    assert_near(score_of(model, data, "pseudo_likelihood"), pseudo, 1e-6);
    plx_model_destroy(model), plx_data_destroy(data);
}

/* Z is a sum of Gaussian integrals, one for each h. */
static void gaussian_units_learn_and_anneal_to_their_true_z(void **state) {
    (void)state;
    plx_data *data = halves();
    plx_model *model = trained(data, SETTINGS({"visible", 1}, {"rate", 0.01}, {"levels", 1000}));
    double z = 0, likelihood = 0, v[V];
    for (unsigned h = 0; h < 1 << H; h++) {
        double goodness = V * log(2 * M_PI) / 2;
        for (size_t i = 0; i < V; i++) {
            double pull = 0;
            for (size_t j = 0; j < H; j++) pull += weight_of(model, i, j) * (h >> j & 1);
            goodness += pull * (bias_of(model, i) + pull / 2);
        }
        for (size_t j = 0; j < H; j++) goodness += bias_of(model, V + j) * (h >> j & 1);
        z += exp(goodness);
    }
    for (size_t row = 0; row < ROWS; row++) {
        for (size_t i = 0; i < V; i++)
            v[i] = (cells[row * V + i] - model->pipeline->features[i].center) *
                   model->pipeline->features[i].scale;
        likelihood += log(mass_of(model, v) / z) / ROWS;
    }
    assert_true(likelihood > -V * (log(2 * M_PI) + 1) / 2 + 0.3); /* that of independent normals */
    assert_true(fabs(score_of(model, data, "log_likelihood") - likelihood) < 0.05);
    plx_model_destroy(model), plx_data_destroy(data);
}

static bool stop_after_three(void *context, const plx_progress *progress) {
    (void)context;
    return progress->epoch != 3;
}

static void threads_and_a_resume_change_no_byte_of_a_stack(void **state) {
    (void)state;
    plx_data *data = halves();
    for (int side = 0; side < 2; side++) {
        plx_model *model = make(data, (size_t[]){300, 130}, 2, NULL, 0);
        fit(model, data,
            (plx_fit_options){.epochs = 5,
                              .batch = 48,
                              .threads = side ? 3 : 1,
                              .progress = side ? stop_after_three : NULL});
        if (side) fit(model = save_and_load(model, "half.plx"), data, (plx_fit_options){0});
        plx_model_destroy(save_and_load(model, side ? "resumed.plx" : "whole.plx"));
    }
    assert_true(files_are_equal("whole.plx", "resumed.plx"));
    plx_data_destroy(data);
}

static void an_edited_net_is_refused(void **state) {
    (void)state;
    plx_data *data = halves();
    plx_model *model = make(data, (size_t[]){H}, 1, NULL, 0);
    double row[V];
    assert_fails(plx_rbm_sample(model, NULL, 1, row, &err), PLX_ERR_ARGUMENT, "not been trained");
    fit(model, data, (plx_fit_options){.epochs = 1});
    assert_ok(plx_net_remove_unit(model->net, V + 1, &err));
    assert_fails(plx_rbm_sample(model, NULL, 1, row, &err), PLX_ERR_ARGUMENT, "fully linked");
    plx_model_destroy(model), plx_data_destroy(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_of_training_raises_the_true_likelihood),
        cmocka_unit_test(samples_pass_a_chi_square_test),
        cmocka_unit_test(likelihoods_match_the_enumeration),
        cmocka_unit_test(gaussian_units_learn_and_anneal_to_their_true_z),
        cmocka_unit_test(threads_and_a_resume_change_no_byte_of_a_stack),
        cmocka_unit_test(an_edited_net_is_refused)};
    return cmocka_run_group_tests(tests, enter_model_folder, leave_model_folder);
}
