"""URLs without credentials, session ids, access tokens and library proxies."""

import re
from urllib.parse import unquote, unquote_plus

_URL = re.compile(
    r"(?P<scheme>https?://)(?:[^/?#]*@)?(?P<host>[^/?#]*)(?P<path>[^?#]*)"
    r"(?:\?(?P<query>[^#]*))?(?:#(?P<fragment>.*))?",
    re.IGNORECASE,
)
_LOOPBACK_HOST = re.compile(
    r"(?:(?:.*\.)?localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1\])(?::\d*)?", re.IGNORECASE
)
# "www-example-com.ezproxy.lab.edu": the origin host, then a label that names the proxy.
_PROXY_HOST = re.compile(
    r"(?P<origin>.*?)(?:^|\.)(?:(?:[\w-]*(?:prox(?:y|ied)|ezprox)[\w-]*|ezp(?:[\d-][\w-]*|rod\d*)?"
    r"|ezlibrary|libezp\d*|libaccess|eresources|remotexs|webvpn|[\w-]+\.idm(?=\.oclc\.org))"
    r"\.[^.]+\..+|remotexs\.[^.]+|openathens\.net)",
    re.IGNORECASE,
)
# A proxy of any name: a whole origin host in front of an academic or library domain.
_ACADEMIC_PROXY_HOST = re.compile(
    r"(?P<origin>(?:doi|arxiv|[\w-]+-\w+)-(?:com|org|gov|net)|[\w.-]+\.(?:com|org|gov))"
    r"\.(?=.*(?:\blib|\.edu\b|\.ac\.))[\w-]+(?:\.[\w-]+){2,}(?::\d+)?",
    re.IGNORECASE,
)
_EZPROXY_LABEL = re.compile(r"ezp|lib-?proxy|proxy\.lib|\.idm\.oclc\.", re.IGNORECASE)
_PROXY_TARGET = re.compile(r"(?:^|&)(?:url=(https?://.*)|q?url=(https?%3A[^&]*))", re.IGNORECASE)
_ORIGIN_HOST = re.compile(r"(?:[a-z\d-]+\.)+[a-z]{2,}", re.IGNORECASE)
_PATH_SESSION = re.compile(
    r";(?:jsessionid|phpsessid|sessionid|sid)=[^/?#;]*|/\(S\(\w+\)\)", re.IGNORECASE
)
# Parameter names are compared in lower case, without punctuation.
_SECRET_NAME = re.compile(
    r"\w*(?:token|password|passwd|secret|sess(?:ion)?(?:id|key)?|(?:api|access|auth|private)key)"
    r"|auth|authorization|authcode|accesscode|pwd|pass|jwt|ticket|sid|cfid|acm|accountid|custid"
    r"|user(?:name|id)|login|e?mail|rlkey"
)
_SIGNATURE_NAME = re.compile(r"(?:xamz|xgoog)?(?:signature|credential)|sig|hmac|keypairid")
# These values select a conference session or name an OpenURL referrer; they authenticate nobody.
_HARMLESS_PARAMETER = re.compile(
    r"(?:session_?(?:id)?|sid)=\w{0,5}|sid=[a-z:]{0,20}", re.IGNORECASE
)
_OPAQUE_KEY = re.compile(r"(?:key|code)=[\w-]{20,}", re.IGNORECASE)
_MAX_NESTED_URLS = 5
_MAX_HOST_LENGTH = 260


def get_public_url(url: str, depth: int = 0) -> str:
    """Return `url` without its private parts, or "" if it has no public form.

    A signed URL does not resolve without its signature, so it has none.
    """
    parts = _URL.fullmatch(url)
    if not parts or depth > _MAX_NESTED_URLS or len(parts["host"]) > _MAX_HOST_LENGTH:
        return ""
    host, query, fragment = parts["host"], parts["query"], parts["fragment"]
    proxy = _PROXY_HOST.fullmatch(host) or _ACADEMIC_PROXY_HOST.fullmatch(host)
    if (proxy or parts["path"] == "/login") and (target := _PROXY_TARGET.search(query or "")):
        return get_public_url(target[1] or unquote(target[2]).replace(" ", "%20"), depth + 1)
    if proxy and (origin := _decode_origin_host(proxy["origin"])):
        host = origin
    elif proxy and _EZPROXY_LABEL.search(host):  # Other hosts may only have "proxy" in their name.
        return ""
    names = [_get_parameter_name(parameter) for parameter in (query or "").split("&")]
    if not host or _LOOPBACK_HOST.fullmatch(host) or any(map(_SIGNATURE_NAME.fullmatch, names)):
        return ""
    return (
        f"{parts['scheme']}{host}{remove_path_session(parts['path'])}"
        f"{_filter_parameters('?', query, depth)}{_filter_parameters('#', fragment, depth)}"
    )


def remove_path_session(path: str) -> str:
    return _PATH_SESSION.sub("", path)


def _decode_origin_host(encoded: str) -> str:
    """Over HTTPS, EZproxy writes a host's dots as hyphens. Returns "" if no host is encoded."""
    host = re.sub(r"^\d+-", "", encoded)  # Innovative's WAM proxy puts the port first.
    if "." not in host:
        host = "-".join(part.replace("-", ".") for part in host.split("--"))
    return host if _ORIGIN_HOST.fullmatch(host) else ""


def _get_parameter_name(parameter: str) -> str:
    name, separator, _ = parameter.removeprefix("amp;").partition("=")
    return re.sub(r"[\W_]", "", unquote_plus(name)).lower() if separator else ""


def _filter_parameters(prefix: str, parameters: str | None, depth: int) -> str:
    """Return `prefix` and the public parameters, in their original encoding."""
    if parameters is None:
        return ""
    public = [item for item in parameters.split("&") if not _is_private_parameter(item, depth)]
    return prefix + "&".join(public) if public else ""


def _is_private_parameter(parameter: str, depth: int) -> bool:
    if _HARMLESS_PARAMETER.fullmatch(parameter):
        return False
    if _SECRET_NAME.fullmatch(_get_parameter_name(parameter)) or _OPAQUE_KEY.fullmatch(parameter):
        return True
    value = unquote(parameter.partition("=")[2])
    return bool(_URL.fullmatch(value)) and get_public_url(value, depth + 1) != value
