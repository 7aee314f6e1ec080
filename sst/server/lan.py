"""`sst serve --lan`: HTTPS, a key and a port for the audience, with nothing to set up."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from sst.server.access import is_loopback
from sst.server.certificate import Certificate, self_signed
from sst.server.network import certified_names, lan_addresses, own_addresses, url_of
from sst.server.private_files import kept_api_key


class Lan:
    """Makes the key and the certificate, unless the operator brings them."""

    def __init__(
        self, host: str, data: Path, api_key: str | None, certificate: Certificate | None
    ) -> None:
        self._host = host
        self._made_key, self._made_certificate = not api_key, not certificate
        self.api_key = api_key or kept_api_key(data)
        self.certificate = certificate or self_signed(data, certified_names(host))

    def directions(self, port: int, audience_port: int | None) -> Iterator[str]:
        """For the terminal. The operator's own key is not repeated, since this may be logged."""
        # A browser never sends the part after the # anywhere.
        key = f"#key={quote(self.api_key, safe='')}" if self._made_key else ""
        yield "To host a session, open" + (" (keep these to yourself):" if key else ":")
        for address in own_addresses(self._host):
            where = "on this machine" if is_loopback(address) else "on the network"
            yield f"  {url_of('https', address, port)}/{key}  {where}"
        if self._made_certificate:
            yield "The browser warns that the certificate is self-signed. Go on if its SHA-256 is"
            yield f"  {self.certificate.fingerprint}"
        if addresses := lan_addresses(self._host):
            url = url_of("http", addresses[0], audience_port)
            yield f"The audience scans the session's QR code, which leads to {url}."
        else:
            yield "No other device can reach this server: it has no address on a network."
