#include "base/units.h"

#include "base/error.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const Quantity unknown = {"unknown"};

PRINTF_LIKE(1, 2) static Quantity quantity_format(const char *format, ...)
{
    Quantity quantity;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(quantity.text, sizeof quantity.text, format, arguments);
    va_end(arguments);
    return quantity;
}

Quantity units_count(double count)
{
    if (!isfinite(count))
        return unknown;
    if (fabs(count) >= 1e20)
        return quantity_format("%.3g", count);
    Quantity digits = quantity_format("%.0f", fabs(count));
    Quantity grouped = {{0}};
    char *out = grouped.text;
    if (count < -0.5)
        *out++ = '-';
    size_t length = strlen(digits.text);
    for (size_t i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits.text[i];
    }
    return grouped;
}

Quantity units_number(double number)
{
    if (!isfinite(number) || number == 0 || fabs(number) >= 99.95)
        return units_count(number);
    int decimals = 2 - (int)floor(log10(fabs(number) * 1.0005));
    return decimals > 9 ? quantity_format("%.2e", number)
                        : quantity_format("%.*f", decimals, number);
}

static Quantity bytes_scaled(double bytes, double base, const char *const units[6])
{
    if (!isfinite(bytes))
        return unknown;
    size_t unit = 0;
    for (; unit < 5 && fabs(bytes) >= base - 0.5; unit++)
        bytes /= base;
    bool whole = unit == 0 || bytes == floor(bytes);
    return quantity_format("%s %s", (whole ? units_count : units_number)(bytes).text, units[unit]);
}

Quantity units_bytes(double bytes)
{
    return bytes_scaled(bytes, 1000, (const char *[]){"B", "kB", "MB", "GB", "TB", "PB"});
}

Quantity units_bytes_binary(double bytes)
{
    return bytes_scaled(bytes, 1024, (const char *[]){"B", "KiB", "MiB", "GiB", "TiB", "PiB"});
}

Quantity units_bandwidth(double bytes_per_second)
{
    if (!isfinite(bytes_per_second))
        return unknown;
    return quantity_format("%s/s", units_bytes(bytes_per_second).text);
}

Quantity units_byte_rate(double bytes_per_second)
{
    if (!isfinite(bytes_per_second))
        return unknown;
    return quantity_format("%s MB/s", units_number(bytes_per_second / 1e6).text);
}

Quantity units_seconds(double seconds)
{
    if (!isfinite(seconds))
        return unknown;
    if (seconds == 0)
        return quantity_format("0 s");
    if (fabs(seconds) < 0.9995e-3)
        return quantity_format("%s us", units_number(seconds * 1e6).text);
    if (fabs(seconds) < 0.9995)
        return quantity_format("%s ms", units_number(seconds * 1e3).text);
    if (fabs(seconds) < 99.95)
        return quantity_format("%s s", units_number(seconds).text);
    const char *sign = seconds < 0 ? "-" : "";
    double whole = round(fabs(seconds));
    if (whole < 3600)
        return quantity_format("%s%.0fm %02.0fs", sign, floor(whole / 60), fmod(whole, 60));
    double minutes = round(fabs(seconds) / 60);
    return quantity_format("%s%.0fh %02.0fm", sign, floor(minutes / 60), fmod(minutes, 60));
}

Quantity units_percent(double share)
{
    if (!isfinite(share))
        return unknown;
    double percent = fabs(share) * 100;
    if (percent <= 0.05)
        return quantity_format("0%%");
    bool near_an_end = percent < 1 || (percent > 99 && percent < 99.95);
    return quantity_format("%.*f%%", near_an_end ? 1 : 0, share * 100);
}

static Contrast contrast_sharpen(Contrast shown, double value, double limit, const char *unit)
{
    bool alike = strcmp(shown.value.text, shown.limit.text) == 0 && fabs(value - limit) > 0;
    for (int decimals = 1; alike && decimals <= 9; decimals++) {
        shown.value = quantity_format("%.*f%s", decimals, value, unit);
        shown.limit = quantity_format("%.*f%s", decimals, limit, unit);
        alike = strcmp(shown.value.text, shown.limit.text) == 0;
    }
    return shown;
}

Contrast units_contrast_numbers(double value, double limit)
{
    return contrast_sharpen((Contrast){units_number(value), units_number(limit)}, value, limit, "");
}

Contrast units_contrast_percents(double value, double limit)
{
    Contrast shown = {units_percent(value), units_percent(limit)};
    return contrast_sharpen(shown, 100 * value, 100 * limit, "%");
}
