#include "real.h"

/* Hoare's selection: afterwards nothing before `rank` is greater, and nothing after it less. */
static void partition_at(eg_real *values, ptrdiff_t count, ptrdiff_t rank) {
    ptrdiff_t first = 0, last = count - 1;
    while (first < last) {
        const eg_real pivot = values[rank];
        ptrdiff_t low = first, high = last;
        while (low <= high) {
            while (values[low] < pivot) low++;
            while (values[high] > pivot) high--;
            if (low > high) break;
            const eg_real swapped = values[low];
            values[low++] = values[high];
            values[high--] = swapped;
        }
        if (high < rank) first = low;
        if (rank < low) last = high;
    }
}

eg_real eg_median(eg_real *values, size_t count) {
    const size_t middle = count / 2;
    partition_at(values, (ptrdiff_t)count, (ptrdiff_t)middle);
    if (count % 2) return values[middle];
    eg_real below = values[0];
    for (size_t i = 1; i < middle; i++)
        if (values[i] > below) below = values[i];
    return (below + values[middle]) / 2;
}
