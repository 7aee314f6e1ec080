"""Requests to one caption service, of which nothing but a status and a few bytes come back."""

import asyncio
from contextlib import aclosing
from functools import cache
from ssl import SSLContext
from typing import NamedTuple

import httpx

from sst.config import CaptionSettings

_MOST_REPLY_BYTES = 1024  # a reply is a number or a time


class Reply(NamedTuple):
    status: int | None  # None: there was no reply, and `text` says why
    text: str
    may_have_arrived: bool = False  # though there was no reply

    @property
    def is_success(self) -> bool:
        return self.status is not None and httpx.codes.is_success(self.status)


@cache
def trust() -> SSLContext:
    """The first call blocks, to read the certificates."""
    return httpx.create_ssl_context()


class Connection:
    """It uses a bare transport: httpx's client would log each URL, and this follows no redirect."""

    def __init__(self, settings: CaptionSettings, trusted: SSLContext) -> None:
        proxy = settings.proxy_url.get_secret_value() or None
        self._transport = httpx.AsyncHTTPTransport(verify=trusted, proxy=proxy)
        self._timeout_s = settings.timeout_s

    async def get(self, url: str) -> Reply:
        return await self._send(httpx.Request("GET", url))

    async def post(self, url: str, body: str, content_type: str) -> Reply:
        headers = {"Content-Type": content_type}
        return await self._send(httpx.Request("POST", url, headers=headers, content=body.encode()))

    async def aclose(self) -> None:
        await self._transport.aclose()

    async def _send(self, request: httpx.Request) -> Reply:
        # An error's own text may quote the URL, so only its kind is passed on.
        try:
            async with asyncio.timeout(self._timeout_s):
                response = await self._transport.handle_async_request(request)
                async with aclosing(response):
                    return Reply(response.status_code, await _beginning_of(response))
        except TimeoutError:
            return Reply(None, f"did not answer within {self._timeout_s:g} s", True)
        except (httpx.ConnectError, httpx.ProxyError):
            return Reply(None, "could not be reached, or its certificate is not trusted")
        except (httpx.TransportError, OSError) as error:
            return Reply(None, f"broke off the connection ({type(error).__name__})", True)


async def _beginning_of(response: httpx.Response) -> str:
    body = b""
    async for part in response.aiter_raw():
        body += part
        if len(body) > _MOST_REPLY_BYTES:
            break
    return body[:_MOST_REPLY_BYTES].decode(errors="replace").strip()
