/* How a map learns: after each row, or once an epoch. */
#include "backend/nearest/on_gpu.h"
#include "models/prototypes/kinds/som.h"
#include "runtime/cluster.h"

enum { LONG_BLOCK = 40, SHORT_BLOCK = 8, NARROW = 32 };

bool plx_grid_touches(plx_grid g, size_t a, size_t b) {
    float dx = plx_grid_across(g, (uint32_t)a, b % g.width, b / g.width),
          dy = plx_grid_down(g, (uint32_t)a, b / g.width);
    return dx * dx + dy * dy < 2.1f;
}

/* rate exp(-d^2 / 2 radius^2) for each unit. It is a product of one factor a row and one a column,
 * and the first row or two hold the columns' factors meanwhile. */
static void spread(plx_grid g, size_t winner, float rate, float radius, float *shares) {
    float factor = -0.5f / (radius * radius);
    size_t period = g.is_hexagonal && g.height > 1 ? 2 : 1;
    for (size_t row = 0; row < period; row++)
        for (size_t column = 0; column < g.width; column++) {
            float dx = plx_grid_across(g, (uint32_t)winner, column, row);
            shares[row * g.width + column] = expf(factor * dx * dx);
        }
    for (size_t row = g.height; row--;) {
        float dy = plx_grid_down(g, (uint32_t)winner, row), of_row = rate * expf(factor * dy * dy);
        const float *columns = shares + (row < period ? row : row % period) * g.width;
        for (size_t column = 0; column < g.width; column++)
            shares[row * g.width + column] = of_row * columns[column];
    }
}

/* From the parameter to the final value that follows it, as 1 / (a + b t). */
static float decayed(const double *p, int index, double progress) {
    return p[index] > 0
               ? (float)(p[index] / (1 + (p[index] / p[index + 1] - 1) * fmin(progress, 1)))
               : 0;
}

static double progress_at(const plx_work *w, size_t place) {
    return ((double)w->model->checkpoint.epoch + (double)place / (double)w->samples.count) /
           w->p[SOM_SPAN];
}

static void spread_at(const plx_work *w, size_t place, size_t winner, float *shares) {
    double progress = progress_at(w, place);
    spread(plx_grid_of(w->p), winner, decayed(w->p, SOM_RATE, progress),
           decayed(w->p, SOM_RADIUS, progress), shares);
}

/* Learning after each row, exactly, but as two matrix products a block. The first gives the rows'
 * distances from the units as they were. Each step then corrects those of the later rows, and the
 * second product makes all the moves at once: w = w0 prod(1 - g) + sum of x_s g_s prod_t>s(1 -
 * g_t). */
static double learn_block(plx_work *w, size_t first, const float *rows, size_t count, float *room) {
    plx_codebook *book = &w->contest.layers.book;
    const plx_nearest_kernels *kernels = book->kernels;
    size_t stride = plx_padded(book->count), width = book->width;
    float *distances = room, *shares = room + LONG_BLOCK * stride, *keep = w->contest.more;
    double loss = 0;
    plx_codebook_compare(book, PLX_DISTANCE, rows, count, distances, w->pool);
    for (size_t s = 0; s < count; s++) {
        float *own = distances + s * stride;
        for (size_t j = book->count; j < stride; j++) own[j] = NAN;
        size_t winner = kernels->least(own, stride);
        loss += sqrtf(fmaxf(own[winner], 0));
        spread_at(w, first + s, winner, shares + s * stride);
        for (size_t t = s + 1; t < count; t++)
            kernels->follow(distances + t * stride, shares + s * stride, own,
                            kernels->pair[PLX_DISTANCE](rows + s * width, rows + t * width, width),
                            stride);
    }
    for (size_t j = 0; j < stride; j++) keep[j] = 1;
    for (size_t s = count; s--;)
        for (size_t j = 0; j < stride; j++) keep[j] -= shares[s * stride + j] *= keep[j];
    plx_codebook_blend(book, keep, rows, count, shares, w->pool);
    return loss;
}

/* A row with gaps neither counts nor moves those columns. */
static double learn_around_missing(plx_work *w, size_t place, const float *x,
                                   float *restrict shares) {
    plx_codebook *book = &w->contest.layers.book;
    size_t winner = plx_codebook_rank(book, PLX_DISTANCE, x, w->contest.table);
    spread_at(w, place, winner, shares);
    for (size_t first = 0; first < book->count; first += PLX_PANEL) {
        float *restrict cells = plx_codebook_cell(book, first, 0);
        for (size_t i = 0; i < book->width; i++, cells += PLX_PANEL)
            if (!isnan(x[i]))
                for (size_t j = 0; j < PLX_PANEL; j++)
                    cells[j] += shares[first + j] * (x[i] - cells[j]);
    }
    return sqrtf(w->contest.table[winner]);
}

static bool fill_map_rows(void *context, size_t first, size_t count, float *rows) {
    plx_work *w = context;
    size_t width = w->samples.n_inputs;
    if (plx_samples_stop(&w->samples, 2 * count, w->contest.layers.book.count)) return false;
    for (size_t place = first; place < first + count; place++, rows += width + 2) {
        plx_samples_fetch(&w->samples, place, 1, rows, w->scratch.at);
        rows[width] = decayed(w->p, SOM_RATE, progress_at(w, place));
        rows[width + 1] = decayed(w->p, SOM_RADIUS, progress_at(w, place));
    }
    return true;
}

static plx_status learn_on_gpu(plx_work *w, double *loss, plx_error *err) {
    PLX_TRY(plx_work_reserve(w, w->samples.n_outputs, err));
    PLX_TRY(plx_gpu_learn_map(w->contest.gpu, &w->contest.layers.book, plx_grid_of(w->p),
                              (plx_row_source){w->samples.count, fill_map_rows, w}, loss, err));
    *loss /= (double)w->samples.count;
    return PLX_OK;
}

plx_status plx_som_learn_online(plx_work *w, double *loss, plx_error *err) {
    if (w->contest.gpu) return learn_on_gpu(w, loss, err);
    const plx_samples *samples = &w->samples;
    size_t width = samples->n_inputs, stride = plx_padded(w->contest.layers.book.count);
    size_t block = width < NARROW ? SHORT_BLOCK : LONG_BLOCK;
    PLX_TRY(plx_work_reserve(w, LONG_BLOCK * (2 * stride + width + samples->n_outputs), err));
    float *room = w->scratch.at, *rows = room + 2 * LONG_BLOCK * stride;
    for (size_t first = 0; first < samples->count; first += block) {
        size_t count = plx_min(block, samples->count - first);
        if (plx_samples_stop(samples, 2 * count, stride)) break;
        plx_samples_fetch(samples, first, count, rows, rows + LONG_BLOCK * width);
        for (size_t start = 0, end; start < count; start = end + 1) {
            for (end = start;
                 end < count && !(samples->gaps && plx_has_missing(rows + end * width, width));)
                end++;
            if (end > start)
                *loss += learn_block(w, first + start, rows + start * width, end - start, room);
            if (end < count)
                *loss += learn_around_missing(w, first + end, rows + end * width,
                                              room + LONG_BLOCK * stride);
        }
    }
    *loss /= (double)samples->count;
    return PLX_OK;
}

plx_status plx_som_learn_snns(plx_work *w, double *loss, plx_error *err) {
    plx_contest *c = &w->contest;
    PLX_TRY(plx_work_reserve(w, w->samples.n_outputs, err));
    for (size_t place = 0; place < w->samples.count; place++) {
        double progress = progress_at(w, place);
        if (plx_samples_stop(&w->samples, 2, c->layers.book.count)) break;
        plx_samples_fetch(&w->samples, place, 1, c->x, w->scratch.at);
        for (size_t i = 0; i < w->samples.n_inputs; i++)
            if (isnan(c->x[i])) c->x[i] = 0;
        *loss +=
            sqrtf(plx_kohonen_step(c, decayed(w->p, SOM_RATE, progress),
                                   decayed(w->p, SOM_RADIUS, progress), (size_t)w->p[SOM_WIDTH]));
    }
    *loss /= (double)w->samples.count;
    return PLX_OK;
}

/* All that an epoch of the batch map sums over the rows lies in one array. For each unit: the sum
 * of the rows that it won, then their count, or with gaps a count for each column. Last, the summed
 * distance. */
typedef struct batch_sums {
    const plx_work *w;
    const plx_won *won;
    double *at;
    size_t width, stride, n_shares;
} batch_sums;

/* A unit's rows are summed in their order, whichever thread has the unit. */
static void add_share(void *context, size_t share, size_t worker) {
    (void)worker;
    const batch_sums *sums = context;
    for (size_t r = 0; r < sums->won->count; r++) {
        size_t unit = sums->won->winners[r].first, width = sums->width;
        const float *x = sums->won->inputs + r * width;
        double *to = sums->at + unit * sums->stride;
        if (unit % sums->n_shares != share) continue;
        if (!sums->w->samples.gaps)
            sums->w->contest.layers.book.kernels->accumulate(to, x, width), to[width]++;
        for (size_t i = 0; sums->w->samples.gaps && i < width; i++)
            if (!isnan(x[i])) to[i] += x[i], to[width + i]++;
    }
}

static void add_window(void *context, const plx_won *won) {
    batch_sums *sums = context;
    double *distance = sums->at + sums->w->contest.layers.book.count * sums->stride;
    sums->won = won;
    plx_parallel_for(sums->w->pool, sums->n_shares, add_share, sums);
    for (size_t r = 0; r < won->count; r++) *distance += sqrtf(won->winners[r].distance);
}

/* w_j = sum of h_jk sum_k / sum of h_jk count_k. A unit that no row reaches stays. */
static plx_status smooth(plx_work *w, const batch_sums *sums, plx_codebook *smoothed,
                         plx_error *err) {
    plx_codebook *book = &w->contest.layers.book;
    size_t stride = plx_padded(book->count);
    float radius =
        decayed(w->p, SOM_RADIUS, (double)w->model->checkpoint.epoch / fmax(w->p[SOM_SPAN] - 1, 1));
    PLX_TRY(plx_codebook_start(smoothed, book->count, sums->stride, err));
    PLX_TRY(plx_work_reserve(w, LONG_BLOCK * (stride + sums->stride), err));
    float *shares = w->scratch.at, *rows = shares + LONG_BLOCK * stride;
    for (size_t first = 0; first < book->count; first += LONG_BLOCK) {
        size_t count = plx_min(LONG_BLOCK, book->count - first);
        for (size_t k = 0; k < count; k++)
            spread(plx_grid_of(w->p), first + k, 1, radius, shares + k * stride);
        for (size_t i = 0; i < count * sums->stride; i++)
            rows[i] = (float)sums->at[first * sums->stride + i];
        plx_codebook_blend(smoothed, NULL, rows, count, shares, w->pool);
    }
    for (size_t first = 0; first < book->count; first += PLX_PANEL)
        for (size_t i = 0; i < book->width; i++) {
            float *cells = plx_codebook_cell(book, first, i);
            const float *sum = plx_codebook_cell(smoothed, first, i);
            const float *count =
                plx_codebook_cell(smoothed, first, book->width + (w->samples.gaps ? i : 0));
            for (size_t j = 0; j < PLX_PANEL; j++)
                if (count[j] > 1e-25f) cells[j] = sum[j] / count[j];
        }
    return PLX_OK;
}

plx_status plx_som_learn_batch(plx_work *w, double *loss, plx_error *err) {
    const plx_codebook *book = &w->contest.layers.book;
    plx_codebook smoothed = {0};
    batch_sums sums = {.w = w,
                       .width = book->width,
                       .n_shares = plx_pool_workers(w->pool),
                       .stride = book->width + (w->samples.gaps ? book->width : 1)};
    if (!(sums.at = plx_calloc(book->count * sums.stride + 1, sizeof *sums.at)))
        return plx_fail_memory(err);
    const plx_cluster *cluster = w->model->cluster;
    plx_share share = plx_cluster_share(cluster, w->samples.count);
    plx_samples own = w->samples;
    own.first = share.first, own.count = share.count;
    plx_status status = plx_cluster_agree(
        cluster, plx_samples_search(&own, w->search, book, w->pool, add_window, &sums, err), err);
    plx_sum_doubles(plx_cluster_sums(cluster), sums.at, book->count * sums.stride + 1);
    if (status == PLX_OK) status = smooth(w, &sums, &smoothed, err);
    *loss = sums.at[book->count * sums.stride] / (double)w->samples.count;
    plx_codebook_free(&smoothed);
    free(sums.at);
    return status;
}
