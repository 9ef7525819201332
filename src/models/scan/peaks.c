/* The best peaks so far form a heap in the caller's array, with the worst at its root. */
#include "core/memory.h"
#include "plexa/scan.h"

static bool beats(plx_peak a, plx_peak b) {
    if (a.response != b.response) return a.response > b.response;
    return a.y != b.y ? a.y < b.y : a.x < b.x;
}

static bool is_peak(const float *map, size_t width, size_t height, size_t radius, plx_peak cell) {
    size_t right = cell.x + plx_min(radius, width - 1 - cell.x);
    size_t bottom = cell.y + plx_min(radius, height - 1 - cell.y);
    for (size_t y = cell.y - plx_min(radius, cell.y); y <= bottom; y++)
        for (size_t x = cell.x - plx_min(radius, cell.x); x <= right; x++)
            if (beats((plx_peak){x, y, map[y * width + x]}, cell)) return false;
    return true;
}

static void push(plx_peak *heap, size_t count, plx_peak peak) {
    for (; count && beats(heap[(count - 1) / 2], peak); count = (count - 1) / 2)
        heap[count] = heap[(count - 1) / 2];
    heap[count] = peak;
}

static void replace_worst(plx_peak *heap, size_t count, plx_peak peak) {
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && beats(heap[child], heap[child + 1]);
        if (!beats(peak, heap[child])) break;
        heap[at] = heap[child];
    }
    heap[at] = peak;
}

size_t plx_find_peaks(const float *map, size_t width, size_t height, size_t radius, float threshold,
                      plx_peak *peaks, size_t most) {
    size_t count = 0;
    for (size_t y = 0; most && y < height; y++)
        for (size_t x = 0; x < width; x++) {
            plx_peak cell = {x, y, map[y * width + x]};
            if (!(cell.response >= threshold) || (count == most && !beats(cell, peaks[0])))
                continue;
            /* Most cells lose to a neighbour, which is quick to see. */
            if (!is_peak(map, width, height, plx_min(radius, 1), cell) ||
                !is_peak(map, width, height, radius, cell))
                continue;
            if (count < most)
                push(peaks, count++, cell);
            else
                replace_worst(peaks, count, cell);
        }
    for (size_t left = count; left > 1; left--) {
        plx_peak worst = peaks[0];
        replace_worst(peaks, left - 1, peaks[left - 1]);
        peaks[left - 1] = worst;
    }
    return count;
}
