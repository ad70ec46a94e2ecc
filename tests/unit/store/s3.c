/* The pure parts of the object store. Nothing here connects to anything. */
#include "unit.h"

#include "store/s3/sign.h"
#include "store/s3/transfer.h"

#include <stdlib.h>

#define EMPTY "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
#define TIME "20130524T000000Z"

/* From "Signature Calculations for the Authorization Header", in the S3 API reference. */
static void assert_signature(const char *method, const char *path, const char *query,
                             const SignedHeader *headers, size_t count, const char *hash,
                             const char *signature)
{
    Text text = {0};
    s3_sign(&(SignedRequest){method, path, query, headers, count, hash, TIME, "us-east-1",
                             "AKIAIOSFODNN7EXAMPLE", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"},
            &text);
    assert_contains(text.data,
                    "Credential=AKIAIOSFODNN7EXAMPLE/20130524/us-east-1/s3/aws4_request,");
    assert_contains(text.data, signature);
    text_free(&text);
}

TEST(signatures_are_those_that_aws_publishes)
{
    const SignedHeader host = {"host", "examplebucket.s3.amazonaws.com"};
    const SignedHeader empty = {"x-amz-content-sha256", EMPTY};
    const SignedHeader date = {"x-amz-date", TIME};
    assert_signature("GET", "/test.txt", "",
                     (SignedHeader[]){host, {"range", "bytes=0-9"}, empty, date}, 4, EMPTY,
                     "f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41");
    assert_signature("GET", "/", "lifecycle=", (SignedHeader[]){host, empty, date}, 3, EMPTY,
                     "fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543");
    assert_signature("GET", "/", "max-keys=2&prefix=J", (SignedHeader[]){host, empty, date}, 3,
                     EMPTY, "34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7");
    const char *hash = "44ce7dd67c959e0d3524ffac1771dfbba87d2b6b4b4e99e42034a8b803f8b072";
    Text path = {0};
    s3_encode(&path, "/test$file.text", true);
    assert_signature("PUT", path.data, "",
                     (SignedHeader[]){{"date", "Fri, 24 May 2013 00:00:00 GMT"},
                                      host,
                                      {"x-amz-content-sha256", hash},
                                      date,
                                      {"x-amz-storage-class", "REDUCED_REDUNDANCY"}},
                     5, hash, "98ad721746da40c64f1a55b78f14c238d841ea1380cd77a1b5971af0ece108bd");
    text_free(&path);
}

static void assert_address(const char *endpoint, const char *region, const char *bucket,
                           const char *origin, const char *root)
{
    static S3Settings settings;
    snprintf(settings.endpoint, sizeof settings.endpoint, "%s", endpoint);
    S3Address address;
    s3_address_find(&settings, region, bucket, &address);
    assert_string_equal(address.origin, origin);
    assert_string_equal(address.root, root);
}

TEST(a_bucket_is_in_the_host_only_where_a_certificate_covers_that)
{
    assert_address("", "eu-west-1", "data", "https://data.s3.eu-west-1.amazonaws.com", "");
    assert_address("", "us-east-1", "a.b", "https://s3.us-east-1.amazonaws.com", "/a.b");
    assert_address("http://127.0.0.1:9/s3", "us-east-1", "data", "http://127.0.0.1:9", "/s3/data");
}

TEST(a_path_is_a_bucket_and_a_key)
{
    ObjectName name;
    assert_int_equal(object_name_parse("s3://data//a b//c", &name), 0);
    assert_string_equal(name.bucket, "data");
    assert_string_equal(name.key, "a b/c");
    assert_int_not_equal(object_name_parse("s3://", &name), 0);
    assert_int_not_equal(object_name_parse("s3://user:word@data/a", &name), 0);
    assert_true(object_identity("a", "\"1\"") == object_identity("a", "1"));
    assert_true(object_identity("a", "1") != object_identity("b", "1"));
    assert_true(object_identity("a", "") % 2 == 0 && object_identity("", "") != 0);
}

static bool settings_from(const char *credentials, const char *config, S3Settings *settings,
                          Error *error)
{
    setenv("AWS_SHARED_CREDENTIALS_FILE",
           scratch_write("credentials", credentials, strlen(credentials)), 1);
    setenv("AWS_CONFIG_FILE", scratch_write("config", config, strlen(config)), 1);
    return s3_settings_load(settings, error);
}

TEST(profiles_load_as_editors_save_them_and_variables_win)
{
    clearenv();
    setenv("AWS_PROFILE", "lab", 1);
    static S3Settings settings;
    const char *credentials = "\xEF\xBB\xBF[ lab ] ; ours\r\nAWS_ACCESS_KEY_ID=made \r\n# x = y\r\n"
                              "aws_secret_access_key =\tup=\r\n[default]\r\naws_session_token=no";
    const char *config = "[lab]\nregion=no\n[profile lab]\nregion = lab-1\n"
                         "s3 =\n  endpoint_url = http://127.0.0.1:9/\n[";
    assert_true(settings_from(credentials, config, &settings, &(Error){0}));
    assert_string_equal(settings.access_key, "made");
    assert_string_equal(settings.secret_key, "up=");
    assert_string_equal(settings.session_token, "");
    assert_string_equal(settings.region, "lab-1");
    assert_string_equal(settings.endpoint, "http://127.0.0.1:9");
    setenv("AWS_DEFAULT_REGION", "lab-2\r", 1);
    setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:7", 1);
    setenv("AWS_ENDPOINT_URL_S3", "http://127.0.0.1:8", 1);
    assert_true(settings_from(credentials, config, &settings, &(Error){0}));
    assert_string_equal(settings.region, "lab-2");
    assert_string_equal(settings.endpoint, "http://127.0.0.1:8");
}

TEST(what_cannot_be_followed_is_refused_without_its_secret)
{
    static const char *const cases[][2] = {
        {"[default]\ncredential_process = /bin/hidden", "credential_process"},
        {"[default]\nendpoint_url = http://me:hidden@127.0.0.1", "no user name or password"},
        {"[default]\nendpoint_url = 127.0.0.1:9", "https://HOST"},
        {"[default]\nservices = lab", "AWS_ENDPOINT_URL_S3"},
        {"[default]\nregion = a/b", "not the name of a region"},
        {"[default]\nmax_attempts = many", "AWS_MAX_ATTEMPTS"},
    };
    clearenv();
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        static S3Settings settings;
        Error error = {0};
        assert_false(settings_from("", cases[i][0], &settings, &error));
        assert_contains(error.message, cases[i][1]);
        assert_null(strstr(error.message, "hidden"));
    }
}

int main(void)
{
    scratch_path(""); /* before the environment is cleared */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(signatures_are_those_that_aws_publishes),
        cmocka_unit_test(a_bucket_is_in_the_host_only_where_a_certificate_covers_that),
        cmocka_unit_test(a_path_is_a_bucket_and_a_key),
        cmocka_unit_test(profiles_load_as_editors_save_them_and_variables_win),
        cmocka_unit_test(what_cannot_be_followed_is_refused_without_its_secret),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
