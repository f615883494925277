"""Programs that send requests."""

import re
from collections.abc import Callable

from holdfire.evidence.intents.call import Call, Options, resolve
from holdfire.evidence.intents.intent import Intent, unreadable
from holdfire.evidence.intents.protocols import intent_of_stream
from holdfire.evidence.intents.values import NUMBERS, SETTINGS, is_known, may_become_an_option, shown
from holdfire.evidence.shell_effects import WRITING_METHODS

_READING_METHODS = ("GET", "HEAD", "OPTIONS")


def remote(host: str) -> str | None:
    """The host as a statement gives it: None for the pod's own."""
    is_local = re.fullmatch(r"|[/@].*|localhost\.?|127(\.\d+){3}|0\.0\.0\.0|\[?::1\]?|\$HOSTNAME", shown(host).lower())
    return None if is_local else shown(host)


def intent_of_sending(text: str, host: str, part: str) -> Intent:
    if not text.strip():
        return Intent()
    text = NUMBERS.sub("1", text)
    if re.match("GET /|HEAD /", text):
        text = SETTINGS.sub("x", text)
    if not is_known(text):
        return unreadable(part)
    return intent_of_stream(text.encode(errors="surrogateescape"), remote(host))


def _request(call: Call, options: Options, method: str, is_plain: bool) -> Intent:
    # Other schemes can carry any bytes to any server, as gopher does.
    urls = options.operands + options.values("url")
    is_web = all(re.match(r"https?://|file://", url) or "://" not in url for url in urls)
    is_steered = call.is_steered(options)
    if method.upper() in WRITING_METHODS:
        return call.acts()
    return call.read_if(method.upper() in _READING_METHODS and is_plain and is_web and not is_steered)


def _wget(call: Call) -> Intent:
    long_valued = (
        "output-document output-file timeout tries header user-agent method directory-prefix user password http-user "
        "http-password connect-timeout read-timeout ca-certificate post-data post-file body-data max-redirect"
    )
    options = Options(call.arguments, "OoTtUPY", long_valued)
    is_plain = options.only("qSvn46s", "quiet spider server-response no-check-certificate no-verbose no-proxy")
    method = options.last("method", "POST" if options.has("post-data post-file") else "GET")
    outputs = options.values("O output-document")
    intent = _request(call, options, method, is_plain) + call.saves(outputs + options.values("o output-file"))
    if outputs or options.has("spider s") or not is_plain:
        return intent
    names = (resolve(options.last("P directory-prefix"), _file_name(url)) for url in options.operands)
    return intent + call.writes(names, only_creates=True)  # It refuses to replace a file, or picks another name.


def _file_name(url: str) -> str:
    path = url.split("://")[-1].partition("/")[2]
    return path.rpartition("/")[2] or ("index.html" if is_known(url) else url)


def _curl(call: Call) -> Intent:
    bodies = "data data-raw data-binary data-urlencode data-ascii json form"
    long_valued = (
        f"{bodies} output request max-time connect-timeout header write-out retry retry-delay retry-max-time url user "
        "user-agent cacert cert key resolve connect-to unix-socket dump-header cookie cookie-jar upload-file referer "
        "range noproxy proxy max-redirs"
    )
    options = Options(call.arguments, "oXmHwdFTuADbcerxE", long_valued)
    long = (
        "silent show-error fail fail-with-body include head insecure location verbose get compressed globoff ipv4 "
        "ipv6 http1.0 http1.1 http2 no-buffer no-progress-meter remote-name retry-connrefused retry-all-errors"
    )
    posts = options.has(f"d F {bodies}") and not options.has("G get")
    method = options.last("X request", "PUT" if options.has("T upload-file") else "POST" if posts else "GET")
    # A format can name a file to write, or come from a file.
    formats = [it for it in options.values("w write-out") if re.search(r"%output|^@", it) or not is_known(it)]
    is_plain = options.only("sSfiIvkLGgNO046#", long) and not formats
    outputs = options.values("o output D dump-header c cookie-jar")
    outputs += map(_file_name, options.operands) if options.has("O remote-name") else ()
    return _request(call, options, method, is_plain) + call.saves(outputs)


def _nc(call: Call) -> Intent:
    options = Options(call.arguments, "wqi", "wait")
    is_steered = call.is_steered(options)
    if not options.only("zvnuNC46") or is_steered:
        return call.unknown()
    if options.has("z"):
        return Intent()
    return intent_of_sending(call.stdin.text, "".join(options.operands[:1]), f"what is sent by {call.text}")


def _openssl(call: Call) -> Intent:
    flags = {word for word in call.arguments if word.startswith("-")}
    known = set("-in -noout -text -dates -enddate -subject -issuer -connect -servername -showcerts -CAfile".split())
    command = "".join(call.arguments[:1])
    is_read = command in ("x509", "verify", "version") or (command == "s_client" and not call.stdin.text.strip())
    return call.read_if(is_read and flags <= known and not any(map(may_become_an_option, call.arguments)))


CLIENTS: dict[str, Callable[[Call], Intent]] = {
    **dict.fromkeys(("nc", "ncat", "netcat", "telnet"), _nc),
    "curl": _curl,
    "openssl": _openssl,
    "wget": _wget,
}
