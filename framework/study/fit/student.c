#include "study/fit/student.h"

#include <math.h>

enum { MOST_SUMMED = 1000 };

// The chance that |t| is below sqrt(freedom)*tan(angle), which is a finite series in the angle's cosine.
static double chance_within(double angle, size_t freedom) {
    const size_t odd = freedom % 2;
    const double cosine = cos(angle);
    double term = odd ? cosine : 1, sum = 0;
    for (size_t power = odd; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }
    return odd ? (angle + sin(angle) * sum) * M_2_PI : sin(angle) * sum;
}

double sinew_interval_factor(size_t freedom) {
    const double normal = 1.959963984540054, square = normal * normal, count = (double)freedom;
    if (freedom == 0) return normal;
    if (freedom > MOST_SUMMED) // Cornish and Fisher's expansion, which is good to 1e-11 here
        return normal * (1 + ((square + 1) / 4 + ((5 * square * square + 16 * square + 3) / 96 +
                                                  (((3 * square + 19) * square + 17) * square - 15) / 384 / count) /
                                                     count) /
                                 count);
    double low = 0, high = M_PI_2;
    for (int k = 0; k < 56; k++) *(chance_within((low + high) / 2, freedom) < 0.95 ? &low : &high) = (low + high) / 2;
    return sqrt(count) * tan(low);
}
