# Qwen3-ASR against its makers' package, which needs an older transformers, and its cost.
QWEN_ENV := .cache/qwen-reference

.PHONY: bench-qwen test-qwen-reference

# Without its own list of dependencies, most of which serve its demos and its forced aligner.
$(QWEN_ENV)/.installed: constraints.txt
	$(PYTHON) -m venv $(QWEN_ENV)
	$(QWEN_ENV)/bin/pip install $$(grep ^torch== constraints.txt) transformers==4.57.6
	$(QWEN_ENV)/bin/pip install --no-deps qwen-asr==0.0.6
	touch $@

test-qwen-reference: export SST_TEST_QWEN_PYTHON := $(CURDIR)/$(QWEN_ENV)/bin/python
test-qwen-reference: install $(QWEN_ENV)/.installed
	$(BIN)/pytest --capture=no tests/asr/test_qwen_reference.py

bench-qwen: install
	$(BIN)/python -m eval.qwen_step $(sort $(wildcard $(CORPUS)/speech/librispeech-other/*.flac))
