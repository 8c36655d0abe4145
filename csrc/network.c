#include "nose.h"
#include "real.h"

static eg_real weighted(const int16_t *weights, const eg_real *x, const eg_real *centre, size_t n) {
    eg_real sum = 0;
    for (size_t i = 0; i < n; i++) sum += (eg_real)weights[i] * (x[i] - centre[i]);
    return sum;
}

/* One layer of rectified units, and a softmax. Returns the likeliest label. */
static int classify(const eg_network *net, const eg_real *x, eg_real *shares) {
    memcpy(shares, net->label_biases, (size_t)net->labels * sizeof *shares);
    for (size_t unit = 0; unit < net->units; unit++) {
        const eg_real sum = weighted(net->to_units.values + unit * net->width, x, net->centre,
                                     net->width);
        const eg_real output = eg_max(sum * net->to_units.scale + net->unit_biases[unit], 0);
        const int16_t *weights = net->to_labels.values + unit * (size_t)net->labels;
        for (int label = 0; output > 0 && label < net->labels; label++)
            shares[label] += output * net->to_labels.scale * (eg_real)weights[label];
    }
    int likeliest = 0;
    for (int label = 1; label < net->labels; label++)
        if (shares[label] > shares[likeliest]) likeliest = label;
    const eg_real highest = shares[likeliest];
    eg_real total = 0;
    for (int label = 0; label < net->labels; label++)
        total += shares[label] = eg_exp(shares[label] - highest);
    for (int label = 0; label < net->labels; label++) shares[label] /= total;
    return likeliest;
}

/* Of the Mahalanobis distance. */
static eg_real square_from(const eg_density *density, const eg_real *x, size_t width) {
    const int16_t *column = density->whitener.values;
    eg_real square = 0;
    for (size_t length = 1; length <= width; column += length++) {
        const eg_real along = density->whitener.scale * weighted(column, x, density->mean, length);
        square += along * along;
    }
    return square;
}

/* Student's t, less a constant. */
static eg_real log_density(const eg_network *net, const eg_density *density, eg_real square) {
    const eg_real power = (net->freedom + (eg_real)net->width) / 2;
    return density->log_height - power * eg_log(1 + square / net->freedom);
}

eg_real eg_network_run(const eg_network *net, const eg_real *x, eg_real *probabilities) {
    const int label = classify(net, x, probabilities);
    const eg_density *own = &net->densities[label], *strangers = &net->densities[net->labels];
    const eg_real square = square_from(own, x, net->width);
    eg_real something_else = -INFINITY;
    for (const eg_density *each = strangers; each < strangers + EG_STRANGERS; each++)
        something_else =
            eg_max(something_else, log_density(net, each, square_from(each, x, net->width)));
    const eg_real log_odds = log_density(net, own, square) - something_else + net->log_prior;
    const eg_real distance = eg_sqrt(square / (eg_real)net->width);
    return eg_max((distance - net->usual_distance) / net->distance_reach,
                  (log_odds - net->usual_odds[label]) / net->odds_reach[label]);
}

eg_estimate eg_regression_run(const eg_regression *fit, const eg_real *sizes, size_t count) {
    eg_estimate estimate = {fit->intercept, 0, 0};
    for (size_t i = 0; i < count; i++) {
        const eg_real z = (sizes[i] - fit->mean[i]) * fit->scale[i];
        estimate.log_amount += z * (fit->weights[i] + z * fit->weights[count + i]);
        estimate.position += z * fit->direction[i];
    }
    const eg_real *slopes = fit->curve + count, *bends = slopes + count;
    for (size_t i = 0; i < count; i++) {
        const eg_real z = (sizes[i] - fit->mean[i]) * fit->scale[i], along = estimate.position;
        const eg_real apart = z - fit->curve[i] - along * (slopes[i] + along * bends[i]);
        estimate.misfit += apart * apart;
    }
    estimate.misfit = eg_sqrt(estimate.misfit / (eg_real)count);
    return estimate;
}
