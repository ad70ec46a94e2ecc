"""s3:// paths: against a mock for the faults, and against a real server."""

import json
import signal
import subprocess
import threading
import time

import pytest

from mpi_bed import mpirun
from product import PROGRAM, feedbench, generate, manifest, result, run
from s3_bed import (BUCKET, KEY, SECRET, Reply, client_variables, error, mock_store, real_store,
                    unused_port)

TINY = ("--records", 60, "--record-size", "5kB", "--shards", 3)
IN_PARTS = ("--records", 18, "--record-size", "1MB", "--shards", 1, "--content", "random")
PARSE = ("--until", "parse", "--read-size", "16KiB")
ODD = "a b+c%41é日本&<"
NEW = f"s3://{BUCKET}/new"


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("tiny"), *TINY)


@pytest.fixture
def store():
    with mock_store() as mock:
        yield mock


@pytest.fixture
def data(store, tiny):
    return store.fill("data", tiny)


def failure(store, *arguments, status=1, **changes):
    done = feedbench(*arguments, status=status, env=store.variables(**changes), timeout=60)
    assert SECRET not in done.stdout + done.stderr
    return done.stderr


def is_later_range(request):
    """Which only the run itself asks for."""
    return "train" in request.key and request.headers["Range"].startswith("bytes=16384-32767")


def at_first(count, wanted, reply):
    """A fault for the first COUNT requests that are WANTED."""
    left = iter(range(count))
    return lambda request: reply(request) if wanted(request) and next(left, -1) >= 0 else None


def assert_same_as_files(path, folder, variables, *flags):
    files, objects = (run(each, "--checksum", *flags, env=variables) for each in (folder, path))
    assert objects["summary"]["checksum"] == files["summary"]["checksum"] is not None
    assert objects["dataset"]["fingerprint"] == files["dataset"]["fingerprint"]
    return objects


@pytest.mark.parametrize("flags", [(), ("--reading", "blocking"), ("--engine", "threads"),
                                   ("--access", "random")])
def test_a_bucket_gives_what_files_give(store, data, tiny, flags):
    outcome = assert_same_as_files(data, tiny, store.variables(), *flags)
    assert outcome["cache"]["involved"] is False
    assert outcome["workload"]["read_size"] == 8 << 20
    assert outcome["hosts"][0]["mounts"][0]["source"] == f"{store.endpoint}/{BUCKET}"
    assert KEY not in json.dumps(outcome) and SECRET not in json.dumps(outcome)


def test_generate_writes_the_same_bytes_resumes_and_verifies(store, tiny):
    store.page_keys = 2
    path = f"s3://{BUCKET}/{ODD}/"
    feedbench("generate", path, *TINY, env=store.variables())
    expected = {f"{ODD}/{file.name}": file.read_bytes() for file in tiny.iterdir()}
    assert store.objects == expected
    del store.objects[f"{ODD}/train-00001-of-00003"]
    assert "2 of 3" in feedbench("generate", path, *TINY, env=store.variables()).stderr
    assert store.objects == expected
    assert result("verify", path, env=store.variables())["intact"]
    assert run(path + "train-*[01]-of-*", *PARSE, env=store.variables())["summary"]["images"] == 40


def test_listings_page_and_take_any_key(store, tmp_path):
    folder = generate(tmp_path / "d", "--format", "files", "--records", 9, "--record-size", "5kB")
    (folder / "feedbench-manifest.json").unlink()
    for number, image in enumerate(list(folder.rglob("*.[jJ][pP]*"))):
        image.rename(image.with_name(f"{ODD}{number}.jpg"))
    store.page_keys = 2
    store.objects["images/"] = b""  # as consoles mark a folder
    outcome = assert_same_as_files(store.fill("images", folder), folder, store.variables())
    assert outcome["summary"]["images"] == 9


def test_the_figures_are_the_servers_own(store, data, tiny):
    def cut(request):
        return store.reading(request)._replace(cut=1000)
    faults = [at_first(2, is_later_range, lambda _: error(503, "SlowDown")),
              at_first(1, is_later_range, cut)]
    store.fault = lambda request: time.sleep(0.02) or faults[0](request) or faults[1](request)
    outcome = run(data, *PARSE, env=store.variables())
    objects = outcome["storage"]["objects"]
    ranges = sum(-(-shard["bytes"] // 16384) for shard in manifest(tiny)["shards"])
    assert (objects["requests"], objects["retries"]) == (ranges + 3, 3)
    assert (objects["throttled"], objects["retried_bytes"]) == (2, 1000)
    assert outcome["summary"]["bytes"] == manifest(tiny)["bytes"]
    assert outcome["latency"]["first_byte"]["count"] == ranges
    assert outcome["latency"]["first_byte"]["p50_seconds"] > 0.015
    assert 1 < objects["connections"] <= 13 and objects["cpu_seconds"] > 0
    assert "retried-requests" in [finding["id"] for finding in outcome["findings"]]


def test_throttling_backs_off(store, data):
    times = []
    store.fault = lambda _: times.append(time.monotonic()) or error(503, "SlowDown")
    assert "slow down" in failure(store, "run", data, AWS_MAX_ATTEMPTS=4)
    pauses = [later - earlier for earlier, later in zip(times, times[1:])]
    assert len(pauses) == 3 and all(p > 0.024 * 2 ** i for i, p in enumerate(pauses))


@pytest.mark.parametrize("spoil, cause", [
    (lambda reply, _: reply._replace(headers={**reply.headers, "ETag": '"new"'}), "was replaced"),
    (lambda reply, _: reply._replace(cut=100), "cut short"),
    (lambda reply, _: reply._replace(body=reply.body[:100]), "cut short"),
    (lambda _, whole: Reply(200, whole), "ignored the range"),
    (lambda *_: error(404, "NoSuchKey"), "No such file"),
    (lambda *_: error(500, "InternalError", f"<Message>{SECRET}</Message>"), "InternalError"),
])
@pytest.mark.parametrize("reading", ["ahead", "blocking"])
def test_a_bad_range_names_its_cause(store, data, spoil, cause, reading):
    store.fault = lambda request: is_later_range(request) and spoil(
        store.reading(request), store.objects[request.key])
    message = failure(store, "run", data, *PARSE, "--reading", reading, AWS_MAX_ATTEMPTS=2)
    assert cause in message and f"{data}/train-0000" in message


@pytest.mark.parametrize("reply, cause", [
    (error(403, "RequestTimeTooSkewed"), "clock"),
    (error(200, "InternalError"), "InternalError"),
    (Reply(200, b"<html>Sign in</html>"), "not as S3 does"),
    (Reply(200, b'<!DOCTYPE a [<!ENTITY b "c">]><ListBucketResult/>'), "not as S3 does"),
    (Reply(200, b"<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>"),
     "cut the listing short"),
    (Reply(200, b"<ListBucketResult><Contents><Key>data/a</Key></Contents></ListBucketResult>"),
     "without its key or size"),
])
def test_a_bad_listing_names_its_cause(store, data, reply, cause):
    store.fault = lambda request: not request.key and reply
    assert cause in failure(store, "run", data, AWS_MAX_ATTEMPTS=1)


@pytest.mark.parametrize("changes, cause", [
    ({"AWS_ACCESS_KEY_ID": "other"}, "does not know the access key"),
    ({"AWS_SECRET_ACCESS_KEY": "other"}, "secret key is wrong"),
    ({"AWS_SECRET_ACCESS_KEY": None}, "only one of"),
    ({"AWS_SECRET_ACCESS_KEY": None, "AWS_ACCESS_KEY_ID": None}, "no keys were found"),
    ({"AWS_SESSION_TOKEN": "stale"}, "session token"),
    ({"AWS_REGION": "eu-west-1"}, "set AWS_REGION=us-east-1"),
    ({"AWS_PROFILE": "absent"}, "AWS_PROFILE names 'absent'"),
])
def test_bad_settings_name_their_cause(store, data, changes, cause):
    assert cause in failure(store, "run", data, **changes)


def test_a_dead_endpoint_and_a_missing_bucket_are_named(store):
    variables = client_variables(f"http://127.0.0.1:{unused_port()}", AWS_MAX_ATTEMPTS=2)
    assert "cannot reach http://127.0.0.1" in feedbench("run", NEW, status=1, env=variables).stderr
    assert "no such bucket" in failure(store, "generate", "s3://other/new", *TINY)


def test_a_silent_server_is_a_stall(store, data):
    released = threading.Event()
    store.fault = lambda request: is_later_range(request) and released.wait(30) and None
    message = failure(store, "run", data, *PARSE, "--stall-timeout", "1s",
                      ASAN_OPTIONS="detect_leaks=0", TSAN_OPTIONS="report_thread_leaks=0")
    released.set()
    assert "has not returned" in message and "--stall-timeout" in message


def test_a_profile_with_a_token_works_and_the_region_is_found(store, data, tmp_path):
    store.token, store.region = "madeup/token+=", "eu-west-1"
    (tmp_path / "credentials").write_text(
        f"[lab]\naws_access_key_id = {KEY}\naws_secret_access_key={SECRET}\n"
        f"aws_session_token = {store.token}\n")
    variables = store.variables(AWS_ACCESS_KEY_ID=None, AWS_SECRET_ACCESS_KEY=None,
                                AWS_PROFILE="lab",
                                AWS_SHARED_CREDENTIALS_FILE=tmp_path / "credentials")
    assert run(data, *PARSE, env=variables)["summary"]["images"] == 60


def test_anonymous_access_needs_no_listing(store, data):
    store.public = True
    store.fault = lambda request: "train" not in request.key and error(403, "AccessDenied")
    variables = store.variables(AWS_ACCESS_KEY_ID=None, AWS_SECRET_ACCESS_KEY=None)
    outcome = run(data + "/train-{00000..00002}-of-00003", *PARSE, env=variables)
    assert outcome["summary"]["images"] == 60
    assert not any(request.headers["Authorization"] for request in store.requests)


def test_no_redirect_is_followed(store, data):
    with mock_store() as other:
        store.fault = lambda _: Reply(307, b"", {"Location": f"{other.endpoint}/{BUCKET}"})
        assert "redirects" in failure(store, "run", data)
    assert not other.requests


def test_certificates_are_checked(tiny, tmp_path):
    pem = tmp_path / "both.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:prime256v1", "-nodes", "-subj", "/CN=mock", "-addext",
                    "subjectAltName=IP:127.0.0.1", "-keyout", pem, "-out", pem],
                   check=True, capture_output=True)
    with mock_store(pem) as store:
        path = store.fill("data", tiny)
        assert "AWS_CA_BUNDLE" in failure(store, "run", path) and not store.requests
        assert run(path, *PARSE, env=store.variables(AWS_CA_BUNDLE=pem))["summary"]["images"] == 60


@pytest.mark.parametrize("flags, reason", [
    (("--cache", "direct"), "page cache"), (("--cache", "warm"), "page cache"),
    (("--cache-limit", "1MB"), "page cache"), (("--engine", "mmap"), "cannot be mapped"),
    (("--engine", "uring"), "io_uring cannot"),
    (("--engine", "uring", "--reading", "blocking"), "io_uring cannot"),
])
def test_what_only_files_can_do_is_refused(store, data, flags, reason):
    assert reason in failure(store, "run", data, *flags, status=2)


def test_an_upload_in_parts_is_aborted_at_a_200_that_holds_an_error(store):
    store.fault = lambda request: (request.method == "POST" and "uploadId" in request.query
                                   and error(200, "EntityTooSmall"))
    assert "EntityTooSmall" in failure(store, "generate", NEW, *IN_PARTS)
    assert not store.uploads and not any("train" in key for key in store.objects)
    store.fault = lambda _: None
    feedbench("generate", NEW, *IN_PARTS, env=store.variables())
    assert result("verify", NEW, "--until", "parse", env=store.variables())["intact"]


def test_ctrl_c_aborts_an_upload(store):
    sending, released = threading.Event(), threading.Event()
    store.fault = lambda request: ("partNumber" in request.query
                                   and (sending.set() or released.wait(30)) and None)
    with subprocess.Popen([PROGRAM, "generate", NEW, *map(str, IN_PARTS)], env=store.variables(),
                          stderr=subprocess.DEVNULL) as process:
        assert sending.wait(30) and store.uploads
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 128 + signal.SIGINT
    released.set()
    assert not store.uploads


def test_an_object_that_appears_meanwhile_stays(store):
    theirs = "new/train-00001-of-00003"
    store.fault = lambda request: (request.key == theirs
                                   and store.objects.update({theirs: b"theirs"}))
    assert "left as it is" in failure(store, "generate", NEW, *TINY)
    store.fault = lambda _: None
    assert "left as it is" in failure(store, "generate", NEW, *TINY)
    assert store.objects[theirs] == b"theirs"


@pytest.mark.heavy
def test_every_command_works_on_a_real_server(tmp_path):
    shape = ("--records", 200, "--shards", 1)  # in two parts
    folder = generate(tmp_path / "files", *shape)
    path, scratch = f"s3://{BUCKET}/{ODD}", f"s3://{BUCKET}/scratch"
    with real_store(tmp_path / "server") as endpoint:
        variables = client_variables(endpoint)
        feedbench("generate", path, *shape, env=variables)
        assert_same_as_files(path, folder, variables)
        assert result("verify", path, env=variables)["intact"]
        assert result("sweep", path, "--workers", "1,2", "--until", "parse", "--epochs", 1,
                      "--repeat", 2, env=variables)["points"]
        feedbench("generate", scratch, *TINY, prefix=mpirun(2), env=variables)
        assert run(scratch, *PARSE, prefix=mpirun(2), env=variables)["summary"]["images"] == 60
        saved = result("checkpoint", scratch, "--size", "40MB", "--writers", 2, "--saves", 1,
                       env=variables)
        assert saved["summary"]["restore"]["bytes_per_second"] > 0
        qualified = result("qualify", f"s3://{BUCKET}/empty", "--duration", "10s", env=variables)
        assert qualified["measurements"]["read_cold"]["bytes_per_second"] > 0
        assert "no such file" in feedbench("run", f"s3://{BUCKET}/empty", status=1,
                                           env=variables).stderr
        wrong = client_variables(endpoint, AWS_SECRET_ACCESS_KEY="other")
        assert "secret key is wrong" in feedbench("run", path, status=1, env=wrong).stderr
