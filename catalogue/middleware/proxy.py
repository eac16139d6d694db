"""Restores the client's IP address, scheme and host behind a trusted reverse proxy."""

import ipaddress
import logging
from collections.abc import Callable

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponseBadRequest, HttpResponseBase

logger = logging.getLogger(__name__)

Address = ipaddress.IPv4Address | ipaddress.IPv6Address


def get_client_address(request: HttpRequest) -> str | None:
    return request.META.get("REMOTE_ADDR")


def _parse_address(text: str) -> Address | None:
    try:
        address = ipaddress.ip_address(text.strip())
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


class TrustedProxyMiddleware:
    """Sets REMOTE_ADDR, the scheme and the host, so that nothing else reads a forwarded header."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response
        self.proxies = [ipaddress.ip_network(proxy) for proxy in settings.CATALOGUE_PROXIES]

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        meta = request.META
        forwarded_for = meta.pop("HTTP_X_FORWARDED_FOR", "")
        forwarded_scheme = meta.pop("HTTP_X_FORWARDED_PROTO", "")
        if self.proxies and self._is_proxy(_parse_address(meta["REMOTE_ADDR"])):
            # Each proxy appends its peer. Values left of an untrusted address can be spoofed.
            for value in reversed(forwarded_for.split(",")):
                if address := _parse_address(value):
                    meta["REMOTE_ADDR"] = str(address)
                if not self._is_proxy(address):
                    break
            is_valid = forwarded_scheme in ("http", "https")
            scheme = forwarded_scheme if is_valid else settings.PUBLIC_SCHEME
            meta["wsgi.url_scheme"] = scheme or "http"

        if request.path == "/healthz":  # A load balancer probes each host by its IP address.
            meta["HTTP_HOST"] = "localhost"
        try:
            host = request.get_host()
        except DisallowedHost:
            logger.warning("Rejected host %r: see CATALOGUE_URL.", meta.get("HTTP_HOST", "")[:100])
            return HttpResponseBadRequest(
                "This catalogue does not accept this host name."
                " If you operate it, set CATALOGUE_URL to its public URL.\n",
                content_type="text/plain",
            )
        # Absolute URLs use PUBLIC_HOST, whatever Host the proxy sent. A form posted directly to the
        # loopback address keeps its Host, or it would fail the CSRF check.
        if settings.PUBLIC_HOST and meta.get("HTTP_ORIGIN") != f"http://{host}":
            meta["HTTP_HOST"] = settings.PUBLIC_HOST
        return self.get_response(request)

    def _is_proxy(self, address: Address | None) -> bool:
        return address is not None and any(address in network for network in self.proxies)
