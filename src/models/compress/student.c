/* A student is one member of a tabular model, with ReLUs and without dropout. It embeds only the
 * columns on which the teacher is roughest, since each embedding costs three tables. */
#include "models/compress/compress.h"
#include "models/objective.h"
#include "models/tabular/tabular.h"
#include "train/schedules.h"

enum { BATCH = 256, ROWS_SEEN = 1500000, MAX_EPOCHS = 40 };
enum { MIN_WIDTH = 4, MAX_WIDTH = 256, EMBEDDING_BYTES = 3 * PLX_LEVELS };

/* The design, and the pipeline as it is to see it. */
typedef struct blueprint {
    plx_design design;
    plx_pipeline view;
    plx_net *net;
    plx_team team;
} blueprint;

static plx_status open_blueprint(blueprint *b, const plx_student *student,
                                 const plx_lessons *lessons, plx_error *err) {
    const plx_pipeline *pipeline = lessons->teacher->pipeline;
    *b = (blueprint){.design = {.hidden = {student->width, student->width},
                                .n_hidden = 2,
                                .activation = "relu",
                                .loss = lessons->loss,
                                .batch = BATCH},
                     .view = *pipeline};
    b->design.p[TABULAR_MEMBERS] = 1;
    b->design.p[TABULAR_FREQUENCY] = student->n_embedded > 0;
    b->design.p[TABULAR_EMBEDDING_RATE] = 1;
    b->view.projection = NULL;
    b->view.n_inputs = pipeline->n_encoded;
    plx_field *fields = b->view.features = plx_calloc(pipeline->n_features, sizeof *fields);
    if (!fields) return plx_fail_memory(err);
    for (size_t c = 0; c < pipeline->n_features; c++) {
        fields[c] = pipeline->features[c];
        fields[c].is_squashed = true; /* and without a rank, so it is not embedded */
        fields[c].has_rank = false;
    }
    for (size_t i = 0; i < student->n_embedded; i++) fields[lessons->ranking[i]].has_rank = true;
    return plx_member_net(&b->net, &b->design, &b->view, err);
}

static void close_blueprint(blueprint *b) {
    plx_team_close(&b->team);
    plx_net_destroy(b->net);
    free(b->view.features);
}

static plx_status measure(const plx_student *student, const plx_lessons *lessons, size_t *flash,
                          plx_error *err) {
    const plx_pipeline *pipeline = lessons->teacher->pipeline;
    plx_footprint footprint = {0};
    plx_lowered lowered = {0};
    blueprint b;
    plx_status status = open_blueprint(&b, student, lessons, err);
    if (status == PLX_OK) status = plx_net_randomize(b.net, 1, 3, err);
    if (status == PLX_OK)
        status = lessons->front ? plx_lower(&lowered, b.net, NULL, lessons->front, err)
                                : plx_float_footprint(&footprint, b.net, pipeline, err);
    if (status == PLX_OK && lessons->front)
        footprint = plx_lowered_footprint(&lowered, lessons->front, pipeline);
    *flash = footprint.flash;
    plx_arena_free(&lowered.owned);
    close_blueprint(&b);
    return status;
}

plx_status plx_student_plan(plx_student *student, size_t *flash, const plx_lessons *lessons,
                            size_t budget, plx_error *err) {
    *student = (plx_student){.width = MIN_WIDTH};
    PLX_TRY(measure(student, lessons, flash, err));
    if (*flash > budget) return PLX_OK;
    size_t room = (budget - *flash) / 5;
    for (; lessons->front && student->n_embedded < lessons->n_ranked; student->n_embedded++) {
        unsigned cycles =
            lessons->teacher->pipeline->features[lessons->ranking[student->n_embedded]].cycles;
        size_t cost = EMBEDDING_BYTES * (1 + plx_count_cycles(cycles));
        if (cost > room) break;
        room -= cost;
    }
    for (size_t step = MAX_WIDTH / 2; step >= PLX_BLOCK; step /= 2) {
        plx_student wider = {.width = student->width + step, .n_embedded = student->n_embedded};
        PLX_TRY(measure(&wider, lessons, flash, err));
        if (*flash <= budget) *student = wider;
    }
    return measure(student, lessons, flash, err);
}

static plx_status start(plx_members *members, blueprint *b, const plx_lessons *lessons,
                        plx_unit_group_settings *groups, plx_member_rows rows, plx_error *err) {
    double epochs = (double)b->design.epochs;
    const plx_setting settings[] = {{"rate", 0.01},
                                    {"beta2", 0.95},
                                    {"decay", 0.02},
                                    {"schedule", PLX_SCHEDULE_cosine},
                                    {"schedule-epochs", epochs},
                                    {"warmup", epochs / 20}};
    plx_trainer_options options = {.struct_size = sizeof options,
                                   .rule = "adamw",
                                   .settings = settings,
                                   .n_settings = PLX_COUNT_OF(settings),
                                   .batch = b->design.batch,
                                   .loss = lessons->loss,
                                   .seed = lessons->options->seed,
                                   .device = "cpu"};
    plx_team_options on = {.threads = lessons->options->threads,
                           .device = options.device,
                           .work = {1, plx_net_link_count(b->net), options.batch, rows.n_training}};
    PLX_TRY(plx_team_open(&b->team, &on, err));
    PLX_TRY(plx_members_open(members, b->net, 1, &b->team, NULL, err));
    plx_list_groups(groups, &b->design, &b->view);
    plx_draw_member(&members->at->net, &b->design, &b->view, lessons->constant, options.seed);
    return plx_member_start(members, 0, &options, (plx_unit_groups){groups, TABULAR_GROUPS},
                            lessons->set, rows, err);
}

static plx_status learn(plx_members *members, uint64_t epochs, const plx_compress_options *options,
                        plx_error *err) {
    const plx_member *member = members->at;
    plx_progress progress = {
        .last_epoch = epochs, .count = member->training.rows.count, .best_loss = NAN};
    while (progress.epoch < epochs) {
        double share;
        PLX_TRY(plx_members_learn(members, &share, err));
        progress.epoch += share == 1;
        progress.position = share == 1 ? 0 : (uint64_t)(share * (double)progress.count);
        progress.learned = progress.epoch * progress.count + progress.position;
        progress.loss = member->loss;
        progress.validation_loss = member->held_out_loss;
        if (options->progress && !options->progress(options->context, &progress))
            return plx_fail(err, PLX_ERR_LIMIT, "the progress callback stopped the compression");
    }
    return PLX_OK;
}

static plx_status end_with_ramps(plx_net *net, const plx_levels *ramps, plx_error *err) {
    const plx_bundle *last = &net->bundles[net->n_bundles - 1];
    for (size_t t = 0; t < last->n_targets; t++) {
        float *bias = plx_param(&net->weights, net->units[last->targets[t]].bias);
        *bias = ramps[t].zero + ramps[t].step * *bias;
        for (size_t s = 0; s < last->n_sources; s++)
            *plx_param(&net->weights, plx_bundle_address(last, s, t)) *= ramps[t].step;
    }
    return plx_set_outputs(net, "ramp", err);
}

static plx_status train(blueprint *b, plx_members *members, uint32_t *places, double *gap,
                        const plx_lessons *lessons, plx_error *err) {
    plx_unit_group_settings groups[TABULAR_GROUPS] = {0};
    size_t count = plx_patterns_count(lessons->set), n_training = count - lessons->n_held_out;
    for (uint32_t i = 0; i < count; i++) places[i] = i;
    b->design.epochs = plx_min(plx_ceil_div(ROWS_SEEN, n_training), MAX_EPOCHS);
    plx_member_rows rows = {.training = places,
                            .held_out = places + n_training,
                            .n_training = n_training,
                            .n_held_out = lessons->n_held_out};
    PLX_TRY(start(members, b, lessons, groups, rows, err));
    PLX_TRY(learn(members, b->design.epochs, lessons->options, err));
    PLX_TRY(plx_members_gather(members, err));
    *gap = members->at->held_out_loss - lessons->floor;
    for (int part = 0; part < PLX_N_PARTS; part++)
        if (b->net->weights.part[part].count)
            memcpy(b->net->weights.part[part].at, members->at->net.weights.part[part].at,
                   b->net->weights.part[part].count * sizeof(float));
    return PLX_OK;
}

plx_status plx_student_train(plx_student *student, double *gap, const plx_lessons *lessons,
                             plx_error *err) {
    plx_members members = {0};
    uint32_t *places = plx_calloc(plx_patterns_count(lessons->set), sizeof *places);
    if (!places) return plx_fail_memory(err);
    blueprint b;
    plx_status status = open_blueprint(&b, student, lessons, err);
    if (status == PLX_OK) status = train(&b, &members, places, gap, lessons, err);
    plx_members_close(&members);
    free(places);
    if (status == PLX_OK && lessons->loss == PLX_LOSS_SQUARED)
        status = end_with_ramps(b.net, lessons->ramps, err);
    student->net = b.net;
    b.net = NULL;
    close_blueprint(&b);
    return status;
}
