/* Names are gathered from the members that hold them, and then replaced in every string, as is
 * anything else that looks like a path or an address. Of a command and of a mount's options, only
 * what is known to be no name is kept. */
#include "report/page/page.h"

#include "base/array.h"
#include "base/file.h"
#include "model/workload.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORD_ENDS " \t\n,;()'\"`="

enum { FLAG_BYTES = 48 };

typedef struct {
    Json *aliases; /* of {name, alias} */
    size_t hosts, paths;
    bool failed;
} Redaction;

/* LIST is words with a space before and after each. */
static bool is_among(const char *word, const char *list)
{
    size_t length = strlen(word);
    for (const char *at = list; length > 0 && (at = strstr(at + 1, word));) {
        if (at[-1] == ' ' && at[length] == ' ' && !strchr(word, ' '))
            return true;
    }
    return false;
}

static bool is_builtin(const char *name)
{
    for (size_t i = 0; workload_builtin_name(i); i++) {
        if (strcmp(workload_builtin_name(i), name) == 0)
            return true;
    }
    return is_among(name, " feedbench pytorch tensorflow none - . ");
}

/* As 4.2, 64KiB, 90% and 1..16x2 are, and 10.0.0.1 and 2024-results are not. */
static bool is_quantity(const char *word)
{
    return isdigit((unsigned char)*word) && !word[strspn(word, "0123456789.,%xkKMGTPiBnumshd")] &&
           inet_pton(AF_INET, word, &(struct in_addr){0}) != 1;
}

static const char *alias_of(Redaction *redaction, const char *name, bool is_host)
{
    JSON_FOR_EACH (entry, redaction->aliases) {
        if (json_equals(entry, "name", name))
            return json_string(entry, "alias", "");
    }
    Json *entry = json_put_object(redaction->aliases, NULL);
    json_put_string(entry, "name", name);
    json_put_format(entry, "alias", is_host ? "host%zu" : "path%zu",
                    ++*(is_host ? &redaction->hosts : &redaction->paths));
    redaction->failed |= !json_string(entry, "name", NULL) || !json_string(entry, "alias", NULL);
    return json_string(entry, "alias", "");
}

/* Messages name a host without its domain, and a server without its export. */
static const char *name_redact(Redaction *redaction, const char *name, bool is_host)
{
    const char *alias = alias_of(redaction, name, is_host);
    if (!is_host && (*name == '/' || !strstr(name, ":/") || strstr(name, "://")))
        return alias;
    for (size_t i = 0; i < 2; i++) {
        char *part = strndup(name, strcspn(name, i ? ".:" : ":"));
        if (part && isalpha((unsigned char)*part))
            alias_of(redaction, part, true);
        free(part);
    }
    return alias;
}

typedef enum { HOLDS_PROSE, HOLDS_HOST, HOLDS_PATH, HOLDS_COMMAND, HOLDS_OPTIONS } StringContent;

/* Of the member KEY of the object that is the member OWNER, either through any arrays. */
static StringContent content_of(const char *owner, const char *key, const char *value)
{
    if (is_among(key, " command command_line commands fio "))
        return HOLDS_COMMAND;
    if (strcmp(key, "options") == 0)
        return HOLDS_OPTIONS;
    if (!*value || is_builtin(value))
        return HOLDS_PROSE;
    if (is_among(key, " host hosts ") || (strcmp(owner, "hosts") == 0 && strcmp(key, "name") == 0))
        return HOLDS_HOST;
    bool is_path =
        (strcmp(owner, "set") == 0 && !is_quantity(value)) ||
        is_among(key, " path paths file folder example examples loop_file checkpoint_dir repeats "
                      "using endpoint bucket ") ||
        (strcmp(key, "source") == 0 && is_among(owner, " mounts mount findings workload ")) ||
        (strcmp(owner, "workload") == 0 && is_among(key, " name description set python "));
    return is_path ? HOLDS_PATH : HOLDS_PROSE;
}

static StringContent difference_content(const Json *difference, const char *value)
{
    const char *area = json_string(difference, "area", "");
    const char *owner = strcmp(area, "host") == 0 ? "hosts" : area;
    return content_of(owner, json_string(difference, "key", ""), value);
}

static bool looks_like_name(const char *word)
{
    const char *slash = strrchr(word, '/');
    bool is_unit = slash && slash > word && slash == strchr(word, '/') &&
                   (strcmp(slash, "/s") == 0 || is_among(word, " I/O Isilon/C4140 and/or "));
    return (slash && word[1] && !is_unit) || strchr(word, '@') ||
           inet_pton(AF_INET, word, &(struct in_addr){0}) == 1 ||
           inet_pton(AF_INET6, word, &(struct in6_addr){0}) == 1;
}

/* The longest known name that stands whole at AT. Words that would name nobody, and that
 * feedbench's own sentences use, are left. */
static const Json *name_at(const Redaction *redaction, const char *at, size_t *length)
{
    const Json *found = NULL;
    *length = 0;
    JSON_FOR_EACH (entry, redaction->aliases) {
        const char *name = json_string(entry, "name", "");
        size_t own = strlen(name);
        if (own > *length && strncmp(at, name, own) == 0 &&
            (strchr(WORD_ENDS, at[own]) ||
             (strchr(".:", at[own]) && strchr(WORD_ENDS, at[own + 1]))) &&
            !is_among(name, " a data dataset files shards images run sweep test host client "
                            "storage cache results train ")) {
            found = entry;
            *length = own;
        }
    }
    return found;
}

static void prose_redact(Redaction *redaction, const char *at, Text *text)
{
    while (*at) {
        size_t length;
        const Json *known = name_at(redaction, at, &length);
        if (known) {
            text_append(text, json_string(known, "alias", ""));
        } else {
            length = strcspn(at, WORD_ENDS);
            while (length > 1 && strchr(".:", at[length - 1]))
                length--;
            length = MAX(length, 1);
            char *word = strndup(at, length);
            redaction->failed |= !word;
            if (word)
                text_append(text, looks_like_name(word) ? alias_of(redaction, word, false) : word);
            free(word);
        }
        at += length;
    }
}

/* The last of these are fio's. */
static bool flag_takes_no_name(const char *flag)
{
    const Option *option = workload_option(flag + strspn(flag, "-"), &(size_t){0});
    return (option && option->type != OPTION_TEXT && option->type != OPTION_SWITCH) ||
           is_among(flag, " --gpu --job --model --tier --expect-fs --pattern --rw --ioengine "
                          "--file_service_type --fallocate ");
}

static void hosts_redact(Redaction *redaction, const char *at, Text *text)
{
    while (*at) {
        size_t length = strcspn(at, ",");
        char *host = strndup(at, length);
        redaction->failed |= !host;
        text_format(text, "%s%s", host ? name_redact(redaction, host, true) : "",
                    at[length] ? "," : "");
        free(host);
        at += length + (at[length] != '\0');
    }
}

/* A folder within a known one stays within it, so that the command still works. */
static void operand_redact(Redaction *redaction, const char *value, Text *text)
{
    char *folder = path_folder(value);
    const char *outer = NULL;
    JSON_FOR_EACH (entry, folder && *value == '/' ? redaction->aliases : NULL) {
        if (json_equals(entry, "name", value)) {
            outer = NULL;
            break;
        }
        outer = json_equals(entry, "name", folder) ? json_string(entry, "alias", NULL) : outer;
    }
    if (outer)
        text_format(text, "%s/", outer);
    text_append(text, alias_of(redaction, outer ? path_name(value) : value, false));
    free(folder);
}

static void value_redact(Redaction *redaction, const char *flag, const char *value, Text *text)
{
    if (flag_takes_no_name(flag) || is_builtin(value) || is_among(value, " true false ") ||
        is_quantity(value))
        text_append_shell_word(text, value);
    else if (strcmp(flag, "--hosts") == 0)
        hosts_redact(redaction, value, text);
    else
        operand_redact(redaction, value, text);
}

/* FLAG holds the flag before WORD, if there was one, and then WORD, if that awaits a value. */
static void word_redact(Redaction *redaction, const char *word, char flag[FLAG_BYTES], Text *text)
{
    size_t length = *word == '-' ? strspn(word, "-_abcdefghijklmnopqrstuvwxyz") : 0;
    if (length > 2 && word[1] != '-')
        length = 2; /* a letter, with its value joined to it */
    if (length > 0)
        snprintf(flag, FLAG_BYTES, "%.*s", (int)length, word);
    length += length > 0 && word[length] == '=';
    text_append_bytes(text, word, length);
    if (length > 0 && !word[length])
        return;
    value_redact(redaction, flag, word + length, text);
    flag[0] = '\0';
}

static void command_redact(Redaction *redaction, const char *at, Text *text)
{
    static const char *const own[] = {
        " feedbench feedbench-mpi fio python python3 ",
        " generate run verify sweep qualify checkpoint compare advise ",
    };
    char flag[FLAG_BYTES] = "";
    for (size_t place = 0; *at; place++) {
        Text word = {0};
        at = text_append_unquoted(&word, at);
        at += strspn(at, " ");
        const char *name = place == 0 ? path_name(text_string(&word)) : text_string(&word);
        text_append(text, place ? " " : "");
        if (place < COUNT_OF(own) && is_among(name, own[place]))
            text_append(text, name);
        else
            word_redact(redaction, text_string(&word), flag, text);
        redaction->failed |= word.failed;
        text_free(&word);
    }
}

static void options_redact(const char *at, Text *text)
{
    while (*at) {
        size_t length = strcspn(at, ",");
        char *key = strndup(at, length);
        char *value = key ? strchr(key, '=') : NULL;
        if (value)
            *value++ = '\0';
        bool kept = value && (is_quantity(value) ||
                              is_among(key, " vers proto mountproto sec local_lock lookupcache "
                                            "cache data errors xprtsec compress "));
        text_format(text, "%s%s%s", key ? key : "", value ? "=" : "",
                    kept    ? value
                    : value ? "..."
                            : "");
        text_append(text, at[length] ? "," : "");
        text->failed |= !key;
        free(key);
        at += length + (at[length] != '\0');
    }
}

static void string_redact(Redaction *redaction, Json *string, StringContent content)
{
    const char *value = json_string(string, "", "");
    Text text = {0};
    if (content == HOLDS_COMMAND)
        command_redact(redaction, value, &text);
    else if (content == HOLDS_OPTIONS)
        options_redact(value, &text);
    else if (content == HOLDS_HOST)
        hosts_redact(redaction, value, &text);
    else if (content == HOLDS_PATH)
        text_append(&text, name_redact(redaction, value, false));
    else if (strchr(value, ' ') || looks_like_name(value))
        prose_redact(redaction, value, &text);
    else
        return; /* a word of feedbench's own, such as a kind or an id */
    redaction->failed |= text.failed || !json_set_string(string, text_string(&text));
    text_free(&text);
}

/* Commands, and then sentences, come in later passes, when the names in them are known. */
static int pass_of(StringContent content)
{
    return content == HOLDS_PROSE ? 2 : content == HOLDS_COMMAND;
}

static void children_redact(Redaction *redaction, Json *json, const char *owner, const char *key,
                            int pass)
{
    JSON_FOR_EACH (child, json) {
        bool in_object = json_type(json) == JSON_OBJECT;
        const char *child_owner = in_object ? key : owner;
        const char *child_key = in_object ? json_key(child) : key;
        const char *value = json_string(child, "", NULL);
        if (!value) {
            children_redact(redaction, child, child_owner, child_key, pass);
            continue;
        }
        StringContent content =
            strcmp(key, "differences") == 0 && is_among(child_key, " first other ")
                ? difference_content(json, value)
                : content_of(child_owner, child_key, value);
        if (pass_of(content) == pass)
            string_redact(redaction, child, content);
    }
}

/* There are thousands of these, and each has a number already. */
static void shard_names_replace(Json *run)
{
    Json *access = json_get(run, "access");
    Json *names = json_put_array(access, "name");
    JSON_FOR_EACH (shard, json_get(access, "shard"))
        json_put_format(names, NULL, "file %.0f", json_number(shard, ""));
}

bool page_redact(Json *documents, Error *error)
{
    Redaction redaction = {.aliases = json_new_array()};
    JSON_FOR_EACH (document, documents) {
        shard_names_replace(document);
        shard_names_replace(json_get(document, "run"));
    }
    for (int pass = 0; pass <= pass_of(HOLDS_PROSE); pass++)
        children_redact(&redaction, documents, "", "", pass);
    json_free(redaction.aliases);
    return !redaction.failed || error_no_memory(error);
}
