/* A model that forecasts numbers, as C: what models/series/framing.c does around the net. */
#include "formats/c/source.h"
#include "models/series/series.h"

/* The memory has the net's own, the count of rows, the rows ahead, and then the history. A row
 * ahead has a flag that says it was given, and its known inputs. */
static const char history[] =
    "\nstatic double plx_effect(long t, const double *row) {\n"
    "    double sum = 0;\n"
    "    for (long c = 0; c < plx_n_future; c++)\n"
    "        sum += (double)plx_effects[t * plx_n_future + c] * row[2 * plx_n_targets + c];\n"
    "    return sum;\n"
    "}\n\n"
    "/* A row has each target's adjusted value, each one's least so far, and the other columns. "
    "*/\n"
    "static int plx_push(const float *units, double *row, long count) {\n"
    "    const double *before = row - plx_row_size;\n"
    "    for (long t = 0; !count && t < plx_n_targets; t++)\n"
    "        if (units[plx_units[2 * t + 1]] != 0) return 0;\n"
    "    for (long i = 2 * plx_n_targets, u = i; i < plx_row_size; i++, u += 2)\n"
    "        row[i] = count && units[plx_units[u + 1]] != 0 ? before[i] : "
    "(double)units[plx_units[u]];\n"
    "    for (long t = 0; t < plx_n_targets; t++) {\n"
    "        double x = (double)units[plx_units[2 * t]] + plx_targets[t].center;\n"
    "        double knee = plx_targets[t].knee, least = before[plx_n_targets + t];\n"
    "        int is_missing = units[plx_units[2 * t + 1]] != 0;\n"
    "        row[plx_n_targets + t] = count && (is_missing || least < x) ? least : x;\n"
    "        if (knee > 0) x = copysign(log(fabs(x / knee) + hypot(x / knee, 1)), x);\n"
    "        row[t] = !is_missing ? x - plx_effect(t, row)\n"
    "                             : row[t - (count < plx_season ? 1 : plx_season) * "
    "plx_row_size];\n"
    "    }\n"
    "    return 1;\n"
    "}\n\n"
    "/* One cell of each row as (x - level) / scale. Before the start, the first season repeats. "
    "*/\n"
    "static double plx_standardise(const double *cells, long count, long n_level, float *z, double "
    "*level) {\n"
    "    double x[plx_lookback], mean = 0, scale = 0;\n"
    "    for (long i = plx_lookback; i--;)\n"
    "        x[i] = i >= plx_lookback - count ? cells[i * plx_row_size]\n"
    "               : x[i + plx_season < plx_lookback ? i + plx_season : plx_lookback - 1];\n"
    "    for (long i = plx_lookback - n_level; i < plx_lookback; i++) mean += x[i];\n"
    "    *level = mean /= (double)n_level;\n"
    "    for (long i = 0; i < plx_lookback; i++) scale += fabs(x[i] - mean);\n"
    "    scale = scale / plx_lookback + 1e-6 * fabs(mean) + 1e-30;\n"
    "    for (long i = 0; i < plx_lookback; i++) z[i] = (float)((x[i] - mean) / scale);\n"
    "    return scale;\n"
    "}\n";

static const char step_inputs[] =
    "\nstatic float *plx_put_target(const float *z, long count, float *inputs) {\n"
    "    const float *last = z + plx_lookback - 1, *year_ago = last - plx_season;\n"
    "    float mean = 0;\n"
    "    for (long i = 0; i < plx_lookback; i++) mean += z[i];\n"
    "    *inputs++ = *last - last[-1];\n"
    "    *inputs++ = *last - mean / plx_lookback;\n"
    "    *inputs++ = *last - *year_ago;\n"
    "    *inputs++ = year_ago[1] - *year_ago;\n"
    "    (void)count;\n"
    "    return inputs;\n"
    "}\n\n"
    "static void plx_put_columns(const double *last, long count, long n_ahead, float *inputs) {\n"
    "    for (long c = 0; c < plx_n_columns; c++) inputs[c] = (float)last[2 * plx_n_targets + c];\n"
    "    (void)count, (void)n_ahead;\n"
    "}\n";

static const char window_inputs[] =
    "\nstatic float *plx_put_target(const float *z, long count, float *inputs) {\n"
    "    long lag = plx_season == 1 || count < plx_season + 4 ? 0 : plx_season;\n"
    "    float sum = 0;\n"
    "    for (long i = plx_lookback - count + lag + 1; i < plx_lookback; i++)\n"
    "        sum += fabsf(z[i] - z[i - 1] - (lag ? z[i - lag] - z[i - lag - 1] : 0));\n"
    "    for (long i = 0; i < plx_lookback; i++) *inputs++ = z[i] * (float)(i + 1) / "
    "plx_lookback;\n"
    "    *inputs++ = 3 * ((sum > 1e-3f ? sum / (float)(count - lag - 1) + 0.1f : 0) - 0.6f);\n"
    "    *inputs++ = 4 * (1 - (float)count / plx_lookback);\n"
    "    return inputs;\n"
    "}\n\n"
    "static float plx_squash(double z) { return (float)(z / sqrt(1 + z * z / 9)); }\n\n"
    "static void plx_put_columns(const double *last, long count, long n_ahead, float *inputs) {\n"
    "    for (long c = 0; c < plx_n_columns; c++) {\n"
    "        const double *cell = last + 2 * plx_n_targets + c;\n"
    "        float z[plx_lookback];\n"
    "        double level;\n"
    "        plx_standardise(cell - (plx_lookback - 1) * plx_row_size, count, plx_lookback, z, "
    "&level);\n"
    "        for (long i = plx_lookback - plx_lags; i < plx_lookback; i++)\n"
    "            *inputs++ = plx_squash((double)z[i]);\n"
    "        *inputs++ = plx_squash(level);\n"
    "        for (long h = 1; c < plx_n_future && h <= plx_horizon; h++)\n"
    "            *inputs++ = h <= n_ahead ? plx_squash(cell[h * plx_row_size] - level) : 0;\n"
    "    }\n"
    "    for (long i = 0; i < plx_n_periods; i++) {\n"
    "        double turns = last[plx_row_size - 1] / (double)plx_periods[i];\n"
    "        *inputs++ = (float)sin(6.283185307179586 * (turns - floor(turns)));\n"
    "        *inputs++ = (float)cos(6.283185307179586 * (turns - floor(turns)));\n"
    "    }\n"
    "}\n";

static const char local_step[] =
    "\n/* Puts the known inputs after the last row, and moves the stored ones on by a row. */\n"
    "static long plx_take_ahead(float *ahead, double *last) {\n"
    "    long count = 0;\n"
    "    for (; count < plx_n_ahead && ahead[count * plx_ahead_size] != 0; count++)\n"
    "        for (long c = 0; c < plx_n_future; c++) {\n"
    "            double x = (double)ahead[count * plx_ahead_size + 1 + c];\n"
    "            double *cell = last + (count + 1) * plx_row_size + 2 * plx_n_targets + c;\n"
    "            *cell = x == x ? x : cell[-plx_row_size];\n"
    "        }\n"
    "    for (long i = plx_ahead_size; i < (plx_n_ahead + 1) * plx_ahead_size && plx_n_ahead; "
    "i++)\n"
    "        ahead[i - plx_ahead_size] = i < plx_n_ahead * plx_ahead_size ? ahead[i] : 0;\n"
    "    return count;\n"
    "}\n\n"
    "static void plx_step(float *memory, int has_started, const float *units, float *outputs) {\n"
    "    double rows[(plx_lookback + plx_n_ahead) * plx_row_size], scales[plx_n_targets];\n"
    "    double *last = rows + (plx_lookback - 1) * plx_row_size, "
    "bases[plx_n_targets][plx_horizon];\n"
    "    float inputs[plx_width], *next = inputs, z[plx_lookback];\n"
    "    const size_t kept = (plx_lookback - 1) * plx_row_size * sizeof(double);\n"
    "    if (!has_started) memset(memory, 0, plx_memory * sizeof(float));\n"
    "    memcpy(rows, memory + plx_history_at, kept);\n"
    "    long count = (long)memory[plx_count_at];\n"
    "    int has_row = plx_push(units, last, count);\n"
    "    if (!has_row) memset(last, 0, plx_row_size * sizeof(double));\n"
    "    long n_ahead = plx_take_ahead(memory + plx_count_at + 1, last);\n"
    "    for (long k = 0; !has_row && k < plx_n_targets * plx_horizon; k++) outputs[k] = NAN;\n"
    "    if (!has_row) return;\n"
    "    memcpy(memory + plx_history_at, rows + plx_row_size, kept);\n"
    "    memory[plx_count_at] = (float)(count += count < plx_lookback);\n"
    "    for (long t = 0; t < plx_n_targets; t++) {\n"
    "        double level, scale = scales[t] = plx_standardise(rows + t, count, plx_season, z, "
    "&level);\n"
    "        for (long h = 0; h < plx_horizon; h++) {\n"
    "            float sum = 0;\n"
    "            for (long i = 0; i < plx_lookback; i++)\n"
    "                sum += z[i] * plx_baseline[(t * plx_lookback + i) * plx_horizon + h];\n"
    "            bases[t][h] = level + scale * (double)sum;\n"
    "            if (plx_n_ahead > h)\n"
    "                bases[t][h] += h < n_ahead ? plx_effect(t, last + (h + 1) * plx_row_size) : "
    "(double)NAN;\n"
    "        }\n"
    "        next = plx_put_target(z, count, next);\n"
    "        *next++ = (float)(6 * scale / (scale + (plx_targets[t].knee > 0 ? 0.25 : "
    "fabs(level))));\n"
    "    }\n"
    "    plx_put_columns(last, count, n_ahead, next);\n"
    "    plx_advance(memory, count > 1, inputs, outputs);\n"
    "    for (long k = 0; k < plx_n_targets * plx_horizon; k++) {\n"
    "        long t = k % plx_n_targets;\n"
    "        double y = bases[t][k / plx_n_targets] + scales[t] * plx_trust * (double)outputs[k];\n"
    "        if (plx_targets[t].knee > 0) y = plx_targets[t].knee * sinh(y);\n"
    "        if (plx_targets[t].has_floor && last[plx_n_targets + t] >= 0 && y < 0) y = 0;\n"
    "        outputs[k] = (float)((y - plx_targets[t].center) * plx_targets[t].scale);\n"
    "    }\n"
    "}\n";

static const char whole_window[] =
    "\n#define plx_advance(memory, has_started, inputs, outputs) plx_run(inputs, outputs)\n";

static size_t count_ahead(const plx_framing *framing) {
    return framing->n_future ? framing->horizon : 0;
}

static plx_c_scaling scaling(const plx_model *model, size_t answer) {
    const plx_pipeline *pipeline = model->pipeline;
    plx_framing framing = plx_framing_of(model);
    size_t t = answer % framing.n_targets;
    const plx_field *centred =
        framing.lookback ? &pipeline->features[framing.features[t]] : &pipeline->targets[t];
    return (plx_c_scaling){centred->center, pipeline->targets[t].scale};
}

static plx_status open_forecast(plx_c_export *self, plx_error *err) {
    plx_framing framing = plx_framing_of(self->model);
    PLX_TRY(plx_c_net_form.open(self, err));
    if (!framing.lookback) return PLX_OK;
    size_t n_history = 2 * framing.lookback * framing.row_size, n_ahead = count_ahead(&framing);
    self->memory += 1 + n_ahead * (framing.n_future + 1) + n_history;
    self->n_scratch +=
        n_history + 2 * n_ahead * framing.row_size + 3 * framing.lookback + 2 * self->n_answers;
    return PLX_OK;
}

static void write_sizes(FILE *out, const plx_c_export *self, const plx_framing *framing) {
    size_t own = plx_c_memory_size(self->model, self->net), n_ahead = count_ahead(framing);
    const struct {
        const char *name;
        size_t value;
    } sizes[] = {{"n_targets", framing->n_targets},
                 {"n_columns", framing->n_columns},
                 {"n_future", framing->n_future},
                 {"n_periods", framing->n_periods},
                 {"row_size", framing->row_size},
                 {"lookback", framing->lookback},
                 {"horizon", framing->horizon},
                 {"season", framing->season},
                 {"lags", framing->lags},
                 {"width", plx_framing_width(framing)},
                 {"n_ahead", n_ahead},
                 {"ahead_size", framing->n_future + 1},
                 {"count_at", own},
                 {"history_at", own + 1 + n_ahead * (framing->n_future + 1)},
                 {"memory", self->memory}};
    fputs("\n#include <string.h>\n\n", out);
    for (size_t i = 0; i < PLX_COUNT_OF(sizes); i++)
        fprintf(out, "#define plx_%s %zuL\n", sizes[i].name, sizes[i].value);
    fprintf(out, "#define plx_trust %s\n", plx_c_double(framing->trust).text);
}

static void write_tables(FILE *out, const plx_model *model, const plx_framing *framing) {
    size_t n_targets = framing->n_targets;
    plx_c_write_floats(out, "baseline", framing->baseline,
                       n_targets * framing->lookback * framing->horizon);
    plx_c_write_floats(out, "effects", framing->effects, n_targets * framing->n_future);
    if (framing->lags) plx_c_write_floats(out, "periods", framing->periods, framing->n_periods);
    plx_c_list list = plx_c_indices_open(out, "units", framing->pipeline->n_inputs);
    for (size_t i = 0; i < framing->row_size - n_targets; i++) {
        plx_c_add_index(&list, framing->units[i].value);
        plx_c_add_index(&list, framing->units[i].flag);
    }
    plx_c_list_close(&list);
    list = plx_c_list_open(out, "static const struct {\n    double center, scale, knee;\n"
                                "    int has_floor;\n} plx_targets[]");
    for (size_t t = 0; t < n_targets; t++)
        fprintf(plx_c_item(&list), "{%s, %s, %s, %d}", plx_c_double(scaling(model, t).center).text,
                plx_c_double(scaling(model, t).scale).text, plx_c_double(framing->knees[t]).text,
                framing->floors[t] != 0);
    plx_c_list_close(&list);
}

/* The floor lies a rounding error above 0, so that no answer falls below. */
static void write_global_step(FILE *out, const plx_c_export *self, const plx_framing *framing) {
    fputs("\nstatic void plx_step(float *memory, int has_started, const float *inputs, float "
          "*outputs) {\n    plx_advance(memory, has_started, inputs, outputs);\n",
          out);
    for (size_t t = 0; t < framing->n_targets; t++) {
        double zero = -scaling(self->model, t).center * scaling(self->model, t).scale;
        plx_c_literal least = plx_c_float((float)(zero + 3e-7 * fabs(zero)));
        if (framing->floors[t])
            fprintf(out,
                    "    for (long k = %zu; k < %zu; k += %zu)\n"
                    "        if (outputs[k] < %s) outputs[k] = %s;\n",
                    t, self->n_answers, framing->n_targets, least.text, least.text);
    }
    fputs("}\n", out);
}

static void write_run(FILE *out, const plx_c_export *self) {
    plx_framing framing = plx_framing_of(self->model);
    plx_c_write_net(out, self->net, "run");
    if (framing.lags)
        fputs(whole_window, out);
    else
        plx_c_write_step(out, self->model, "advance", plx_c_memory_size(self->model, self->net));
    if (!framing.lookback) {
        write_global_step(out, self, &framing);
        return;
    }
    write_sizes(out, self, &framing);
    write_tables(out, self->model, &framing);
    fprintf(out, "%s%s%s", history, framing.lags ? window_inputs : step_inputs, local_step);
}

static bool forecasts(const plx_model *model) {
    return model->kind->serial && plx_forecasts_numbers(model) && plx_framing_of(model).floors;
}

const plx_c_form plx_c_forecast_form = {
    .suits = forecasts, .open = open_forecast, .write_run = write_run, .scaling = scaling};

static void declare_plan(FILE *out, const plx_c_export *self) {
    const char *name = self->name;
    plx_c_float_entries.declare(out, self);
    fprintf(
        out,
        "\n/* Gives the inputs known in advance, in a row that is read for nothing else. `ahead` "
        "counts\n * from 1 to %zu after the row of the next step. They are kept, so later steps "
        "need only the\n * farthest. A forecast is NaN unless all rows up to its own were given. "
        "*/\n"
        "void %s_plan(%s_state *state, int ahead, const double *numbers, const char *const "
        "*texts);\nvoid %s_planf(%s_state *state, int ahead, const float *row);\n",
        plx_horizon(self->model), name, name, name, name);
}

static void define_plan(FILE *out, const plx_c_export *self) {
    const char *name = self->name;
    plx_c_float_entries.define(out, self);
    fprintf(out,
            "\nstatic void plx_plan(%s_state *state, int ahead, const float *units) {\n"
            "    if (ahead < 1 || ahead > plx_n_ahead) return;\n"
            "    if (!state->has_started) memset(state->memory, 0, sizeof state->memory);\n"
            "    float *row = state->memory + plx_count_at + 1 + (ahead - 1) * plx_ahead_size;\n"
            "    state->has_started = 1;\n    *row++ = 1;\n"
            "    for (long u = 2 * plx_n_targets; u < 2 * (plx_n_targets + plx_n_future); u += 2)\n"
            "        *row++ = units[plx_units[u + 1]] != 0 ? NAN : units[plx_units[u]];\n}\n\n"
            "void %s_planf(%s_state *state, int ahead, const float *row) {\n"
            "    float units[%s_INPUTS];\n    plx_encodef(row, units);\n"
            "    plx_plan(state, ahead, units);\n}\n\n#ifndef PLEXA_FLOAT_ONLY\n"
            "void %s_plan(%s_state *state, int ahead, const double *numbers, const char *const "
            "*texts) {\n    float units[%s_INPUTS];\n    plx_encode(numbers, texts, units);\n"
            "    plx_plan(state, ahead, units);\n}\n#endif\n",
            name, name, name, name, name, name, name);
}

static bool reads_ahead(const plx_model *model) {
    return forecasts(model) && plx_framing_of(model).n_future;
}

static const plx_c_entries plan_entries = {.declare = declare_plan,
                                           .define = define_plan,
                                           .sketch = plx_c_write_float_sketch,
                                           .needs_libm = true};

const plx_c_form plx_c_planned_form = {.suits = reads_ahead,
                                       .open = open_forecast,
                                       .entries = &plan_entries,
                                       .write_run = write_run,
                                       .scaling = scaling};
