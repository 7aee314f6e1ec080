# The measurements in docs/models.md.
SCORES := .cache/model-scores
SMALL_CHINESE := .cache/small-en-zh
FLAN := --set mt.model=google/flan-t5-base

.PHONY: bench-chinese bench-stand-in

$(SMALL_CHINESE)/model.safetensors: | $(INSTALLED)
	$(BIN)/python -m eval.small_chinese $(CORPUS)/train/text $(@D)

bench-chinese: $(SMALL_CHINESE)/model.safetensors
	$(BIN)/sst eval $(CORPUS)/realsi --from en --to zh --timed-text \
		--set mt.models.en-zh=$(SMALL_CHINESE) --sweep latency=balanced,offline \
		--out $(SCORES)/realsi

bench-stand-in: install
	for source in de fr; do \
		$(BIN)/sst eval $(CORPUS)/text/ntrex --from $$source --to en --select ::65 $(FLAN) \
			--sweep latency=balanced,offline --out $(SCORES)/ntrex-$$source || exit; \
	done
	$(BIN)/sst eval $(CORPUS)/speech/fleurs --from de --to en $(FLAN) --out $(SCORES)/fleurs-de
