PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
DEMO_INSTALLED := .venv/.demo-installed
PIP_INSTALL := $(BIN)/python -m pip install --constraint constraints.txt --editable
CORPUS ?= ../shared/corpus
WHOLE_ADAPTER ?= .cache/train/t5-small-en-de-whole
SAMPLE := .cache/demo.wav
SAMPLE_TEXT := Good morning, and thank you all for coming. \
	Today we want to talk about the future of our city. \
	Last year we built three new schools and a large hospital. \
	But many people still cannot find a place to live. \
	We will change that, and we need your help.

.PHONY: bench bench-page install demo lint test test-comet test-install
.DELETE_ON_ERROR:

install: $(INSTALLED)

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(DEMO_INSTALLED): pyproject.toml constraints.txt | $(BIN)/python
	$(PIP_INSTALL) '.[demo]'
	$(BIN)/python -m compileall -q sst
	touch $@

$(INSTALLED): pyproject.toml constraints.txt | $(BIN)/python
	$(PIP_INSTALL) '.[all,dev]'
	PIP_CONSTRAINT=constraints.txt $(BIN)/sst install-diart
	$(BIN)/python -m compileall -q sst
	touch $@ $(DEMO_INSTALLED)

$(SAMPLE): Makefile | $(DEMO_INSTALLED)
	@mkdir -p $(@D)
	@$(BIN)/python -c 'import sys; from sst.audio.synthesis import speak, write_wav; \
		write_wav(sys.argv[1], speak(sys.argv[2], pause_s=0.6))' $@ '$(SAMPLE_TEXT)'

demo: $(DEMO_INSTALLED) $(SAMPLE)
	$(BIN)/sst translate $(SAMPLE) --from en --to de --realtime

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The tests' models are small: PyTorch's threads only wait for each other, and long on a busy machine.
test: export OMP_NUM_THREADS := 1
test: lint test-speaker-models
	$(BIN)/pytest --numprocesses 2 --dist loadfile

test-install: install $(SAMPLE) test-speaker-models
	bash tests/install.sh $(BIN)/python $(SAMPLE) $(SPEAKER_MODELS)

test-comet: export SST_COMET_ENV := $(CURDIR)/.cache/comet
test-comet: install
	$(BIN)/sst install-comet
	$(BIN)/pytest tests/evaluation/test_comet.py

# PARTS names the parts to measure anew, or is `all`. Without it: those with no result for this code.
bench: install test-speaker-models
	$(BIN)/python -m eval.bench --corpus $(CORPUS) --whole-adapter $(WHOLE_ADAPTER) $(PARTS)

bench-page: install
	$(BIN)/python -m eval.bench --page-only

include make/*.mk
