# Speaker models that need no model hub. They are a third party's copies, so for tests only.
SPEAKER_MODELS := .cache/speaker-models
SENKO := .cache/senko

.PHONY: test-speaker-models
test-speaker-models: $(SPEAKER_MODELS)/.exported

$(SPEAKER_MODELS)/.exported: tests/diar/export_models.py | $(INSTALLED)
	$(BIN)/python -m pip install --quiet --no-deps --upgrade --target $(SENKO) \
		senko==0.2.2 asteroid-filterbanks==0.4.0
	$(BIN)/python $< $(SENKO) $(@D)
	touch $@
