# The measurements in docs/models.md.
SCORES := .cache/model-scores
SMALL_CHINESE := .cache/small-en-zh
FLAN := $(BIN)/sst eval --to en --set mt.model=google/flan-t5-base
NEWS := $(CORPUS)/text/ntrex --select ::65

.PHONY: bench-chinese bench-stand-in

$(SMALL_CHINESE)/model.safetensors: | $(INSTALLED)
	$(BIN)/python -m eval.small_chinese $(CORPUS)/train/text $(@D)

bench-chinese: $(SMALL_CHINESE)/model.safetensors
	$(BIN)/sst eval $(CORPUS)/realsi --from en --to zh --timed-text \
		--set mt.models.en-zh=$(SMALL_CHINESE) --sweep latency=balanced,offline \
		--out $(SCORES)/realsi

bench-stand-in: install
	$(FLAN) $(CORPUS)/speech/fleurs --from de --out $(SCORES)/fleurs-de
	$(FLAN) $(NEWS) --from fr --latency offline --out $(SCORES)/ntrex-fr
	$(FLAN) $(NEWS) --from de --sweep latency=low,balanced,offline --out $(SCORES)/ntrex-de
