/* One row describes a member of a result. The rows, in model/members/, give the JSON Schema and the
 * reference page, and in tests they catch a look-up of a misspelt path. */
#pragma once

#include "json/json.h"

/* A type and, for a number, its unit. */
typedef enum {
    MEMBER_FLAG,
    MEMBER_TEXT,
    MEMBER_CHOICE,
    MEMBER_COUNT,   /* whole, and not negative */
    MEMBER_INTEGER, /* whole */
    MEMBER_SIZE,    /* whole bytes */
    MEMBER_BYTES,   /* a mean or an estimate, which need not be whole */
    MEMBER_SECONDS,
    MEMBER_MILLISECONDS,
    MEMBER_SHARE, /* 0 to 1 */
    MEMBER_RATE,  /* samples a second */
    MEMBER_BANDWIDTH,
    MEMBER_NUMBER,   /* a ratio, or a unit that the meaning gives */
    MEMBER_OBJECT,   /* its members are the rows whose names begin with its own */
    MEMBER_SHAPE,    /* its members are the rows of `shape` */
    MEMBER_SETTINGS, /* its members are workload keys */
    MEMBER_FREE,     /* its members are not fixed */
    MEMBER_ANY,
    MEMBER_INCLUDED, /* no member: the rows of `shape` stand here too */
} MemberType;

/* Without either, a member may be null, or missing from an older result. */
typedef enum { MEMBER_REQUIRED = 1, MEMBER_NEVER_NULL } MemberPresence;

typedef struct MemberShape MemberShape;

typedef struct {
    const char *name; /* keys joined by dots, with [] after an array: "axes[].values[]" */
    MemberType type;
    const char *meaning; /* in Markdown */
    MemberPresence presence;
    const char *const *words; /* of a choice; ends with NULL */
    const MemberShape *shape;
    const char *pattern; /* that a text matches */
} Member;

/* The rows of a kind of result, or of an object that several places hold. */
struct MemberShape {
    const char *name;
    const char *title;
    const char *about; /* a paragraph, or NULL */
    const Member *rows;
    size_t count;
};

/* What every result holds, and the rest for each kind, by the kind's name. Ends with NULL. */
extern const MemberShape frame_members;
extern const MemberShape *const result_kinds[];

/* Whether a result of some kind can hold PATH, which is as json_get takes it. */
bool members_include(const char *path);

/* Where FEEDBENCH_CHECK_MEMBERS is set, as the tests do: from now on, a look-up in a result, or in
 * a part or copy of one, aborts if it finds nothing and no row has its path. Call it first. */
void members_check_lookups(void);
