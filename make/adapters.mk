# `make adapter-NAME` trains a shipped adapter again. A stopped run goes on.
TRAINED := .cache/train

SPEECH_CREDIT := LibriSpeech (Panayotov et al., CC BY 4.0), \
	speechocean762 (SpeechOcean and Xiaomi, CC BY 4.0), \
	AISHELL-3 (Beijing Shell Shell, Apache 2.0), Mozilla Common Voice (CC0), \
	role-played medical interviews (Fareez et al. 2022, CC0), VoxPopuli (Meta, CC0), \
	and speech synthesised by Piper. Model-labelled by the teacher.
TEXT_CREDIT := ICSI Meeting Corpus (CC BY 4.0), Senedd Commission (Open Government Licence), \
	State of the Union addresses (public domain), OneStopEnglish (Vajjala and Lučić, CC BY-SA 4.0), \
	NLLB-Seed (Meta, CC BY-SA 4.0), WikiSplit (Google, CC BY-SA 4.0), Tatoeba (CC BY 2.0 FR). \
	Model-labelled by the teacher.

# Every size learns from the same labels. Conversation gets more than its share of the hours.
TRAIN_ASR = $(BIN)/sst train asr $(CORPUS)/train/speech --credit '$(SPEECH_CREDIT)' --out $(TRAINED)/$* \
	--hours 1.7 --drills 120 --teacher openai/whisper-small --teacher-for fr=openai/whisper-large-v3-turbo \
	--weight interviews=5 --weight voxpopuli-fr=3.5 --weight commonvoice-zh=1.5 \
	--weight aishell3=0.5 --weight speechocean=0.4
TRAIN_MT = $(BIN)/sst train mt $(CORPUS)/train/text --credit '$(TEXT_CREDIT)' --out $(TRAINED)/$*

RECIPE_whisper-base = $(TRAIN_ASR) --steps 1600
RECIPE_whisper-small = $(TRAIN_ASR) --model openai/whisper-small --steps 900
RECIPE_t5-small-en-de = $(TRAIN_MT) --to de
RECIPE_t5-small-en-fr = $(TRAIN_MT) --to fr --sentences 8000 --steps 1000
# Not shipped: the benchmark compares against it.
RECIPE_t5-small-en-de-whole = $(TRAIN_MT) --to de --whole-share 1 --steps 300

train-%: install
	$(or $(RECIPE_$*),$(error there is no recipe for $*))

adapter-%: train-%
	mkdir -p sst/adapters/$*
	cp $(TRAINED)/$*/card.json $(TRAINED)/$*/adapter.safetensors sst/adapters/$*/

.PRECIOUS: train-%
