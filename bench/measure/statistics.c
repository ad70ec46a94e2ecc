#include "measure/statistics.h"

#include "base/array.h"
#include "base/numbers.h"

#include <math.h>

double student_t95(double degrees)
{
    static const double table[] = {12.706, 4.303, 3.182, 2.776, 2.571, 2.447};
    if (!(degrees >= 1))
        return NAN;
    size_t whole = (size_t)fmin(degrees, 1e6);
    if (whole < COUNT_OF(table)) {
        /* Between whole degrees, the logarithm is nearly linear in their reciprocal. */
        double part = (1 - (double)whole / degrees) * (double)(whole + 1);
        return table[whole - 1] * pow(table[whole] / table[whole - 1], part);
    }
    return 1.95996 + (2.37227 + (2.8225 + 2.5558 / degrees) / degrees) / degrees;
}

Interval interval_of_mean(const double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    double mean = count ? sum / (double)count : NAN;
    if (count < 2)
        return (Interval){mean, NAN, NAN, NAN};
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    double error = sqrt(squares / (double)(count - 1) / (double)count);
    double reach = student_t95((double)(count - 1)) * error;
    return (Interval){mean, mean - reach, mean + reach, error};
}

double values_median(double *values, size_t count)
{
    if (count == 0)
        return NAN;
    numbers_sort(values, count);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}
