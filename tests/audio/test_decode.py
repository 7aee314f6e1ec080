import io
import os
import struct
import threading
import wave
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import av
import numpy as np
import pytest

from sst.audio import SAMPLE_RATE, pipe
from sst.audio.decode import decode, decode_stream, duration, load
from sst.errors import InputError

SECONDS = 4
PITCH = 440
FASTSTART = {"movflags": "+faststart"}
FORMATS = {
    "a.wav": {"codec": "pcm_s16le", "rate": 16000},
    "cd.wav": {"codec": "pcm_s16le", "rate": 44100, "layout": "stereo"},
    "24bit.wav": {"codec": "pcm_s24le", "rate": 96000, "layout": "stereo"},
    "float.wav": {"codec": "pcm_f32le", "rate": 44100},
    "phone.wav": {"codec": "pcm_mulaw", "rate": 8000},
    "a.aiff": {"codec": "pcm_s16be", "rate": 22050},
    "a.flac": {"codec": "flac", "rate": 44100, "layout": "stereo"},
    "a.mp3": {"codec": "libmp3lame", "rate": 44100},
    "stereo.mp3": {"codec": "libmp3lame", "rate": 44100, "layout": "stereo"},
    "podcast.mp3": {"codec": "libmp3lame", "rate": 22050},
    "a.aac": {"codec": "aac", "rate": 44100},
    "a.ogg": {"codec": "libopus"},
    "a.webm": {"codec": "libopus"},
    "a.m4a": {"codec": "aac", "options": FASTSTART},
    "video.mp4": {"codec": "aac", "video_s": SECONDS + 2, "options": FASTSTART},
    "video.mkv": {"codec": "aac", "video_s": SECONDS + 2},
    "index-last.m4a": {"codec": "aac"},
    "no-length.mp3": {"codec": "libmp3lame", "options": {"write_xing": "0"}},
    "video.ts": {"codec": "mp2", "video_s": SECONDS},
}
# FFmpeg reports no stated length for the others. An MP4 that lost its index has a test of its own.
STATE_LENGTH = sorted(
    name
    for name in FORMATS.keys() - {"index-last.m4a"}
    if not name.endswith(("mp3", "aac", "ogg", "ts"))
)


def tone(rate, seconds=SECONDS):
    return (0.5 * np.sin(2 * np.pi * PITCH * np.arange(seconds * rate) / rate)).astype(np.float32)


def encode(path, codec, rate=48000, layout="mono", video_s=0, options=None):
    with av.open(str(path), "w", options=options or {}) as container:
        video = container.add_stream("mpeg4", rate=5, width=32, height=32) if video_s else None
        audio = container.add_stream(codec, rate=rate, layout=layout) if codec else None
        for second in range(max(video_s, SECONDS)):
            for _ in range(5 if second < video_s else 0):
                picture = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), "rgb24")
                container.mux(video.encode(picture))
            if audio and second < SECONDS:
                values = np.repeat(tone(rate, 1), audio.layout.nb_channels)[None]
                frame = av.AudioFrame.from_ndarray(values, "flt", layout)
                frame.sample_rate, frame.pts = rate, second * rate
                container.mux(audio.encode(frame))
        for stream in filter(None, (video, audio)):
            container.mux(stream.encode(None))
    return path


@pytest.fixture(scope="module")
def media(tmp_path_factory):
    folder = tmp_path_factory.mktemp("media")
    return cache(lambda name: encode(folder / name, **FORMATS[name]))


@pytest.fixture
def web(tmp_path):
    """Serves `tmp_path` on loopback, and lists what was asked for."""
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


class Trickle(io.RawIOBase):
    """Cannot seek, and gives a little at a time, as a socket does."""

    def __init__(self, data):
        self.data = io.BytesIO(data)

    def readinto(self, buffer):
        return self.data.readinto(memoryview(buffer)[:777])


READERS = {
    "path": decode,
    "seekable": lambda path: decode_stream(io.BytesIO(path.read_bytes())),
    "pipe": lambda path: decode_stream(Trickle(path.read_bytes())),
}
any_reader = pytest.mark.parametrize("read", READERS.values(), ids=READERS)


def assert_is_the_tone(samples, loudness=0.5):
    assert samples.dtype == np.float32
    assert samples.shape == pytest.approx((SECONDS * SAMPLE_RATE,), abs=1600)
    second = samples[SAMPLE_RATE : 2 * SAMPLE_RATE]
    assert np.abs(np.fft.rfft(second)).argmax() == PITCH
    assert second.std() == pytest.approx(loudness / np.sqrt(2), rel=0.1)


def write_channels(path, channels, rate=44100):
    with wave.open(str(path), "wb") as file:
        file.setparams((len(channels), 2, rate, 0, "NONE", ""))
        file.writeframes((np.stack(channels, axis=1) * 32767).astype("<i2").tobytes())
    return path


def with_wav_size(data, size):
    start = data.index(b"data") + 4
    return data[:start] + struct.pack("<I", size) + data[start + 4 :]


@pytest.mark.behaviour(11)
@any_reader
@pytest.mark.parametrize("name", FORMATS)
def test_every_format_becomes_mono_at_16_khz(media, name, read):
    assert_is_the_tone(np.concatenate(list(read(media(name)))))


@any_reader
@pytest.mark.parametrize("name", STATE_LENGTH)
def test_a_truncated_file_yields_its_audio_and_then_says_so(media, tmp_path, name, read):
    data = media(name).read_bytes()
    cut = tmp_path / name
    cut.write_bytes(data[: len(data) * 6 // 10])
    chunks = []
    with pytest.raises(InputError, match="truncated"):
        chunks.extend(read(cut))
    decoded = np.concatenate(chunks)
    assert len(decoded) > SAMPLE_RATE
    np.testing.assert_allclose(decoded[:15000], load(media(name))[:15000], atol=1e-3)


@any_reader
def test_an_mp4_that_lost_its_index_is_reported(media, tmp_path, read):
    cut = tmp_path / "cut.m4a"
    cut.write_bytes(media("index-last.m4a").read_bytes()[:9000])
    with pytest.raises(InputError, match="truncated"):
        next(read(cut))


def test_a_large_mp4_with_its_index_last_waits_in_a_file(media, monkeypatch):
    monkeypatch.setattr(pipe, "_IN_MEMORY_BYTES", 1000)
    assert_is_the_tone(np.concatenate(list(READERS["pipe"](media("index-last.m4a")))))


def test_an_mp4_too_large_to_hold_names_the_remedy(media, monkeypatch):
    monkeypatch.setattr(pipe, "MAX_BUFFERED_BYTES", 1000)
    with pytest.raises(InputError, match="faststart"):
        next(READERS["pipe"](media("index-last.m4a")))


@any_reader
def test_an_mp3_whose_length_ffmpeg_overestimates_is_not_truncated(tmp_path, read):
    path = tmp_path / "joined.mp3"
    for seconds, bit_rate in ((2, 32_000), (2, 320_000)):
        encoder = av.CodecContext.create("libmp3lame", "w")
        encoder.sample_rate, encoder.layout, encoder.format = 48000, "mono", "fltp"
        encoder.bit_rate = bit_rate
        frame = av.AudioFrame.from_ndarray(tone(48000, seconds)[None], "fltp", "mono")
        frame.sample_rate = 48000
        with path.open("ab") as file:
            file.writelines(map(bytes, encoder.encode(frame) + encoder.encode(None)))
    assert duration(path) > SECONDS + 1
    assert sum(map(len, read(path))) == pytest.approx(SECONDS * SAMPLE_RATE, rel=0.05)


@any_reader
@pytest.mark.parametrize("size", [0, 0x7FFFF000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF])
def test_a_wav_header_written_to_a_pipe_is_no_false_alarm(media, tmp_path, size, read):
    path = tmp_path / "streamed.wav"
    path.write_bytes(with_wav_size(media("a.wav").read_bytes(), size))
    assert_is_the_tone(np.concatenate(list(read(path))))


@any_reader
def test_tags_behind_the_samples_of_a_wav_are_not_heard(media, tmp_path, read):
    path = tmp_path / "tagged.wav"
    path.write_bytes(media("a.wav").read_bytes() + b"id3 " + struct.pack("<I", 900) + b"x" * 900)
    np.testing.assert_array_equal(np.concatenate(list(read(path))), load(media("a.wav")))


@pytest.mark.parametrize(("count", "used"), [(2, 0), (2, 1), (6, 3), (8, 7), (11, 10)])
def test_no_channel_is_lost(tmp_path, count, used):
    channels = [tone(44100) * (index == used) for index in range(count)]
    assert_is_the_tone(load(write_channels(tmp_path / "a.wav", channels)), 0.5 / count)


def test_the_subwoofer_channel_is_kept(tmp_path):
    path = tmp_path / "surround.flac"
    with av.open(str(path), "w") as container:
        stream = container.add_stream("flac", rate=16000, layout="5.1")
        frame = av.AudioFrame.from_ndarray(
            np.stack([tone(16000) * (index == 3) for index in range(6)]), "fltp", "5.1"
        )
        frame.sample_rate = 16000
        container.mux(stream.encode(frame) + stream.encode(None))
    assert_is_the_tone(load(path), 0.5 / 6)


def test_channels_in_opposite_phase_do_not_cancel(tmp_path):
    assert_is_the_tone(load(write_channels(tmp_path / "a.wav", [tone(44100), -tone(44100)])))


def test_the_rate_may_change_on_the_way(media, tmp_path):
    other = encode(tmp_path / "b.aac", "aac", rate=22050, layout="stereo")
    joined = io.BytesIO(media("a.aac").read_bytes() + other.read_bytes())
    samples = np.concatenate(list(decode_stream(joined)))
    assert_is_the_tone(samples[: len(samples) // 2])
    assert_is_the_tone(samples[len(samples) // 2 :])


@pytest.mark.parametrize("name", ["a.wav", "a.mp3", "a.webm", "a.m4a"])
def test_a_live_stream_starts_within_its_first_second_and_a_half(media, name):
    data = media(name).read_bytes()
    source = Trickle(data)
    next(decode_stream(source))
    assert source.data.tell() < len(data) * 1.5 / SECONDS


@pytest.mark.behaviour(11)
@any_reader
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"Dear all,\nthe recording is attached.\n", "not audio"),
        (np.random.default_rng(0).bytes(50_000), "not audio"),
        (b"RIFF\x24\x00\x01\x00WAVEfm", "truncated"),
    ],
    ids=["empty", "text", "noise", "half a header"],
)
def test_what_is_not_audio_is_refused(tmp_path, content, cause, read):
    path = tmp_path / "talk.wav"
    path.write_bytes(content)
    with pytest.raises(InputError, match=cause):
        next(read(path))


def test_each_unusable_path_is_named_with_its_cause(tmp_path):
    cases = {
        tmp_path / "absent.wav": "No such file",
        tmp_path: "Is a directory",
        encode(tmp_path / "silent-film.mp4", None, video_s=1): "no audio track",
        write_channels(tmp_path / "header.wav", [np.zeros(0)]): "no audio",
    }
    for path, cause in cases.items():
        with pytest.raises(InputError, match=cause) as caught:
            load(path)
        assert str(path) in str(caught.value)


def test_a_colon_in_a_name_is_no_protocol(media, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "call10:30 ü.wav").write_bytes(media("a.wav").read_bytes())
    assert_is_the_tone(load("call10:30 ü.wav"))


def test_a_named_pipe_is_read_once(media, tmp_path):
    path = tmp_path / "fifo"
    os.mkfifo(path)
    threading.Thread(target=path.write_bytes, args=(media("a.flac").read_bytes(),)).start()
    assert duration(path) is None
    assert_is_the_tone(load(path))


def test_duration_is_known_only_for_readable_files(media, tmp_path):
    assert duration(media("a.flac")) == pytest.approx(SECONDS)
    assert duration(tmp_path / "absent.flac") is None


def test_a_url_is_decoded_and_its_failure_hides_the_password(media, tmp_path, web):
    url, _ = web
    (tmp_path / "a.mp3").write_bytes(media("a.mp3").read_bytes())
    assert_is_the_tone(np.concatenate(list(decode(f"{url}/a.mp3"))))
    with pytest.raises(InputError, match=r"absent\.mp3.*404") as caught:
        next(decode(f"{url}/absent.mp3".replace("//", "//me:hunter2@")))
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.ffconcat", "ffconcat version 1.0\nfile a.aac\n"),
        ("file.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\na.aac\n#EXT-X-ENDLIST\n"),
        ("web.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n{}/a.aac\n#EXT-X-ENDLIST\n"),
    ],
)
def test_an_upload_cannot_point_at_other_files(media, tmp_path, monkeypatch, web, name, text):
    url, asked = web
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.aac").write_bytes(media("a.aac").read_bytes())
    path = tmp_path / name
    path.write_text(text.format(url))
    with path.open("rb") as named:
        for upload in (named, Trickle(path.read_bytes())):
            with pytest.raises(InputError):
                next(decode_stream(upload))
    assert asked == []
    assert_is_the_tone(np.concatenate(list(decode(f"{url}/{name}" if "{}" in text else path))))
