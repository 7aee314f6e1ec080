"""Files through OpenAI's own client."""

import io
import socket
import wave

import av
import httpx
import numpy as np
import openai
import pytest
import srt
import webvtt
from openai.types.audio import TranscriptionDiarized, TranscriptionVerbose

from sst.server import metrics
from tests.diar.people import ADA, BEN, INTRODUCTION, models_folder
from tests.server.conftest import TRAIN, WEATHER
from tests.server.conftest import _pcm as pcm_of

BOTH = f"{WEATHER} {TRAIN}"
SECOND = bytes(32_000)

pytestmark = pytest.mark.filterwarnings("ignore:deprecated")  # the client, of `translations`


def client_of(api, key="any"):
    http = openai.DefaultHttpxClient(trust_env=False)
    url = f"http://127.0.0.1:{api.port}/v1"
    return openai.OpenAI(base_url=url, api_key=key, max_retries=0, http_client=http)


def wav(pcm):
    with wave.open(file := io.BytesIO(), "wb") as writer:
        writer.setparams((1, 2, 16_000, 0, "NONE", ""))
        writer.writeframes(pcm)
    return "talk.wav", file.getvalue()


def m4a(pcm):
    """With its index at the end, as a phone writes it."""
    frame = av.AudioFrame.from_ndarray(np.frombuffer(pcm, "<i2")[None], "s16", "mono")
    frame.sample_rate = 16_000
    with av.open(file := io.BytesIO(), "w", "mp4") as container:
        track = container.add_stream("aac", 16_000, layout="mono")
        container.mux([*track.encode(frame), *track.encode(None)])
    return "talk.m4a", file.getvalue()


@pytest.fixture(scope="module")
def audio(api):
    with client_of(api) as client:
        yield client.audio


@pytest.fixture(scope="module")
def talk(weather, train):
    return wav(weather + SECOND + train)


def test_a_file_is_transcribed_in_the_language_detected_and_nothing_is_stored(api, audio, weather):
    stored = api.stored_bytes().count(b"weather"), len(api.sessions.store.unfinished())
    result = audio.transcriptions.create(model="../any/model", file=m4a(weather))
    assert result.text == WEATHER
    assert [language.code for language in result.languages] == ["en"]
    assert result.usage.seconds == pytest.approx(len(weather) / 32_000, abs=0.2)
    assert (api.stored_bytes().count(b"weather"), len(api.sessions.store.unfinished())) == stored


def test_segments_and_words_are_timed_from_the_start_of_a_long_silence(audio, weather, train):
    result = audio.transcriptions.create(
        model="whisper-1",
        file=wav(14 * SECOND + weather + SECOND + train),
        languages=["de", "en"],
        response_format="verbose_json",
        timestamp_granularities=["word", "segment"],
    )
    TranscriptionVerbose.model_validate(result.to_dict())
    assert (result.text, result.language) == (BOTH, "english")
    assert [segment.text for segment in result.segments] == [WEATHER, f" {TRAIN}"]
    starts = [14, 15 + len(weather) / 32_000]
    assert [segment.start for segment in result.segments] == pytest.approx(starts, abs=0.5)
    assert [word.word for word in result.words] == BOTH.replace(".", "").split()
    times = [time for word in result.words for time in (word.start, word.end)]
    assert [*times, result.duration] == sorted([*times, result.duration])
    assert result.duration == pytest.approx(15 + len(weather + train) / 32_000, abs=0.01)


def test_text_and_subtitles(audio, talk):
    def written(form):
        create = audio.transcriptions.create
        return create(model="m", file=talk, language="en", response_format=form)

    assert written("text") == BOTH + "\n"
    assert [cue.content for cue in srt.parse(written("srt"))] == [WEATHER, TRAIN]
    assert [cue.text for cue in webvtt.from_string(written("vtt"))] == [WEATHER, TRAIN]


def test_streamed_deltas_add_up_to_the_text(audio, talk):
    *deltas, done = audio.transcriptions.create(model="m", file=talk, stream=True)
    assert {event.type for event in deltas} == {"transcript.text.delta"}
    assert len(deltas) > 2
    assert (done.type, done.text) == ("transcript.text.done", BOTH)
    assert "".join(event.delta for event in deltas) == BOTH


def test_fields_may_follow_the_file_and_a_stream_has_only_data(api, weather):
    parts = [("file", wav(weather)), ("stream", (None, "true")), ("language", (None, "en"))]
    rows = api.post("/v1/audio/transcriptions", files=parts).text.splitlines()
    assert {row.partition(":")[0] for row in rows} == {"data", ""}
    assert WEATHER in rows[-4]


def test_keywords_and_a_prompt_bias_the_recogniser(audio, speak):
    file = wav(pcm_of(speak("The patient takes semaglutide every week.")))
    hints = [{}, {"keywords": ["Semaglutide"]}, {"prompt": "Terms: insulin, Semaglutide."}]
    texts = [audio.transcriptions.create(model="m", file=file, language="en", **h) for h in hints]
    assert ["semaglutide" in result.text.lower() for result in texts] == [False, True, True]


def test_silence_has_no_text(audio):
    assert audio.transcriptions.create(model="m", file=wav(SECOND)).text == ""


def test_diarized_whole_and_streamed(serve, speak):
    voices = [speak(INTRODUCTION, voice, 1.2) for voice in (ADA, BEN)]
    file = wav(pcm_of(np.concatenate(voices)))
    request = {"model": "m", "file": file, "response_format": "diarized_json", "language": "en"}
    with client_of(serve(**{"speakers.models": models_folder()})) as client:
        whole = client.audio.transcriptions.create(**request, chunking_strategy="auto")
        events = list(client.audio.transcriptions.create(**request, stream=True))
    TranscriptionDiarized.model_validate(whole.to_dict())
    change_s = len(voices[0]) / 16_000 - 0.6
    turns = {(segment.start > change_s, segment.speaker) for segment in whole.segments}
    assert turns == {(False, "Speaker01"), (True, "Speaker02")}
    segments = [event for event in events if event.type == "transcript.text.segment"]
    assert [each.to_dict() for each in segments] == [each.to_dict() for each in whole.segments]
    for segment in segments:
        deltas = (e.delta for e in events if getattr(e, "segment_id", None) == segment.id)
        assert "".join(deltas) == segment.text


def test_translation_into_english_or_another_target(audio, weather, talk):
    assert audio.translations.create(model="m", file=wav(weather)).text == WEATHER
    result = audio.translations.create(
        model="m", file=talk, response_format="verbose_json", extra_body={"target_language": "de"}
    )
    first, second = result.segments
    assert (result.language, result.text) == ("german", first.text + second.text)
    assert "Wetter" in first.text
    assert "Bruder" in second.text
    assert first.end < second.start


def test_a_damaged_file_is_refused_or_ends_its_stream_with_the_cause(audio, talk):
    for stream in (False, True):
        with pytest.raises(openai.BadRequestError, match="not audio or video") as refused:
            audio.transcriptions.create(model="m", file=("a.mp3", b"text" * 99), stream=stream)
        assert refused.value.code == "bad_audio"
    events = audio.transcriptions.create(
        model="m", file=("cut.wav", talk[1][:40_000]), language="en", stream=True
    )
    with pytest.raises(openai.APIError, match="truncated"):
        list(events)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"language": "klingonish"}, "unknown language"),
        ({"language": "en", "languages": ["de"]}, "not both"),
        ({"response_format": "docx"}, "response_format"),
        ({"known_speaker_names": ["Ada"]}, "/v1/voices"),
        ({"prompt": "x" * 70_000}, "64KB"),
        ({"keywords": ["word"] * 300}, "256"),
        ({"keywords": ["x" * 301]}, "300 characters"),
    ],
)
def test_bad_fields_are_refused_with_their_cause(audio, fields, cause):
    with pytest.raises(openai.BadRequestError) as refused:
        audio.transcriptions.create(model="m", file=wav(SECOND), **fields)
    assert cause in refused.value.body["message"]
    assert refused.value.response.headers["x-should-retry"] == "false"


def test_a_pair_without_a_model_names_the_language_that_was_detected(audio, weather):
    with pytest.raises(openai.BadRequestError, match=r"taken for English.*no model translates"):
        audio.translations.create(
            model="m", file=wav(weather), extra_body={"target_language": "kl"}
        )


def test_a_body_that_is_no_form_with_a_file_is_refused(api):
    broken = {
        "content": b"--a\r\nb",
        "headers": {"Content-Type": "multipart/form-data; boundary=c"},
    }
    for body in ({"json": {}}, {"files": {"file": (None, "talk.wav")}}, broken):
        reply = api.post("/v1/audio/translations", **body)
        assert (reply.status_code, reply.json()["error"]["code"]) == (400, "bad_request")


def test_the_key_the_size_limit_and_the_session_limit(serve):
    api = serve(api_key="secret", max_sessions=1, max_upload_mb=1)

    def transcribe(key="secret", pcm=SECOND):
        with client_of(api, key) as client:
            return client.audio.transcriptions.create(model="m", file=wav(pcm))

    with pytest.raises(openai.AuthenticationError, match="API key is wrong"):
        transcribe("guess")
    with pytest.raises(openai.APIStatusError, match=r"413.*max_upload_mb"):
        transcribe(pcm=40 * SECOND)
    assert transcribe().text == ""
    api.headers["Authorization"] = "Bearer secret"
    api.create()
    with pytest.raises(openai.InternalServerError, match=r"503.*max_sessions") as refused:
        transcribe()
    assert int(refused.value.response.headers["Retry-After"]) > 0


@pytest.mark.parametrize("stream", ["false", "true"])
def test_work_stops_and_the_place_is_freed_when_the_client_goes(serve, until, weather, stream):
    def heard_s():
        return metrics.REGISTRY.get_sample_value("sst_audio_seconds_total")

    def create():
        return api.post("/v1/sessions", json={"source": "en"}).status_code

    api, before_s = serve(max_sessions=1), heard_s()
    form = {"data": {"stream": stream, "language": "en"}, "files": {"file": wav(300 * weather)}}
    request = httpx.Request("POST", api.base_url, **form)
    head = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    with socket.create_connection(("127.0.0.1", api.port)) as link:
        link.sendall(f"POST /v1/audio/transcriptions HTTP/1.1\r\n{head}\r\n".encode())
        link.sendall(request.read())
        until(lambda: heard_s() > before_s)
        assert create() == 503
    until(lambda: create() == 201)
    assert heard_s() - before_s < 100 * len(weather) / 32_000
