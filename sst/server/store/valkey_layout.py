"""The shared store's format: its keys, and the scripts that are the only way to change them.

A script runs alone on the server, so nothing comes between its check of a lease and its write.
Leases run on the server's clock, so the gateways' clocks need not agree.
"""

from typing import Any

from sst.server.store.base import Lease

VERSION = 2  # adds two-way sessions, titles and attachments; version 1 is read as it is

FORMAT = "sst:format"
SESSIONS = "sst:sessions"  # every session, scored by order of creation
LEASES = "sst:leases"  # those that have not ended, scored by when the lease runs out, in ms
SESSION = "sst:session:"  # + id: a hash of the fields in `base.py`, and the holder's token
EVENTS = "sst:events:"  # + id: a stream whose entry N-0 is event N; also the channel for them
VIEWERS = "sst:viewers:"  # + id: for each gateway, its count and when that runs out, in ms
GATEWAY = "sst:gateway:"  # + the name that begins a token: the channel for messages to the holder

_PRELUDE = f"""
local format, sessions, leases, session, events, viewers = unpack(KEYS)
local id, token, lease_ms = unpack(ARGV)
if tonumber(redis.call('GET', format) or 0) > {VERSION} then
    return redis.error_reply('FORMAT the store has moved to a newer version: upgrade sst')
end
local holder = redis.call('HGET', session, 'holder')
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local function tell_holder(message)
    local channel = '{GATEWAY}' .. string.match(holder, '^[^.]*')
    return redis.call('PUBLISH', channel, id .. ' ' .. holder .. ' ' .. message)
end
"""
_FENCED = _PRELUDE + "if holder ~= token then return 0 end\n"

CREATE = f"""{_PRELUDE}
local newest = redis.call('ZRANGE', sessions, -1, -1, 'WITHSCORES')[2] or 0
redis.call('SET', format, {VERSION})
redis.call('HSET', session, 'holder', token, unpack(ARGV, 4))
redis.call('ZADD', sessions, newest + 1, id)
redis.call('ZADD', leases, now + lease_ms, id)
return 1
"""

CLAIM = f"""{_PRELUDE}
local request, may_seize = ARGV[4], ARGV[5] == '1'
local expiry = redis.call('ZSCORE', leases, id)
if not expiry then return 0 end
if holder then
    local overdue = tonumber(expiry) <= now
    -- A holder whose process has died no longer listens, and need not be waited for.
    local unheard = request ~= '' and tell_holder(request) == 0
    if not (may_seize and (overdue or unheard)) then return 0 end
end
redis.call('HSET', session, 'holder', token)
redis.call('ZADD', leases, now + lease_ms, id)
return 1
"""

RENEW = f"""{_FENCED}
redis.call('ZADD', leases, 'XX', now + lease_ms, id)
return 1
"""

# The rest of the lease leaves time for the gateway that asked, before any other adopts it.
RELEASE = f"""{_FENCED}
redis.call('HDEL', session, 'holder')
return 1
"""

APPEND = f"""{_FENCED}
local number, kind, json, ended_at = unpack(ARGV, 4)
if number ~= '' then
    local missing = number - redis.call('XLEN', events)
    if missing == 0 then return 1 end  -- sent again, because the reply was lost
    if missing ~= 1 then return 0 end  -- the store has lost events, and a gap must not hide that
    redis.call('XADD', events, number .. '-0', 'type', kind, 'json', json)
    if kind == 'session.end' then
        redis.call('HSET', session, 'ended_at', ended_at)
        redis.call('ZREM', leases, id)
    end
end
redis.call('PUBLISH', events, number .. ' ' .. kind .. ' ' .. json)
return 1
"""

SAVE_POSITION = f"""{_FENCED}
redis.call('HSET', session, 'position', ARGV[4])
redis.call('HSETNX', session, 'first_audio_at', ARGV[5])
return 1
"""

SAVE_ATTACHMENT = f"""{_PRELUDE}
local field, json = unpack(ARGV, 4)
if redis.call('EXISTS', session) == 0 then return 0 end
redis.call('SET', format, {VERSION})
if json then redis.call('HSET', session, field, json) else redis.call('HDEL', session, field) end
return 1
"""

REPORT_VIEWERS = f"""{_PRELUDE}
if redis.call('EXISTS', session) == 0 then return 0 end  -- it was erased meanwhile
redis.call('HSET', viewers, token, ARGV[4] .. ' ' .. (now + lease_ms))
return redis.call('PEXPIRE', viewers, lease_ms)
"""

ERASE = f"""{_PRELUDE}
redis.call('DEL', session, events, viewers)
redis.call('ZREM', sessions, id)
redis.call('ZREM', leases, id)
if holder then tell_holder('erased') end
redis.call('PUBLISH', events, '')
return 1
"""


def arguments(lease: Lease, lease_s: float, *more: object) -> dict[str, Any]:
    """What every script is called with."""
    keys = [
        FORMAT,
        SESSIONS,
        LEASES,
        *(kind + lease.session for kind in (SESSION, EVENTS, VIEWERS)),
    ]
    return {"keys": keys, "args": [*lease, round(lease_s * 1000), *more]}
