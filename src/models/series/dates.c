/* Where a backtest starts, and whether the model has seen its rows. */
#include "data/dates.h"

#include "models/series/series.h"

static plx_status read_since(const plx_calendar *calendar, bool is_dated, const char *since,
                             double *time, plx_error *err) {
    if (is_dated && !calendar->is_plain) {
        const char *fault =
            plx_cell_time(&(plx_notation){0}, calendar->order, calendar->zone, since, NAN, time);
        if (!fault && !isnan(*time)) return PLX_OK;
        return plx_fail(err, PLX_ERR_ARGUMENT, "--since %.60s: %s; write it as 2024-01-31", since,
                        fault ? fault : "it is no date");
    }
    if (plx_decimal_parse_word(since, time) && isfinite(*time)) return PLX_OK;
    return plx_fail(err, PLX_ERR_ARGUMENT, "--since %.60s: there are no dates, so it takes %s",
                    since, is_dated ? "a number" : "the number of a row in each sequence");
}

plx_status plx_find_since(const plx_model *model, const plx_timeline *line, const char *since,
                          uint32_t *cuts, plx_error *err) {
    const plx_sequences *all = &line->all;
    plx_calendar calendar = plx_calendar_of(model->net);
    double time;
    PLX_TRY(read_since(&calendar, all->times, since, &time, err));
    for (size_t s = 0; s < all->count; s++)
        for (cuts[s] = all->starts[s]; cuts[s] < all->starts[s + 1]; cuts[s]++)
            if ((all->times ? all->times[cuts[s]] : cuts[s] - all->starts[s] + 1) >= time) break;
    return PLX_OK;
}

plx_status plx_series_note_end(plx_model *model, const plx_timeline *line, plx_error *err) {
    double last = -INFINITY;
    for (size_t s = 0; line->all.times && s < line->all.count; s++)
        if (line->ends[s] > line->all.starts[s])
            last = fmax(last, line->all.times[line->ends[s] - 1]);
    if (!isfinite(last)) return PLX_OK;
    return plx_net_set_attribute(model->net, "last-time", plx_decimal_format(last).text, err);
}

void plx_tell_if_seen(const plx_model *model, const plx_timeline *line, const uint32_t *cuts,
                      const plx_listener *listener) {
    const char *text = plx_net_attribute(model->net, "last-time");
    plx_calendar calendar = plx_calendar_of(model->net);
    double last;
    if (!line->all.times || !text || !plx_decimal_parse_word(text, &last)) return;
    for (size_t s = 0; s < line->all.count; s++) {
        size_t first = cuts ? cuts[s] : line->all.starts[s];
        if (first >= line->ends[s] || !(line->all.times[first] <= last)) continue;
        plx_tell(listener, PLX_WARNING,
                 "the model was trained on dates up to %s; on rows that it has learned from, its "
                 "forecasts look too good",
                 plx_calendar_spell(&calendar, last, NAN).text);
        return;
    }
}
