"""What a gateway makes sure of before it uses a shared store. Nothing here writes."""

import logging
from contextlib import suppress
from typing import Any

from redis import RedisError, ResponseError

from sst.errors import ConfigError
from sst.server.shared.address import Address
from sst.server.shared.layout import FORMAT, VERSION

log = logging.getLogger(__name__)


def check_store(client: Any, address: Address) -> None:
    try:
        version = client.get(FORMAT) or "0"
        info = {}
        with suppress(ResponseError):  # an access list may withhold it
            info = client.info()
    except (RedisError, OSError, TypeError) as error:  # TypeError: an unknown option in the URL
        raise ConfigError(f"cannot open the store in {address}: {address.explain(error)}") from None
    if not version.isdecimal() or int(version) > VERSION:
        raise ConfigError(
            f"{address} has store version {version}, newer than this sst's {VERSION}: "
            "upgrade sst, or choose another database in server.store_url"
        )
    if info.get("cluster_enabled"):
        raise ConfigError(f"{address} runs in cluster mode: server.store_url needs one primary")
    if info.get("aof_enabled") == 0:
        log.warning("The store will lose text if it restarts: give it `appendonly yes`")
    if info.get("maxmemory") and info.get("maxmemory_policy", "").startswith("allkeys"):
        log.warning("The store may evict sessions: give it `maxmemory-policy noeviction`")
