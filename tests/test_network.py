"""Bad networks and bad servers."""

import base64
import threading
import time

import pytest
from support.runner import write
from support.server import certificate
from support.wheels import large, torch, wheel

BIG = large("big", 12)


def is_wheel(reply):
    return reply.path.endswith(".whl")


def nth_wheel_request(number, change):
    """A fault that hits only one request for a wheel."""
    seen = []

    def fault(reply):
        seen.extend([reply] * is_wheel(reply))
        if is_wheel(reply) and len(seen) == number:
            change(reply)

    return fault


def corrupt(reply):
    body = bytearray(reply.body)
    body[len(body) // 2] ^= 1
    reply.body = bytes(body)


def refuse(status, **headers):
    def change(reply):
        reply.status, reply.body, reply.headers = status, b"no", headers

    return change


def stall(reply):
    reply.before_piece = lambda sent: sent and threading.Event().wait(600)


def trickle(reply):
    reply.piece, reply.before_piece = 100, lambda sent: time.sleep(0.1)


def cut(reply):
    reply.before_piece = lambda sent: sent >= 128 << 10


def installs_correctly(tu, *arguments):
    result = tu.install("big", *arguments)
    assert (tu.site / "big/noise.bin").read_bytes() == BIG.noise
    assert list(tu.cache.glob("*/work/*")) == []
    return result


@pytest.mark.parametrize(
    "fault",
    [
        lambda: cut,
        lambda: nth_wheel_request(5, stall),
        lambda: nth_wheel_request(1, trickle),
        lambda: nth_wheel_request(5, trickle),
        lambda: nth_wheel_request(2, corrupt),
        lambda: nth_wheel_request(5, corrupt),
        lambda: nth_wheel_request(5, refuse(500)),
        lambda: nth_wheel_request(5, refuse(403)),
    ],
    ids="cuts stall first-trickles one-trickles corrupt-tail corrupt 500 403".split(),
)
@pytest.mark.parametrize("hashed", [True, False], ids=["hash", "no hash"])
def test_a_fault_ends_in_a_correct_install(each, index, fault, hashed):
    index.add(BIG, hashed=hashed)
    index.fault = fault()
    installs_correctly(each, "--timeout", "600")


def test_a_server_that_never_answers_one_request(tu, index):
    index.add(BIG)
    index.fault = nth_wheel_request(3, lambda reply: setattr(reply, "delay", 600))
    installs_correctly(tu, "--timeout", "1")


@pytest.mark.parametrize("lengths", [True, False], ids=["with length", "without"])
def test_a_server_that_ignores_ranges(each, index, lengths):
    index.add(BIG, metadata=False)
    index.ranges, index.lengths = False, lengths
    installs_correctly(each)
    assert index.sent < 1.1 * len(BIG.data)


def test_an_outage_is_waited_out_as_the_server_asks(each, index):
    index.add(BIG)
    times = []

    def fault(reply):
        times.append(time.monotonic())
        if len(times) <= 3:
            refuse(503, **{"Retry-After": "1"})(reply)

    index.fault = fault
    installs_correctly(each)
    assert times[1] - times[0] >= 1


def test_twenty_seconds_of_503_in_the_middle(each, index):
    index.add(BIG)
    began = []

    def fault(reply):
        if index.sent > len(BIG.data) / 2:
            began.append(time.monotonic())
        if began and time.monotonic() < began[0] + 20:
            refuse(503)(reply)

    index.fault = fault
    installs_correctly(each)
    assert 5 < sum(reply.status == 503 for reply in index.log) < 40


@pytest.mark.parametrize("status", [403, 429, 503])
def test_a_server_that_refuses_a_third_connection(tu, index, status):
    others = [large(f"other{number}", 1) for number in range(6)]
    index.add(BIG, *others, metadata=False)

    def fault(reply):
        reply.before_piece = lambda sent: time.sleep(0.01)
        if index.active > 2:
            refuse(status)(reply)

    index.fault = fault
    installs_correctly(tu, *(other.name for other in others))
    refused = sum(reply.status == status for reply in index.log)
    assert 0 < refused < len(index.log) / 2


@pytest.mark.parametrize("most", [1, 3, 16])
def test_connections_grow_up_to_the_limit(tu, index, most):
    index.add(large("wide", 2 * most))
    index.fault = lambda reply: setattr(reply, "before_piece", lambda sent: time.sleep(0.08))
    tu.install("wide", "--connections", most)
    assert most / 2 < index.most_active <= most


@pytest.mark.parametrize("hashed", [True, False], ids=["hash", "no hash"])
def test_a_file_that_is_always_corrupt_changes_nothing(each, index, hashed):
    index.add(wheel("good"), BIG, hashed=hashed)
    each.install("good")
    before = each.snapshot(journal=True)
    index.fault = lambda reply: len(reply.body) > 200_000 and corrupt(reply)
    assert BIG.file in each.install("big", code=4).message
    assert each.snapshot(journal=True) == before


def test_with_no_hash_the_record_has_to_vouch(tu, index):
    record = "a/x.py,sha256=47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU,0\n"
    index.add(wheel("a", files={"a/x.py": "altered", "{info}/RECORD": record}), hashed=False)
    assert "RECORD" in tu.install("a", code=4).message


def test_a_file_that_changes_during_the_download(tu, index):
    stale = wheel("big", files={"big/noise.bin": BIG.noise[::-1]})
    index.add(stale, hashed=False)
    index.fault = nth_wheel_request(6, lambda reply: index.add(BIG, hashed=False))
    installs_correctly(tu)


def test_a_redirect_loop_ends(tu, index):
    index.add(BIG)
    index.fault = lambda reply: is_wheel(reply) and refuse(302, Location=reply.path)(reply)
    assert "redirects" in tu.install("big", code=4).message


@pytest.mark.parametrize("hashed", [True, False], ids=["hash", "no hash"])
def test_progress_survives_a_kill(each, index, hashed):
    made = large("huge", 200)
    index.add(made, hashed=hashed)
    reached = threading.Event()

    def watch(sent):
        if index.sent > 0.6 * len(made.data):
            reached.set()
        return reached.is_set()

    index.fault = lambda reply: setattr(reply, "before_piece", watch)
    process = each.start(*each.install_arguments("huge"))
    assert reached.wait(300)
    process.kill()
    each.finish(process)
    index.fault = lambda reply: None
    each.install("huge")
    assert index.sent <= 1.1 * len(made.data)
    assert (each.site / "huge/noise.bin").read_bytes() == made.noise
    assert list(each.cache.glob("*/work/*")) == []


@pytest.mark.parametrize("hashed", [True, False], ids=["hash", "no hash"])
def test_eight_installs_share_one_cold_cache(each, index, hashed):
    made = [large(name, 16) for name in ["one", "two"]]
    index.add(*made, hashed=hashed, metadata=hashed)
    processes = []
    for number in range(8):
        each.env = each.home / f"env{number}"
        processes.append(each.start(*each.install_arguments(*["one", "two"][:: (-1) ** number])))
    for number, process in enumerate(processes):
        each.finish(process, 0)
        each.env = each.home / f"env{number}"
        assert (each.site / "two/noise.bin").read_bytes() == made[1].noise
    assert index.sent < 1.1 * sum(len(one.data) for one in made)


@pytest.mark.parametrize(
    "failure", [refuse(404), refuse(502), corrupt], ids=["404", "502", "corrupt"]
)
def test_a_mirror_that_fails_half_way_hands_over(each, index, serve, failure):
    made, second = torch("2.10.0+cpu", code=f"# {BIG.noise[:4_000_000].hex()}"), serve()
    index.add(made, backend="cpu")
    second.add(made, backend="cpu")
    index.fault = lambda reply: (
        index.sent > len(made.data) / 2 and is_wheel(reply) and failure(reply)
    )
    each.install("torch", *(f"--torch-index={server.url}/whl" for server in [index, second]))
    assert second.sent > 0
    assert failure is corrupt or second.sent < 0.7 * len(made.data)


def test_a_mirror_whose_pages_are_flat_and_point_upstream(tu, index, serve):
    upstream = serve()
    index.add(torch("2.10.0+cpu"), backend="cpu", page="/whl/cpu/", base=upstream.url)
    assert tu.install("torch").pick == "2.10.0/cpu"
    assert upstream.log == []


def test_a_rate_limit_holds(tu, index):
    index.add(large("small", 1))
    started = time.monotonic()
    tu.install("small", "--limit-rate", "500k")
    assert time.monotonic() - started > 1.5


def login(user):
    return "Basic " + base64.b64encode(user.encode()).decode()


@pytest.mark.parametrize("given", ["url", "netrc"])
def test_credentials_stay_with_their_host(each, index, serve, given):
    storage, made = serve(), wheel("private")
    index.add(made, base=index.url)
    storage.add(made)

    def fault(reply):
        if reply.request.get("Authorization") != login("me:s3cr@t"):
            refuse(401)(reply)
        elif is_wheel(reply):
            refuse(302, Location=storage.url.replace("127.0.0.1", "localhost") + reply.path)(reply)

    index.fault = fault
    assert "401" in each.install("private", code=4).message
    url = index.url.replace("//", "//me:s3cr%40t@" if given == "url" else "//")
    if given == "netrc":
        each.variables["NETRC"] = write(
            each.home / "netrc", "machine 127.0.0.1 login me password s3cr@t\n"
        )
    results = [
        each.install("private", "-v", "--index-url", f"{url}/simple"),
        each.install(f"{url}/files/{made.file}", "-v"),
        each.install("absent", "-v", "--index-url", f"{url}/simple", code=3),
    ]
    assert storage.log and all("Authorization" not in reply.request for reply in storage.log)
    assert all("s3cr" not in result.out + result.err for result in results)
    stored = [path for root in [each.env, each.cache] for path in root.rglob("*") if path.is_file()]
    assert [path for path in stored if b"s3cr" in path.read_bytes()] == []


@pytest.mark.parametrize("given", ["--proxy", "http_proxy"])
def test_a_proxy(each, index, serve, given):
    proxy = serve()
    proxy.add(wheel("a"))
    flags, variables = ([given, proxy.url], {}) if given == "--proxy" else ([], {given: proxy.url})
    each.install("a", *flags, **variables)
    assert proxy.log and index.log == []


def test_certificates_are_checked(each, serve):
    context, trusted = certificate(each.home, "server")
    secure = serve(tls=context)
    secure.add(wheel("a"), wheel("b"))
    each.variables["PIP_INDEX_URL"] = f"{secure.url}/simple"
    assert "--cert" in each.install("a", "--cert", certificate(each.home, "other")[1], code=4).out
    assert secure.log == []
    each.install("a", "--cert", trusted)
    each.install("b", SSL_CERT_FILE=trusted)


def test_an_unknown_authority_is_refused_by_default(tu, serve):
    context, trusted = certificate(tu.home, "server")
    secure = serve(tls=context)
    secure.add(wheel("a"))
    assert "certificate" in tu.install("a", "--index-url", f"{secure.url}/simple", code=4).message
    usual = "/etc/ssl/certs/ca-certificates.crt"
    tu.install("a", "--index-url", f"{secure.url}/simple", SSL_CERT_FILE=trusted, PIP_CERT=usual)
