# The remote back ends against real servers, which the tests start on loopback and stop.
LLAMA_ENV := .cache/llama.cpp
VLLM_ENV := .cache/vllm

.PHONY: test-servers test-vllm

$(LLAMA_ENV)/bin/llama-server:
	@command -v micromamba >/dev/null || { echo 'llama.cpp comes from conda-forge: install micromamba'; exit 1; }
	micromamba create --yes --quiet --prefix $(CURDIR)/$(LLAMA_ENV) --channel conda-forge 'llama.cpp=*=cpu*'

$(VLLM_ENV)/.installed: tests/servers/install_vllm.sh
	bash $< $(PYTHON) $(VLLM_ENV)
	touch $@

test-servers: export SST_TEST_LLAMA_SERVER := $(CURDIR)/$(LLAMA_ENV)/bin/llama-server
test-servers: install $(LLAMA_ENV)/bin/llama-server
	$(BIN)/pytest --capture=no tests/servers/test_llama.py

test-vllm: export SST_TEST_VLLM_PYTHON := $(CURDIR)/$(VLLM_ENV)/bin/python
test-vllm: install $(VLLM_ENV)/.installed
	$(BIN)/pytest --capture=no tests/servers/test_vllm.py
