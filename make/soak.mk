# Long searches for faults, outside `make test`. Both start their own server on loopback.
SEED ?= 0
FAULTS ?= 100
SCALE ?= 25

.PHONY: soak fuzz

soak: install
	$(BIN)/python -m tests.soak --seed $(SEED) --faults $(FAULTS)

fuzz: export SST_FUZZ_SEED := $(SEED)
fuzz: export SST_FUZZ_SCALE := $(SCALE)
fuzz: export OMP_NUM_THREADS := 1
fuzz: install
	$(BIN)/pytest -m fuzz
