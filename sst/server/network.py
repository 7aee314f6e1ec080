"""The addresses at which other devices reach this server."""

import ipaddress
import socket
from dataclasses import dataclass

from starlette.datastructures import URL

from sst.server.access import is_loopback

_EVERYWHERE = ("", "0.0.0.0", "::")


def url_of(scheme: str, host: str, port: int | None) -> str:
    name = f"[{host}]" if ":" in host else host
    return f"{scheme}://{name}:{port}" if port else f"{scheme}://{name}"


def lan_addresses(host: str) -> list[str]:
    """Of a server that listens on `host`, the likeliest first. This sends nothing."""
    if host not in _EVERYWHERE:
        return [] if is_loopback(host) else [host]
    import ifaddr

    ips = (ip for adapter in ifaddr.get_adapters() for ip in adapter.ips)
    found = (
        ipaddress.ip_interface(f"{ip.ip if ip.is_IPv4 else ip.ip[0]}/{ip.network_prefix}")
        for ip in ips
        if ip.is_IPv6 == (host == "::")
    )
    usable = [each for each in found if not (each.ip.is_loopback or each.ip.is_link_local)]
    return [str(each.ip) for each in sorted(usable, key=_unlikeliness)]


def own_addresses(host: str) -> list[str]:
    """Where a browser finds a server that listens on `host`, this machine's own address first."""
    return ["localhost", *lan_addresses(host)] if host in _EVERYWHERE else [host]


def certified_names(host: str) -> list[str]:
    """Whatever a browser may call that server."""
    machine = socket.gethostname()
    by_name = [machine, f"{machine.partition('.')[0]}.local"]
    return ["localhost", "127.0.0.1", "::1", *by_name, *own_addresses(host)]


def _unlikeliness(interface: ipaddress.IPv4Interface | ipaddress.IPv6Interface) -> tuple[bool, ...]:
    is_tunnel = interface.network.num_addresses <= 4
    is_for_containers = interface.ip in ipaddress.ip_network("172.16.0.0/12")
    is_home_or_office = interface.ip in ipaddress.ip_network("192.168.0.0/16")
    return is_tunnel, is_for_containers, not is_home_or_office


@dataclass(frozen=True)
class Reach:
    host: str = "127.0.0.1"  # what the server listens on
    audience_port: int | None = None  # where it is read over plain HTTP

    def public_url(self, asked: URL) -> str | None:
        """For phones, given the address of a request. None if only this machine is served."""
        name = asked.hostname or "localhost"
        if is_loopback(name) or name in _EVERYWHERE:
            # Looked up each time, since a laptop may join the room's network after the start.
            name = next(iter(lan_addresses(self.host)), "")
        if not name:
            return None
        if self.audience_port:
            return url_of("http", name, self.audience_port)
        return url_of(asked.scheme, name, asked.port)
