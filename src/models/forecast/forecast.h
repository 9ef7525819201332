/* The kind "forecast": on a series' locally scaled window (series/framing.h), a linear model and
 * some small nets learn what the baseline leaves. The first members are *scouts*, which never see
 * the end of any series. Their backtest there gives the shares of the nets and of the linear model,
 * the scores and the intervals. */
#ifndef PLX_MODELS_FORECAST_FORECAST_H
#define PLX_MODELS_FORECAST_FORECAST_H

#include "models/series/series.h"

enum { FORECAST_MEMBERS = PLX_OWN_PARAMETER, FORECAST_MAX_LAYERS = 8 };

/* net.c */
typedef struct plx_forecast_shape {
    size_t sizes[FORECAST_MAX_LAYERS + 2], n_layers; /* from the inputs to the outputs */
    const char *activation;
} plx_forecast_shape;

/* The members side by side, and direct links for the linear model. Its weights are 0. */
plx_status plx_forecast_net(plx_net **out, const plx_forecast_shape *shape, size_t n_members,
                            plx_error *err);
/* False if the net has been rewired. */
bool plx_forecast_read_shape(plx_forecast_shape *shape, const plx_net *net, size_t n_members);
/* A member is a layered net, whose outputs start at 0. */
void plx_forecast_draw(plx_net *member, uint64_t seed);

typedef struct plx_shares {
    double nets, linear;
} plx_shares;

struct plx_member;
/* `linear` is inputs x outputs. */
void plx_forecast_assemble(plx_net *net, const struct plx_member *members, size_t count,
                           const float *linear, plx_shares shares);

/* linear.c: ridge regression of the targets on the inputs. */
plx_status plx_forecast_linear(const plx_examples *examples, float *weights, plx_error *err);

/* blend.c: the shares that do best on the rows from the cuts on. `scouts` is a net to assemble. */
plx_status plx_forecast_blend(plx_shares *shares, const plx_examples *all, const uint32_t *cuts,
                              plx_net *scouts, const struct plx_member *members, size_t count,
                              const float *linear, plx_error *err);
/* What they are expected to be, for nets that learn from this many windows. */
plx_shares plx_usual_shares(size_t n_examples);

/* fit.c */
plx_status plx_forecast_fit(plx_model *model, const plx_data *data, const plx_fit_options *options,
                            plx_error *err);

#endif
