/* Moving numbers between layouts. */

static void to_columns(const float *rows, size_t row_stride, size_t panel_stride, size_t n_panels,
                       float *columns) {
    for (; n_panels--; rows += panel_stride, columns += (size_t)PLX_PANEL * PLX_PANEL)
        for (size_t i = 0; i < PLX_PANEL; i += VF_LANES)
            for (size_t j = 0; j < PLX_PANEL; j += VF_LANES) {
                vf square[VF_LANES];
                PLX_UNROLL for (int n = 0; n < VF_LANES; n++) {
                    square[n] = vf_load(rows + (i + n) * row_stride + j);
                }
                vf_transpose(square);
                PLX_UNROLL for (int n = 0; n < VF_LANES; n++) {
                    vf_store(columns + (j + n) * PLX_PANEL + i, square[n]);
                }
            }
}

static void from_columns(const float *columns, size_t n_panels, float *rows, size_t row_stride) {
    for (size_t j = 0; j < n_panels * PLX_PANEL; j += VF_LANES)
        for (size_t i = 0; i < PLX_PANEL; i += VF_LANES) {
            vf square[VF_LANES];
            PLX_UNROLL for (int n = 0; n < VF_LANES; n++) {
                square[n] = vf_load(columns + (j + n) * PLX_PANEL + i);
            }
            vf_transpose(square);
            PLX_UNROLL for (int n = 0; n < VF_LANES; n++) {
                vf_store(rows + (i + n) * row_stride + j, square[n]);
            }
        }
}

PLX_INLINE vf load_bytes_part(const uint8_t *from, size_t count) {
    uint8_t bytes[VF_LANES] = {0};
    for (size_t i = 0; i < count; i++) bytes[i] = from[i];
    return vf_load_bytes(bytes);
}

/* It is not fused, so that it rounds as plx_row_input does. */
PLX_INLINE vf scaled(vf x, vf scale, vf offset, const bool may_be_nan) {
    vf input = x * scale + offset;
    // NOLINTNEXTLINE(misc-redundant-expression): only a NaN differs from itself
    return may_be_nan ? vf_select(x == x, input, vf_set(0.0f)) : input;
}

PLX_INLINE void fetch_rows(const plx_rows *given, float *values, size_t stride, const bool is_bytes,
                           const bool is_scaled) {
    const plx_rows rows = *given;
    size_t width = plx_dense_width(&rows), whole = width / VF_LANES * VF_LANES,
           rest = width - whole;
    for (size_t i = 0; i < rows.count; i++, values += stride) {
        size_t start = plx_row_at(&rows, i) * rows.input_stride, j = 0;
        for (; j < whole; j += VF_LANES) {
            vf x =
                is_bytes ? vf_load_bytes(rows.bytes + start + j) : vf_load(rows.floats + start + j);
            if (is_scaled)
                x = scaled(x, vf_load(rows.scale + j), vf_load(rows.offset + j), !is_bytes);
            vf_store(values + j, x);
        }
        if (rest) {
            vf x = is_bytes ? load_bytes_part(rows.bytes + start + j, rest)
                            : vf_load_part(rows.floats + start + j, rest);
            if (is_scaled)
                x = scaled(x, vf_load_part(rows.scale + j, rest),
                           vf_load_part(rows.offset + j, rest), !is_bytes);
            vf_store(values + j, x);
            j += VF_LANES;
        }
        for (; j % PLX_PANEL; j += VF_LANES) vf_store(values + j, vf_set(0.0f));
    }
}

static void fetch(const plx_rows *rows, float *values, size_t stride) {
    if (!rows->floats)
        fetch_rows(rows, values, stride, true, rows->scale);
    else if (rows->scale)
        fetch_rows(rows, values, stride, false, true);
    else
        fetch_rows(rows, values, stride, false, false);
    const plx_sparse_rows *sparse = rows->sparse;
    for (size_t i = 0; sparse && i < rows->count; i++, values += stride) {
        size_t row = plx_row_at(rows, i), width = plx_dense_width(rows);
        memset(values + width, 0, (plx_padded(rows->n_inputs) - width) * sizeof *values);
        for (size_t n = sparse->starts[row]; n < sparse->starts[row + 1]; n++)
            values[width + sparse->columns[n]] += plx_sparse_value(sparse, n);
    }
}

static void deliver(plx_area area, size_t count, const float *values, float *outputs) {
    for (size_t i = 0; i < area.n_rows; i++, values += area.stride, outputs += count) {
        size_t j = 0;
        for (; j + VF_LANES <= count; j += VF_LANES) vf_store(outputs + j, vf_load(values + j));
        if (j < count) vf_store_part(outputs + j, vf_load(values + j), count - j);
    }
}

static void scale_rows(plx_area area, const float *factors, const float *from, float *to) {
    for (size_t i = 0; i < area.n_rows; i++, from += area.stride) {
        float factor = factors[i];
        for (size_t j = 0; j < area.n_panels * PLX_PANEL; j += VF_LANES, to += VF_LANES)
            vf_store(to, factor * vf_load(from + j));
    }
}
