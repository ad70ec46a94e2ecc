#include "image/foreign.h"

#include "base/array.h"

#include <assert.h>
#include <string.h>

#define AT(offset, magic) offset, magic, sizeof(magic) - 1

/* The first that matches wins. Short numbers come last, since other data has them by chance. */
static const Foreign kinds[] = {
    {FOREIGN_LFS_POINTER, FOREIGN_STAND_IN, AT(0, "version https://git-lfs")},
    {"web page", FOREIGN_STAND_IN, AT(0, "<!DOCTYPE html")},
    {"web page", FOREIGN_STAND_IN, AT(0, "<!doctype html")},
    {"web page", FOREIGN_STAND_IN, AT(0, "<html")},
    {"tar", FOREIGN_ARCHIVE, AT(257, "ustar")},
    {"ZIP or NumPy .npz", FOREIGN_ARCHIVE, AT(0, "PK\3\4")},
    {"RAR", FOREIGN_ARCHIVE, AT(0, "Rar!\x1A\7")},
    {"7-Zip", FOREIGN_ARCHIVE, AT(0, "7z\xBC\xAF\x27\x1C")},
    {"LZ4", FOREIGN_ARCHIVE, AT(0, "\4\x22\x4D\x18")},
    {"framed Snappy", FOREIGN_ARCHIVE, AT(4, "sNaPpY")},
    {"SquashFS", FOREIGN_ARCHIVE, AT(0, "hsqs")},
    {"GIF", FOREIGN_IMAGE, AT(0, "GIF8")},
    {"TIFF", FOREIGN_IMAGE, AT(0, "II*\0")},
    {"TIFF", FOREIGN_IMAGE, AT(0, "MM\0*")},
    {"TIFF", FOREIGN_IMAGE, AT(0, "II+\0")},
    {"AVIF", FOREIGN_IMAGE, AT(4, "ftypavi")},
    {"HEIF", FOREIGN_IMAGE, AT(4, "ftyphei")},
    {"HEIF", FOREIGN_IMAGE, AT(4, "ftypmif1")},
    {"JPEG 2000", FOREIGN_IMAGE, AT(4, "jP  \r\n")},
    {"JPEG 2000", FOREIGN_IMAGE, AT(0, "\xFF\x4F\xFF\x51")},
    {"JPEG XL", FOREIGN_IMAGE, AT(4, "JXL \r\n")},
    {"OpenEXR", FOREIGN_IMAGE, AT(0, "v/1\1")},
    {"Photoshop", FOREIGN_IMAGE, AT(0, "8BPS")},
    {"DICOM", FOREIGN_IMAGE, AT(128, "DICM")},
    {"NumPy .npy", FOREIGN_DATA, AT(0, "\x93NUMPY")},
    {"HDF5", FOREIGN_DATA, AT(0, "\x89HDF\r\n")},
    {"MATLAB", FOREIGN_DATA, AT(0, "MATLAB ")},
    {"Arrow", FOREIGN_DATA, AT(0, "ARROW1")},
    {"MXNet RecordIO", FOREIGN_DATA, AT(0, "\x0A\x23\xD7\xCE")},
    {"Riegeli or ArrayRecord", FOREIGN_DATA, AT(0, "\x83\xAF\x70\xD1\x0D\x88\x4A\x3F")},
    {"MP4", FOREIGN_DATA, AT(4, "ftyp")},
    {"Matroska or WebM", FOREIGN_DATA, AT(0, "\x1A\x45\xDF\xA3")},
    {"AVI", FOREIGN_DATA, AT(8, "AVI LIST")},
    {"WAV", FOREIGN_DATA, AT(8, "WAVE")},
    {"FLAC", FOREIGN_DATA, AT(0, "fLaC")},
    {"Ogg", FOREIGN_DATA, AT(0, "OggS")},
    {"MP3", FOREIGN_DATA, AT(0, "ID3")},
    {"PPM", FOREIGN_IMAGE, AT(0, "P6\n")},
    {"PPM", FOREIGN_IMAGE, AT(0, "P6 ")},
    {"PGM", FOREIGN_IMAGE, AT(0, "P5\n")},
    {"PGM", FOREIGN_IMAGE, AT(0, "P5 ")},
    {"JPEG XL", FOREIGN_IMAGE, AT(0, "\xFF\x0A")},
    {"BMP", FOREIGN_IMAGE, AT(0, "BM")},
};

const Foreign *foreign_identify(const uint8_t *bytes, size_t size)
{
    for (const Foreign *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++)
        if (size >= kind->offset + kind->magic_bytes &&
            memcmp(bytes + kind->offset, kind->magic, kind->magic_bytes) == 0)
            return kind;
    return NULL;
}

static_assert(COUNT_OF(kinds) <= 64, "a bit for each");

uint64_t foreign_bit(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(kinds[i].name, name) == 0)
            return UINT64_C(1) << i;
    return 0;
}

const char *foreign_list(uint64_t bits, Text *text)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (bits >> i & 1)
            text_format(text, "%s%s", text->length ? ", " : "", kinds[i].name);
    return text_string(text);
}
