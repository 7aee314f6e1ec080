"""The store that gateways share, in Valkey or Redis."""
