# `make test-cluster` runs configs/cluster on loopback, with nginx and Valkey or Redis from PATH.
# Whichever is missing comes from conda-forge.
CLUSTER_TOOLS := $(CURDIR)/.cache/cluster

.PHONY: test-cluster

test-cluster: export PATH := $(PATH):/usr/sbin:$(CLUSTER_TOOLS)/bin
test-cluster: export SST_TEST_CLUSTER := 1
test-cluster: install
	@command -v nginx && { command -v valkey-server || command -v redis-server; } \
		|| micromamba create --yes --quiet --prefix $(CLUSTER_TOOLS) \
			--override-channels --channel conda-forge nginx valkey-server \
		|| { echo 'Install micromamba, or: apt-get install nginx-light redis-server' >&2; exit 1; }
	$(BIN)/pytest -rs tests/server/test_cluster.py
