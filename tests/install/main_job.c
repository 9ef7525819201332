/* Learns the penguins' species, and fails unless it gets nine in ten of the held-out ones right. */
#include <plexa/plexa.h>
#include <stdio.h>

int main(void) {
    plx_data *data = NULL, *held_out = NULL;
    plx_model *model = NULL;
    plx_predictor *predictor = NULL;
    const plx_scores *scores = NULL;
    plx_model_options options = {.struct_size = sizeof options, .target = "species"};
    plx_error err;

    bool failed = plx_data_open(&data, "penguins.csv", NULL, &err) ||
                  plx_data_open(&held_out, "penguins-held-out.csv", NULL, &err) ||
                  plx_model_create(&model, data, &options, &err) ||
                  plx_model_fit(model, data, NULL, &err) ||
                  plx_predictor_create(&predictor, model, NULL, &err) ||
                  plx_predictor_evaluate(predictor, held_out, &scores, &err);
    double accuracy = failed ? 0 : scores->metrics[0].value;
    if (failed) fprintf(stderr, "%s\n", err.message);
    printf("accuracy %.3f\n", accuracy);

    plx_predictor_destroy(predictor);
    plx_model_destroy(model);
    plx_data_destroy(held_out);
    plx_data_destroy(data);
    return accuracy >= 0.9 ? 0 : 1;
}
